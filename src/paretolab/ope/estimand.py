"""What an estimator is asked: one policy's return, from one set of episodes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from paretolab.ope.episodes import Episodes, Flags, Floats, following

Probabilities = Callable[[Floats, Flags], Floats]
"""A policy: (batch, features) and (batch, actions) give (batch, actions)."""


@dataclass(frozen=True, kw_only=True)
class Estimand:
    """The return at `discount`, up to `horizon`, from the episodes' start states."""

    episodes: Episodes
    discount: float
    horizon: int
    p: Floats
    """(steps, actions): the policy's probabilities at each step's state."""
    next_p: Floats
    """The same at each next state. A row of zeros where they are not known."""
    policy: Probabilities | None = None
    """None if the policy is known only at the logged states."""

    @classmethod
    def of(
        cls, episodes: Episodes, policy: Probabilities | None, discount: float, horizon: int
    ) -> Self:
        """Without a `policy`, the episodes' own `target_prob` is evaluated."""
        if policy:
            p = policy(episodes.obs, episodes.mask())
        elif episodes.target_prob is not None:
            p = episodes.target_prob / episodes.target_prob.sum(axis=1, keepdims=True)
        else:
            raise ValueError("There is no policy to evaluate.")
        next_p = following(p, episodes.last, 0.0)
        if policy and (rows := episodes.leaves_log).any():
            next_p[rows] = policy(episodes.next_obs[rows], episodes.next_mask()[rows])
        return cls(
            episodes=episodes, discount=discount, horizon=horizon, p=p, next_p=next_p, policy=policy
        )

    @cached_property
    def ratio(self) -> Floats:
        """Each logged action's probability under the policy, over that under the behaviour one."""
        if self.episodes.behavior_prob is None:
            raise ValueError("Importance sampling needs the behaviour policy's probabilities.")
        return self.p_logged / self.episodes.behavior_prob

    def ratio_to_uniform(self) -> Floats:
        """Chen and Yang's ratio: the policy's probability with no action masked, over that of a
        uniform choice. A policy that is known only under the masks meets the allowed actions."""
        mask = self.episodes.mask()
        if self.policy is None or mask.all():
            known: Floats = self.p_logged * mask.sum(axis=1)
            return known
        p = self.policy(self.episodes.obs, np.ones_like(mask))
        unmasked: Floats = p[np.arange(len(p)), self.episodes.action] * self.episodes.action_count
        return unmasked

    @cached_property
    def p_logged(self) -> Floats:
        """The policy's probability of each logged action."""
        chosen: Floats = self.p[np.arange(self.episodes.steps), self.episodes.action]
        return chosen

    @cached_property
    def has_outcome(self) -> Flags:
        """The steps that are terminal, or after which the state and the policy are known."""
        known: Flags = self.episodes.terminated | self.next_p.any(axis=1)
        return known

    @cached_property
    def shows_dynamics(self) -> Flags:
        return shows_dynamics(self.episodes, self.has_outcome)

    @cached_property
    def logged_returns(self) -> Floats:
        return self.episodes.returns(self.discount, self.horizon)

    @cached_property
    def scale(self) -> float:
        """The size of a typical logged return."""
        squares = max(np.mean(self.logged_returns**2), np.mean(self.episodes.reward**2))
        return math.sqrt(squares) or 1.0


def shows_dynamics(episodes: Episodes, has_outcome: Flags) -> Flags:
    """The steps to learn from what comes next. The others teach only their rewards.

    Where a time limit hides the outcome of every step that goes on, the terminal steps beside them
    would make ending seem likelier than it is.
    """
    time, going_on = episodes.time, ~episodes.terminated
    hidden = np.bincount(time, going_on & ~has_outcome)
    shown: Flags = has_outcome & ~(hidden > np.bincount(time, going_on) / 2)[time]
    return shown
