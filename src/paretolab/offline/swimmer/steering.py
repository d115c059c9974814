"""A rule that steers towards the target. It is a baseline, and the simulator's logger."""

from dataclasses import dataclass

import numpy as np

from paretolab.offline.policies.policy import Policy, UniformPolicy
from paretolab.offline.swimmer import task
from paretolab.offline.swimmer.simulator import DRIFT_KEPT, TORQUE, TURN_KEPT
from paretolab.ope.episodes import Flags, Floats


@dataclass(frozen=True)
class SteeringPolicy(Policy):
    """Turns if one more stroke would leave it better aimed once its spin and slide have ended."""

    random_share: float = 0.0
    """Of decisions. At 1 this is the uniform policy."""

    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        (ahead_x, ahead_y), (v_x, v_y) = obs[:, task.APEX].T, obs[:, task.VELOCITY].T
        to_right = (v_x * ahead_y - v_y * ahead_x) / np.hypot(ahead_x, ahead_y).clip(min=1e-12)
        distance, bearing = obs[:, task.DISTANCE], obs[:, task.BEARING]
        aim = np.arctan2(
            distance * np.sin(bearing) - to_right * DRIFT_KEPT / (1 - DRIFT_KEPT),
            distance * np.cos(bearing),
        )
        settled = aim + obs[:, task.TURN] * TURN_KEPT / (1 - TURN_KEPT)
        half_stroke = TORQUE / (1 - TURN_KEPT)
        turn = np.where(settled > 0, task.RIGHT, task.LEFT)
        action = np.where(abs(settled) > half_stroke, turn, task.STRAIGHT)
        uniform = UniformPolicy().probabilities(obs, allowed)
        mixed = self.random_share * uniform + (1 - self.random_share) * np.eye(4)[action]
        return np.where(allowed.all(axis=1, keepdims=True), mixed, uniform)
