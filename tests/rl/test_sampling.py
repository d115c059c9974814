import numpy as np
import pytest

from paretolab.rl.sampling import epsilon_greedy, softmax_action

Q = np.array([9.0, 1.0, 3.0, 2.0])
ALLOWED = np.array([False, True, True, True])


def shares(draw):
    rng = np.random.default_rng(0)
    return np.bincount([draw(rng) for _ in range(4000)], minlength=4) / 4000


def test_epsilon_greedy_explores_among_allowed_actions():
    seen = shares(lambda rng: epsilon_greedy(Q, ALLOWED, 0.3, rng))
    assert seen[0] == 0
    assert seen == pytest.approx([0, 0.1, 0.8, 0.1], abs=0.02)


def test_softmax_draws_in_proportion_to_exponentials():
    odds = np.exp(Q / 2) * ALLOWED
    seen = shares(lambda rng: softmax_action(Q, ALLOWED, 2.0, rng))
    assert seen[0] == 0
    assert seen == pytest.approx(odds / odds.sum(), abs=0.02)
