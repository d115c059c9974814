"""What evaluation asks of a policy."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from paretolab.ope.episodes import Flags, Floats, Ints
from paretolab.rl.sampling import sample


class Policy(ABC):
    @abstractmethod
    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        """(batch, features) and (batch, actions) give (batch, actions)."""

    def act(
        self, obs: ArrayLike, allowed: ArrayLike, rng: np.random.Generator | None = None
    ) -> Ints:
        """Draw an action for one observation, or for each of a batch."""
        batch = self.probabilities(
            np.atleast_2d(np.asarray(obs, float)), np.atleast_2d(np.asarray(allowed, bool))
        )
        actions = sample(batch, rng or np.random.default_rng())
        return actions if np.ndim(obs) == 2 else actions[0]


class UniformPolicy(Policy):
    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        shares: Floats = allowed / allowed.sum(axis=1, keepdims=True)
        return shares
