import numpy as np
import pytest

from paretolab.ope.episodes import Episodes


class Chain:
    """Four cells in a row. Action 1 moves right and 0 stays; leaving the last cell ends it."""

    discount, horizon = 0.9, 6
    rewards = np.array([[0.0, -1.0], [0.5, 0.0], [-0.5, 1.0], [1.0, 3.0]])
    logger = np.array([[0.5, 0.5], [0.7, 0.3], [0.4, 0.6], [0.5, 0.5]])
    target = np.array([[0.3, 0.7], [0.5, 0.5], [0.2, 0.8], [0.7, 0.3]])

    def value(self, policy, horizon=horizon):
        v = np.zeros(5)
        for _ in range(horizon):
            v[:4] = (policy * (self.rewards + self.discount * np.c_[v[:4], v[1:]])).sum(1)
        return v[0]

    def log(self, count, seed=0):
        moves = np.random.default_rng(seed).random((count, self.horizon))
        cell = np.zeros((count, self.horizon + 1), int)
        for t in range(self.horizon):
            moved = moves[:, t] < self.logger[np.minimum(cell[:, t], 3), 1]
            cell[:, t + 1] = np.minimum(cell[:, t] + moved, 4)
        alive = cell[:, :-1] < 4
        state, following = cell[:, :-1][alive], cell[:, 1:][alive]
        action = following - state
        return Episodes(
            obs=np.eye(5)[state, :4],
            action=action,
            reward=self.rewards[state, action],
            next_obs=np.eye(5)[following, :4],
            terminated=following == 4,
            lengths=alive.sum(1),
            action_count=2,
            behavior_prob=self.logger[state, action],
        )


@pytest.fixture
def chain():
    return Chain()
