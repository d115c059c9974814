"""What evaluation asks of a policy."""

from abc import ABC, abstractmethod

import numpy as np

from paretolab.ope.episodes import Flags, Floats, Ints


class Policy(ABC):
    @abstractmethod
    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        """(batch, features) and (batch, actions) give (batch, actions)."""

    def act(self, obs: Floats, allowed: Flags, rng: np.random.Generator | None = None) -> Ints:
        """Draw an action for one observation, or for each of a batch."""
        batch = self.probabilities(np.atleast_2d(obs), np.atleast_2d(allowed))
        actions = sample(batch, rng or np.random.default_rng())
        return actions if np.ndim(obs) == 2 else actions[0]


class UniformPolicy(Policy):
    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        shares: Floats = allowed / allowed.sum(axis=1, keepdims=True)
        return shares


def sample(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One action for each row; never one of probability 0."""
    sums = probabilities.cumsum(axis=1)
    actions: Ints = (sums <= rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)
    return actions
