"""Trying an environment while planning, so that no job starts on one that cannot work."""

import copy
import io
import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env, data_equivalence

from paretolab.environments import making
from paretolab.environments.local_code import forget_if_edited, local_modules
from paretolab.environments.making import FALLBACK_STEPS, Env
from paretolab.environments.settings import (
    Direction,
    EnvironmentSettings,
    Wrapper,
    wrapper_parts,
)
from paretolab.environments.spaces import Space, flat_row, misfit
from paretolab.environments.tally import Tally, tallied
from paretolab.errors import InputError, suggestion
from paretolab.io.files import file_hash
from paretolab.io.sources import locate
from paretolab.study.loading import blaming

_TRIED_STEPS = 30
_TRIED_EPISODES = 10
_SKIP = "Correct it, or set `check: false` in the problem to go on regardless."
_REPEATABLE = "Draw only from `self.np_random`, and set all state in `reset`."


class Examined(Protocol):
    """What a problem says of all its environments."""

    @property
    def objectives(self) -> Mapping[str, Direction]: ...
    @property
    def files(self) -> Sequence[str]: ...
    @property
    def check(self) -> bool: ...


@dataclass(frozen=True)
class Findings:
    observation_space: Space
    action_space: Space
    observation: Any
    """The first of an episode."""
    has_parts: bool
    """The objectives are the parts of a vector reward."""
    modules: dict[str, Path]
    """The user's own, that the environment and the problem's wrappers run."""
    notes: list[str]


def examine(
    problem: Examined, settings: EnvironmentSettings, wrappers: Sequence[Wrapper] = ()
) -> Findings:
    """One environment of the problem, inside a method's `wrappers`. Raises `InputError`."""
    modules = local_modules([settings.env, *wrapper_names([*settings.wrappers, *wrappers])])
    hashes = (*forget_if_edited(modules), *(file_hash(locate(name)) for name in problem.files))
    asked = [settings.as_json(), problem.objectives, list(wrappers), problem.check]
    try:
        return _examine(json.dumps(asked), hashes, tuple(modules.values()))
    except InputError as error:
        place = "wrappers" if wrappers else "problem.env"
        raise InputError(f"{place} ({settings.label}): {error}") from None


def wrapper_names(wrappers: Sequence[Wrapper]) -> list[str]:
    return [wrapper_parts(wrapper)[0] for wrapper in wrappers]


@contextmanager
def quietly() -> Iterator[None]:
    """What a user's code prints belongs in its job's log, and not among the workflow's lines."""
    with warnings.catch_warnings(record=True), redirect_stdout(io.StringIO()):
        yield


@cache
def _examine(asked: str, *_content: object) -> Findings:
    described, objectives, wrappers, check = json.loads(asked)
    settings = EnvironmentSettings(**described)
    with quietly():
        (env, tally), (twin, _) = (tallied(settings, objectives, wrappers) for _ in range(2))
        with closing(env), closing(twin):
            if check:
                _run_checker(env if wrappers else tally.env)
            with blaming("it fails with random actions"):
                notes = _try_episode(env, tally, objectives, settings)
                if not _replays(env, twin):
                    notes.append(
                        "The same seed and actions do not give the same episode, so runs do not "
                        "repeat, methods do not meet the same episodes, and a resume is not exact. "
                        + _REPEATABLE
                    )
                observation = copy.deepcopy(env.reset(seed=0)[0])
    return Findings(
        env.observation_space,
        env.action_space,
        observation,
        tally.has_parts,
        local_modules(_code_names(settings, tally.env)),
        [f"{settings.label}: {note}" for note in notes],
    )


def _code_names(settings: EnvironmentSettings, env: Env) -> Iterator[str]:
    """A registered id may lead to a module that no import names."""
    yield from (settings.env, *wrapper_names(settings.wrappers))
    if spec := making.registration(settings):
        entry = spec.entry_point
        yield entry if isinstance(entry, str) else getattr(entry, "__module__", "")
    yield from (base.__module__ for base in type(env.unwrapped).__mro__)


