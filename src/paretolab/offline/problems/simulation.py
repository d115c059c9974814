"""What a study asks of a simulator, if its problem has one."""

from pathlib import Path
from typing import Protocol

import numpy as np

from paretolab.offline.policies.policy import Policy
from paretolab.ope.episodes import Episodes, Flags, Floats


class Simulation(Protocol):
    def fresh_episodes(
        self, policy: Policy, count: int, horizon: int, rng: np.random.Generator
    ) -> Episodes:
        """From newly drawn starts. An episode that succeeds is terminal."""

    def returns_from(
        self,
        policy: Policy,
        obs: Floats,
        allowed: Flags,
        horizon: int,
        discount: float,
        rng: np.random.Generator,
    ) -> Floats:
        """The return of one rollout from each of these logged states."""

    def draw(self, folder: Path, episodes: Episodes) -> None:
        """Leave figures of what `fresh_episodes` gave."""
