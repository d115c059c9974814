"""Making the environment that a config names."""

import copy
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from paretolab.environments.settings import EnvironmentSettings, Wrapper, wrapper_parts
from paretolab.errors import InputError
from paretolab.study.loading import WHERE, blaming, refuse_file_name

Env = gym.Env[Any, Any]

FALLBACK_STEPS = 1000
"""The time limit of an environment that has none, without which a good policy would never end."""
_REGISTERING = ("mo_gymnasium", "gym_electric_motor")
"""Packages whose ids are found without `module:` in front."""


def make_env(settings: EnvironmentSettings) -> Env:
    """With its time limit and the problem's wrappers."""
    build, args = _builder(settings.env), copy.deepcopy(settings.args)
    with blaming(f"'{settings.env}' cannot be made"):
        if isinstance(build, str):
            # The passive checker would warn of every vector reward. Planning runs the whole one.
            env = gym.make(build, time_limit(settings), disable_env_checker=True, **args)
        else:
            env = build(**args)
            if not isinstance(env, gym.Env):
                raise InputError(
                    f"'{settings.env}' gives a {type(env).__name__}. Derive it from gymnasium.Env."
                )
            env = TimeLimit(env, time_limit(settings))
    return wrapped(env, settings.wrappers)


def wrapped(env: Env, wrappers: Iterable[Wrapper]) -> Env:
    for name, args in map(wrapper_parts, wrappers):
        wrap = load_callable(name)
        with blaming(f"the wrapper '{name}' cannot be applied"):
            env = wrap(env, **copy.deepcopy(args))
        if not isinstance(env, gym.Env):
            raise InputError(f"the wrapper '{name}' must give a gymnasium.Env.")
    return env


def registration(settings: EnvironmentSettings) -> gym.envs.registration.EnvSpec | None:
    build = _builder(settings.env)
    return gym.spec(build) if isinstance(build, str) else None


def own_time_limit(settings: EnvironmentSettings) -> int | None:
    spec = registration(settings)
    return settings.max_steps or (spec.max_episode_steps if spec else None)


def time_limit(settings: EnvironmentSettings) -> int:
    return own_time_limit(settings) or FALLBACK_STEPS


def load_callable(name: str) -> Callable[..., Any]:
    with blaming(f"'{name}' cannot be loaded", f"Give it as module:name. {WHERE}"):
        found: Callable[..., Any] = resolve_name(name)
    if not callable(found):
        raise InputError(f"'{name}' is not a class or a function. Give it as module:name.")
    return found


def for_episode(
    name: str, policy: Callable[..., Any], args: Mapping[str, Any]
) -> Callable[..., Any]:
    """A user's function with its arguments, or a new instance of a user's class."""
    own = copy.deepcopy(dict(args))
    with blaming(f"the policy '{name}' cannot be made"):
        return policy(**own) if isinstance(policy, type) else partial(policy, **own)


def _builder(name: str) -> str | Callable[..., Any]:
    """A registered id, or else a class or a function."""
    refuse_file_name(name)
    module_name, _, last = name.rpartition(":")
    known: list[str] = []
    if module_name:
        with blaming(f"the module '{module_name}' cannot be imported", WHERE):
            module = import_module(module_name)
        found: Callable[..., Any] | None = getattr(module, last, None)
        if callable(found):
            return found
        known = [key for key, value in vars(module).items() if isinstance(value, type)]
    else:
        for package in _REGISTERING:
            if last not in gym.registry and find_spec(package):
                import_module(package)
    if last in gym.registry:
        return last
    by_lower = {key.lower(): key for key in (*gym.registry, *known)}
    hint = "Give a registered id, module:Id-v0 or module:Class."
    if near := get_close_matches(last.lower(), by_lower, n=1):
        hint = f"Did you mean '{by_lower[near[0]]}'?"
    raise InputError(f"there is no environment '{name}'. {hint}")