class _WithGenerator(gym.Wrapper[Any, Any, Any, Any]):
    """For an environment that seeds generators of its own, as gym-electric-motor's do. The checker
    would refuse it for leaving Gymnasium's unused, which is harmless as each episode has a seed."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        gym.Env.reset(self.unwrapped, seed=seed)
        seed = int(self.np_random.integers(2**31)) if seed is None else seed
        return copy.deepcopy(self.env.reset(seed=seed, options=options))

    def step(self, action: Any) -> Any:
        return copy.deepcopy(self.env.step(action))


def _run_checker(env: Env) -> None:
    try:
        with blaming("it fails Gymnasium's checker"):
            if _seeds_itself(env):
                env = _WithGenerator(env)
            for space in (env.observation_space, env.action_space):
                space.seed(0)  # the checker samples them, and must say the same at every call
            check_env(env, skip_render_check=True, skip_close_check=True)
    except InputError as error:
        raise InputError(" ".join(filter(None, [str(error), _diagnosis(env), _SKIP]))) from None


def _diagnosis(env: Env) -> str:
    """The cause of the commonest failures, which the checker does not give."""
    with suppress(Exception):
        first, again = _openings(env), _openings(env)
        for observation, *_ in first:
            if found := misfit(env.observation_space, observation):
                return f"Here {found}."
        if not _same(first, again):
            return _REPEATABLE
    return ""


def _seeds_itself(env: Env) -> bool:
    try:
        first, other, again = (list(_episode(env, seed, 3)) for seed in (1, 2, 1))
    except Exception:  # the checker explains it better
        return False
    unused = env.unwrapped._np_random is None
    return unused and _same(first, again) and not _same(first, other)


def _episode(env: Env, seed: int, steps: int) -> Iterator[tuple[Any, ...]]:
    """Under the same random actions, whatever the seed. Each item starts with the observation."""
    env.action_space.seed(0)
    observation, _ = env.reset(seed=seed)
    yield (copy.deepcopy(observation),)
    for _ in range(steps):
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        yield copy.deepcopy(observation), reward, bool(terminated or truncated), list(info)
        if terminated or truncated:
            return


def _openings(env: Env) -> list[tuple[Any, ...]]:
    """The first steps of several episodes. With few states, one episode can repeat by chance."""
    return [step for seed in range(1, _TRIED_EPISODES + 1) for step in _episode(env, seed, 3)]


def _same(one: Any, other: Any) -> bool:
    return bool(data_equivalence(one, other, exact=True))


def _replays(env: Env, twin: Env) -> bool:
    """In another copy, and while the first copy does something else."""
    recorded = list(_episode(env, 1, _TRIED_STEPS))
    env.reset(seed=2)
    replayed = []
    for step in _episode(twin, 1, _TRIED_STEPS):
        replayed.append(step)
        env.reset(seed=2)
    return _same(recorded, replayed) and _same(_openings(env), _openings(twin))


def _try_episode(
    env: Env, tally: Tally, objectives: Mapping[str, Direction], settings: EnvironmentSettings
) -> list[str]:
    limited, space = making.own_time_limit(settings), env.observation_space
    keys: set[str] = set()
    for number, (observation, *rest) in enumerate(_episode(env, 0, making.time_limit(settings))):
        keys.update(map(str, rest[-1]) if rest else ())
        if space.is_np_flattenable and number <= _TRIED_STEPS:
            row = flat_row(space, observation)
            if row.size != gym.spaces.flatdim(space):
                raise InputError(
                    f"the observation {observation!r} does not fit its space, {space}."
                )
            if not np.isfinite([*row, tally.total, *tally.sums]).all():
                raise InputError(
                    f"after {number} random action(s), an observation, reward or objective is NaN "
                    "or infinite."
                )
        found = tally.has_parts or tally.keys_seen == objectives.keys()
        if limited and found and number >= _TRIED_STEPS:
            break
    if tally.has_parts:
        _check_directions(tally, objectives)
    elif missing := [name for name in objectives if name not in tally.keys_seen]:
        hint = suggestion(missing[0], keys) if keys else "Its `info` is empty."
        raise InputError(f"the objective '{missing[0]}' is not a key of `info` in `step`. {hint}")
    if limited:
        return []
    if tally.length >= FALLBACK_STEPS:
        raise InputError(
            f"it has no time limit, and an episode went on for {FALLBACK_STEPS:,} steps. "
            "Set 'max_steps'."
        )
    return [f"There is no 'max_steps', so any episode is truncated at {FALLBACK_STEPS:,} steps."]


def _check_directions(tally: Tally, objectives: Mapping[str, Direction]) -> None:
    """A penalty such as -1 for each step is easily taken for a cost, and minimised."""
    space = getattr(tally.unwrapped, "reward_space", None)
    highest = space.high if isinstance(space, gym.spaces.Box) else tally.sums
    for (name, direction), high, total in zip(
        objectives.items(), highest, tally.sums, strict=False
    ):
        if direction == "min" and high <= 0 and (space is not None or total < 0):
            raise InputError(
                f"the part '{name}' of its reward is never positive, so it is a penalty already, "
                f"and `min` would seek more of it. Write `{name}: max`."
            )
