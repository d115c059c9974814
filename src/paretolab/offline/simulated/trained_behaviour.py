"""A trained policy as the one that makes a log: a control run's, an offline run's or ONNX."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from paretolab.environments.onnx_policy import OnnxPolicy
from paretolab.environments.spaces import flat_rows
from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.offline.policies.finding import is_controls, policy_file
from paretolab.offline.policies.outside.fitting import fit
from paretolab.offline.policies.outside.source import Source
from paretolab.offline.policies.policy import ContinuousPolicy, Policy
from paretolab.offline.policies.resolving import find
from paretolab.offline.policies.trained import Trained
from paretolab.offline.simulated.playing import Sight
from paretolab.offline.simulated.settings import Codes
from paretolab.offline.simulated.translation import Translation
from paretolab.ope.episodes import Episodes, Floats
from paretolab.study.loading import refuse_file_name

Choice = Callable[[Sight], Floats]
"""Gives probabilities, or actions if they are continuous."""


def behaviour_file(name: str) -> Path:
    if not user_path(name).exists():
        refuse_file_name(name)
        raise InputError(
            f"{name}: no such file or folder. Give 'random', module:function, an ONNX file, or "
            "the folder of a run or a study that has finished."
        )
    return policy_file(name)


def trained_choice(
    file: Path, terms: Translation, codes: Codes, output: str | None, sample: Callable[[], Episodes]
) -> Choice:
    """`terms` are those of the log that is being made. Another library's policy is read as
    `output` says, or else as its answers for a `sample` of episodes suggest."""
    try:
        if is_controls(file):
            return _of_control(OnnxPolicy(file), terms)
        if isinstance(policy := find(file), Source):
            return _of_offline(_outside(policy, sample(), output), terms, terms)
        assert isinstance(policy, Trained)
        return _of_offline(policy, Translation(terms.layout, policy.schema, codes, "policy"), terms)
    except InputError as error:
        if str(error).startswith(str(file)):
            raise
        raise InputError(f"{file} does not fit the environment: {error}") from None


def _of_control(policy: OnnxPolicy, terms: Translation) -> Choice:
    layout = terms.layout
    if policy.size != (size := sum(column.width for column in terms.state)):
        raise InputError(
            f"it takes {policy.size} numbers, but an observation has {size}. Give the problem the "
            "wrappers that it was trained in."
        )

    def choose(sight: Sight) -> Floats:
        given = policy.actions(flat_rows(layout.observation_space, sight.observations))
        rows = given.reshape(len(given), -1).astype(float)
        if rows.shape[1] == len(layout.action) and (given.dtype.kind == "f") == layout.continuous:
            chosen = rows if layout.continuous else _matches(rows, terms)
            if layout.continuous or chosen.any(axis=1).all():
                return chosen
        raise InputError(f"{policy.path} gives actions that are not in {layout.actions.space}.")

    return choose


def _outside(source: Source, sample: Episodes, output: str | None) -> Policy | ContinuousPolicy:
    try:
        policy, seen, _ = fit(source, sample, output, None)
    except InputError as error:
        said = re.sub(r"--policy-output( \(.*?\))?", "`logger_args: {output: ...}`", str(error))
        raise InputError(re.sub(r"(?<=[Tt]he )log\b", "environment", said)) from None
    if seen.action_count != sample.action_count:
        raise InputError(f"it has {seen.action_count} actions, and not {sample.action_count}.")
    return policy


def _of_offline(policy: Policy | ContinuousPolicy, own: Translation, terms: Translation) -> Choice:
    if isinstance(policy, ContinuousPolicy):
        return lambda sight: policy.actions(own.features(sight.rows))
    if terms.continuous:
        raise InputError(f"its actions are discrete, and not {terms.layout.actions.space}.")
    matches = _matches(own.choices, terms)

    def choose(sight: Sight) -> Floats:
        allowed = sight.allowed[:, matches.argmax(axis=1)]
        if not allowed.any(axis=1).all():
            raise InputError("the environment forbids every action that the policy knows.")
        return policy.probabilities(own.features(sight.rows), allowed) @ matches

    return choose


def _matches(actions: Floats, terms: Translation) -> Floats:
    """(actions, the log's actions): 1 where the two are the same."""
    return np.asarray((actions[:, None] == terms.choices).all(axis=2), float)
