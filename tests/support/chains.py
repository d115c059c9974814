"""Small Markov chains whose values are known exactly."""

import numpy as np

from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand


class Chain:
    """Four cells in a row. Action 1 moves right, unless it slips, and 0 stays. Leaving the last
    cell ends the episode."""

    discount, horizon = 0.9, 6
    rewards = np.array([[0.0, -1.0], [0.5, 0.0], [-0.5, 1.0], [1.0, 3.0]])
    behaviour = np.array([[0.5, 0.5], [0.7, 0.3], [0.4, 0.6], [0.5, 0.5]])
    target = np.array([[0.3, 0.7], [0.5, 0.5], [0.2, 0.8], [0.7, 0.3]])

    def __init__(self, slip=0.0):
        self.slip = slip

    def value(self, policy, horizon=horizon):
        v = np.zeros(5)
        for _ in range(horizon):
            later = np.c_[v[:4], self.slip * v[:4] + (1 - self.slip) * v[1:]]
            v[:4] = (policy * (self.rewards + self.discount * later)).sum(1)
        return v[0]

    def log(self, count, seed=0):
        draws, slips = np.random.default_rng(seed).random((2, count, self.horizon))
        cell = np.zeros((count, self.horizon + 1), int)
        action = np.zeros((count, self.horizon), int)
        for t in range(self.horizon):
            action[:, t] = draws[:, t] < self.behaviour[np.minimum(cell[:, t], 3), 1]
            cell[:, t + 1] = np.minimum(cell[:, t] + action[:, t] * (slips[:, t] >= self.slip), 4)
        alive = cell[:, :-1] < 4
        state, following, action = cell[:, :-1][alive], cell[:, 1:][alive], action[alive]
        return Episodes(
            obs=np.eye(5)[state, :4],
            action=action,
            reward=self.rewards[state, action],
            next_obs=np.eye(5)[following, :4],
            terminated=following == 4,
            lengths=alive.sum(1),
            action_count=2,
            behavior_prob=self.behaviour[state, action],
        )

    def estimand(self, log, policy, horizon=horizon):
        def probabilities(obs, allowed):
            return policy[obs.argmax(1)]

        return Estimand.of(log, probabilities, self.discount, horizon)
