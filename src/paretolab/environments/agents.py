"""The agents that play episodes: a network, a user's function, random and constant actions."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paretolab.environments.making import Env, for_episode, load_callable
from paretolab.environments.spaces import Actions, Space, flat_rows
from paretolab.errors import InputError
from paretolab.study.context import named_rng
from paretolab.study.loading import blaming


class Agent(ABC):
    """What plays episodes."""

    at_once = 1
    """How many it plays side by side. One that remembers anything plays one."""

    def start(self, seed: int) -> None:  # noqa: B027 - most need not know
        """An episode with this seed begins."""

    @abstractmethod
    def actions(self, observations: Sequence[Any]) -> Sequence[Any]:
        """One for each observation. None stands for one that is not a number."""


class NetworkAgent(Agent):
    at_once = 16

    def __init__(self, env: Env, network: Callable[[NDArray[np.float32]], NDArray[Any]]) -> None:
        """`network` takes flat observations, and gives actions in the environment's units."""
        self._observations, self._actions = env.observation_space, Actions.of(env.action_space)
        self._network = network

    def actions(self, observations: Sequence[Any]) -> Sequence[Any]:
        rows = flat_rows(self._observations, observations)
        batch = self._network(rows)
        fitted = self._actions.fitted(batch)
        if np.isfinite(rows).all() and np.isfinite(batch).all():
            return fitted
        whole = np.isfinite(np.c_[rows, batch.reshape(len(rows), -1)]).all(axis=1)
        return [action if finite else None for action, finite in zip(fitted, whole, strict=True)]


class RandomAgent(Agent):
    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._seed = copy.deepcopy(space), seed

    def start(self, seed: int) -> None:
        self._space.seed(int(named_rng(self._seed, "random", seed).integers(2**31)))

    def actions(self, observations: Sequence[Any]) -> Sequence[Any]:
        return [self._space.sample()]


class ConstantAgent(Agent):
    def __init__(self, action: Any) -> None:
        self._action = action

    def actions(self, observations: Sequence[Any]) -> Sequence[Any]:
        return [copy.copy(self._action)]


class FunctionAgent(Agent):
    """A user's function, or a class of which each episode gets a new instance to call."""

    def __init__(self, name: str, args: Mapping[str, Any], space: Space) -> None:
        self._name, self._args, self._space = name, args, space
        self._given = self._act = load_callable(name)
        try:
            self._actions: Actions | None = Actions.of(space)
        except InputError:  # a space that only such a policy can act in
            self._actions = None
        self.was_clipped = False

    def start(self, seed: int) -> None:
        self._act = for_episode(self._name, self._given, self._args)

    def actions(self, observations: Sequence[Any]) -> Sequence[Any]:
        with blaming(f"the policy '{self._name}' fails"):
            action = self._act(copy.deepcopy(observations[0]))
        if self._actions is None:
            if action not in self._space:
                raise self._refusal(action)
            return [action]
        low, high = self._actions.low, self._actions.high
        try:
            values = np.asarray(action, float).reshape(low.shape)
        except (TypeError, ValueError):
            raise self._refusal(action) from None
        if action is None:
            raise self._refusal(action)
        if np.isnan(values).any():
            return [None]
        outside = bool(((values < low) | (values > high)).any())
        if not self._actions.continuous and (outside or (values % 1).any()):
            raise self._refusal(action)
        self.was_clipped |= outside
        return self._actions.fitted(values[None])

    def _refusal(self, action: object) -> InputError:
        return InputError(
            f"the policy '{self._name}' gave {action!r}, which is not in {self._space}."
        )
