"""Policies that know the swimmer's features."""

from dataclasses import dataclass

import numpy as np

from paretolab.offline.policies.policy import Policy, UniformPolicy
from paretolab.offline.swimmer import rules
from paretolab.offline.swimmer.simulator import DRIFT_KEPT, TORQUE, TURN_KEPT
from paretolab.ope.episodes import Flags, Floats


@dataclass(frozen=True)
class SteeringPolicy(Policy):
    """Turns if one more stroke would leave it better aimed once its spin and slide have ended.

    It is a baseline, and the behaviour policy of the simulated logs.
    """

    random_share: float = 0.0
    """Of decisions. At 1 this is the uniform policy."""

    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        (ahead_x, ahead_y), (v_x, v_y) = obs[:, rules.APEX].T, obs[:, rules.VELOCITY].T
        to_right = (v_x * ahead_y - v_y * ahead_x) / np.hypot(ahead_x, ahead_y).clip(min=1e-12)
        distance, bearing = obs[:, rules.DISTANCE], obs[:, rules.BEARING]
        aim = np.arctan2(
            distance * np.sin(bearing) - to_right * DRIFT_KEPT / (1 - DRIFT_KEPT),
            distance * np.cos(bearing),
        )
        settled = aim + obs[:, rules.TURN] * TURN_KEPT / (1 - TURN_KEPT)
        half_stroke = TORQUE / (1 - TURN_KEPT)
        turn = np.where(settled > 0, rules.RIGHT, rules.LEFT)
        action = np.where(abs(settled) > half_stroke, turn, rules.STRAIGHT)
        uniform = UniformPolicy().probabilities(obs, allowed)
        mixed = self.random_share * uniform + (1 - self.random_share) * np.eye(4)[action]
        return np.where(allowed.all(axis=1, keepdims=True), mixed, uniform)


@dataclass(frozen=True)
class WithoutForces(Policy):
    """Lets a policy of 12 features act on 15."""

    inner: Policy

    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        return self.inner.probabilities(rules.without_forces(obs), allowed)
