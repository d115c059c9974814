"""The simulator, as a study uses it to score policies and to find their true values."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paretolab.offline.policies.policy import Policy
from paretolab.offline.swimmer import rollouts
from paretolab.offline.swimmer.conditions import Simulator
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.ope.episodes import Episodes, Flags, Floats


@dataclass(frozen=True)
class SwimmerSimulation:
    simulator: Simulator

    def fresh_episodes(
        self, policy: Policy, count: int, horizon: int, rng: np.random.Generator
    ) -> Episodes:
        swimmers = Swimmers.with_fresh_targets(count, self.simulator, rng)
        return rollouts.roll_out(policy, swimmers, horizon, rng)

    def returns_from(
        self,
        policy: Policy,
        obs: Floats,
        allowed: Flags,
        horizon: int,
        discount: float,
        rng: np.random.Generator,
    ) -> Floats:
        swimmers = Swimmers.from_features(obs, allowed, self.simulator)
        return rollouts.returns(policy, swimmers, horizon, discount, rng)

    def draw(self, folder: Path, episodes: Episodes) -> None:
        from paretolab.offline.swimmer.paths_figure import draw_paths

        draw_paths(folder / "paths.png", episodes)
