"""What the learners draw their batches from."""

from typing import NamedTuple, Self

import numpy as np

from paretolab.ope.episodes import Episodes
from paretolab.rl.scaling import Scaling
from paretolab.study.errors import InputError


class Transitions(NamedTuple):
    obs: np.ndarray
    allowed: np.ndarray
    choices: np.ndarray
    """How many actions are allowed."""
    action: np.ndarray
    reward: np.ndarray
    discount: np.ndarray
    """0 at a terminal. An episode that was cut short bootstraps."""
    next_obs: np.ndarray
    next_allowed: np.ndarray
    next_choices: np.ndarray

    @classmethod
    def of(cls, episodes: Episodes, scaling: Scaling, discount: float) -> Self:
        if not episodes.has_outcome.any():
            raise InputError("No step of the training set has a next state or is terminal.")
        with np.errstate(over="ignore"):
            reward = episodes.reward.astype(np.float32)
        columns = (
            scaling(episodes.obs),
            episodes.mask(),
            episodes.mask().sum(axis=1),
            episodes.action,
            reward,
            (discount * ~episodes.terminated).astype(np.float32),
            scaling(episodes.next_obs),
            episodes.next_mask(),
            episodes.next_mask().sum(axis=1),
        )
        usable = episodes.has_outcome
        return cls(*(column[usable] for column in columns))

    def draw(self, size: int, rng: np.random.Generator) -> "Transitions":
        rows = rng.integers(len(self.obs), size=size)
        return Transitions(*[column.take(rows, axis=0) for column in self])


class Decisions(NamedTuple):
    """The expert's steps that had a choice."""

    obs: np.ndarray
    allowed: np.ndarray
    action: np.ndarray

    @classmethod
    def of(cls, episodes: Episodes, scaling: Scaling) -> Self:
        free = episodes.decisions
        if not free.any():
            raise InputError("No step of the expert set has a choice of actions: nothing to clone.")
        return cls(scaling(episodes.obs[free]), episodes.mask()[free], episodes.action[free])

    def draw(self, size: int, rng: np.random.Generator) -> "Decisions":
        rows = rng.integers(len(self.obs), size=size)
        return Decisions(*[column.take(rows, axis=0) for column in self])
