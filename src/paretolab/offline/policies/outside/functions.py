"""A user's function as a policy. It may take one state or a batch, by position or by name.

It gets the mask as well if its second parameter is required, or is called `allowed` or `mask`.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from paretolab.environments.making import load_callable
from paretolab.errors import InputError
from paretolab.offline.policies.choices import Choices
from paretolab.offline.policies.outside.answers import Answers, Ask, alike, is_numeric
from paretolab.offline.policies.outside.meanings import Meaning
from paretolab.offline.policies.outside.source import Offer, Output, Source, is_mask
from paretolab.offline.policies.states import NamedFeatures
from paretolab.ope.encoding import decode
from paretolab.ope.episodes import Flags, Floats
from paretolab.ope.schema import Schema
from paretolab.study.loading import blaming, refuse_file_name

_TRIED_ROWS = 16


def import_function(name: str) -> Callable[..., Any]:
    refuse_file_name(name, "It must be installed, or lie in the working directory.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    return load_callable(name)


class Function(Source):
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        if isinstance(function, type):
            raise InputError(
                f"{name}: it is a class. Give a function, or an instance that can be called. Its "
                "action must depend on the state alone."
            )
        self.name, self._function = name, function

    def offer(self, schema: Schema, obs: Floats, allowed: Flags) -> Offer:
        calls = _Calls(self.name, self._function, schema)
        # A number of rows that no answer for a single state is likely to have.
        usual = {obs.shape[1], allowed.shape[1], len(schema.action)}
        count = min({*range(_TRIED_ROWS, _TRIED_ROWS + 4)} - usual)
        rows = np.linspace(0, len(obs) - 1, count).astype(int)
        ask = calls.form(obs[rows], allowed[rows])
        tried = ask(obs[rows], allowed[rows])
        # Such a function's single 1.0 is more likely a probability gone wrong than an id.
        weighs = calls.takes_mask and tried.dtype.kind == "f" and tried.shape[1] == 1
        meaning: Meaning | None = "probabilities" if weighs and Choices(schema).are_ids else None
        return Offer(outputs={"": Output(ask, meaning)}, by_position=not calls.used_names)


class _Calls:
    def __init__(self, name: str, function: Callable[..., Any], schema: Schema) -> None:
        self._name, self._function, self._schema = name, function, schema
        self.takes_mask = _takes_mask(function)
        self.used_names = False

    def form(self, obs: Floats, allowed: Flags) -> Ask:
        """A batch, unless it fails or mixes the rows, as a function of one state would."""
        answers, errors = {}, []
        for ask in (self._together, self._one_by_one):
            try:
                answers[ask] = ask(obs, allowed)
            except InputError as error:
                errors.append(str(error).removeprefix(f"{self._name}: "))
            if answers and self.takes_mask:
                break
        if len(set(errors)) == 1 and not answers:
            raise InputError(f"{self._name}: {errors[0]}")
        if not answers:
            raise InputError(
                f"{self._name}: given one state, {errors[1]} Given a batch, {errors[0]}"
            )
        together, apart = answers.get(self._together), answers.get(self._one_by_one)
        if together is None or apart is None or together.shape != apart.shape:
            return next(iter(answers))
        return self._together if alike(together, apart) else self._one_by_one

    def _together(self, obs: Floats, allowed: Flags) -> Answers:
        given = self._call(obs, allowed, partial(self._column, cache(lambda: self._decoded(obs))))
        answers = self._as_array(given, axis=-1)
        if answers.ndim not in (1, 2) or len(answers) != len(obs):
            raise InputError(
                f"{self._name}: it gave an array of the shape {answers.shape} for {len(obs)} "
                "states, and must give one answer for each."
            )
        return answers.reshape(len(obs), -1)

    def _one_by_one(self, obs: Floats, allowed: Flags) -> Answers:
        columns = cache(lambda: {name: own.tolist() for name, own in self._decoded(obs).items()})
        rows = []
        for row, state in enumerate(obs):
            given = self._call(state, allowed[row], partial(self._column, columns, row=row))
            rows.append(answer := self._as_array(given, axis=0))
            if (answer.size not in answer.shape and answer.ndim) or answer.size != rows[0].size:
                raise InputError(
                    f"{self._name}: it gave an array of the shape {answer.shape}, and must give "
                    "an action, or a number for each action."
                )
        return np.array([answer.reshape(-1) for answer in rows])

    def _call(self, obs: Floats, allowed: Flags, values_of: Callable[[str], Any]) -> Any:
        # Copies, since the function may change what it is given.
        states = obs.copy().view(NamedFeatures)
        states.values_of = values_of
        with blaming(f"{self._name}: it fails"):
            return self._function(*(states, allowed.copy())[: 1 + self.takes_mask])

    def _decoded(self, obs: Floats) -> Mapping[str, Any]:
        self.used_names = True
        return decode(self._schema, obs.copy())

    def _column(self, columns: Callable[[], Any], name: str, row: int | None = None) -> Any:
        if name not in (found := columns()):
            raise KeyError(f"{name} is none of the log's state columns, {', '.join(found)}")
        return found[name] if row is None else found[name][row]

    def _as_array(self, given: Any, axis: int) -> Answers:
        """Numbers, or else text. Several action columns may be given by name."""
        names = [column.name for column in self._schema.action]
        with suppress(TypeError, ValueError, RuntimeError, KeyError):
            if isinstance(given, Mapping) or set(getattr(given, "columns", ())) >= set(names):
                given = np.stack([np.asarray(given[name], object) for name in names], axis)
            elif isinstance(given, list) and all(isinstance(each, Mapping) for each in given):
                given = [[each[name] for name in names] for each in given]
            array = np.asarray(given.detach() if hasattr(given, "detach") else given)
            array = np.array(array.tolist()) if array.dtype == object else array
            if is_numeric(array) or array.dtype.kind == "U":
                return array
        raise InputError(
            f"{self._name}: it gave {' '.join(repr(given).split())[:80]}, which is neither an "
            f"action ({', '.join(names)}) nor a number for each action."
        )


def _takes_mask(function: Callable[..., Any]) -> bool:
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return True
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if len(positional) < 2:
        return any(p.kind == p.VAR_POSITIONAL for p in parameters)
    second = positional[1]
    return second.default is second.empty or is_mask(second.name)
