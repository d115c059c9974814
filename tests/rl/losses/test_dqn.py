import math

import numpy as np
import pytest
import torch

from paretolab.rl.losses.dqn import double_q_target, q_target, scalarised
from paretolab.rl.optimisers.schedules import decayed
from paretolab.rl.sampling import epsilon_greedy, softmax_action

Q = np.array([9.0, 1.0, 3.0, 2.0])
ALLOWED = np.array([False, True, True, True])


def shares(draw):
    rng = np.random.default_rng(0)
    return np.bincount([draw(rng) for _ in range(4000)], minlength=4) / 4000


def test_plain_target_takes_the_best_allowed_value():
    target = q_target(torch.tensor(1.0), 0.5, torch.tensor(Q), torch.tensor(ALLOWED))
    assert target == 1 + 0.5 * 3


def test_double_target_values_the_action_that_the_other_network_picks():
    picking = torch.tensor([9.0, 5.0, 0.0, 4.0])
    target = double_q_target(
        torch.tensor(1.0), 0.5, picking, torch.tensor(Q), torch.tensor(ALLOWED)
    )
    assert target == 1 + 0.5 * 1


def test_state_with_no_action_is_worth_nothing():
    assert q_target(torch.tensor(2.0), 0.5, torch.tensor(Q), torch.zeros(4, dtype=bool)) == 2


def test_two_objectives_bootstrap_at_their_own_maxima_or_at_the_weighted_one():
    q = torch.tensor([[4.0, 0.0, 3.0], [0.0, 6.0, 4.0]])
    reward, allowed = torch.tensor([1.0, 2.0]), torch.ones(3, dtype=bool)
    weighted = scalarised(q, torch.tensor([3.0, 2.0]))
    assert weighted.tolist() == [[12, 12, 17]]
    assert q_target(reward, 0.5, q, allowed).tolist() == [3, 5]
    assert double_q_target(reward, 0.5, weighted, q, allowed).tolist() == [2.5, 4]


def test_epsilon_decays_with_its_time_constant():
    values = [decayed(0.9, 0.1, 500, step) for step in (0, 500, 10**6)]
    assert values == pytest.approx([0.9, 0.1 + 0.8 / math.e, 0.1])


def test_epsilon_greedy_explores_among_allowed_actions():
    seen = shares(lambda rng: epsilon_greedy(Q, ALLOWED, 0.3, rng))
    assert seen[0] == 0
    assert seen == pytest.approx([0, 0.1, 0.8, 0.1], abs=0.02)


def test_softmax_draws_in_proportion_to_exponentials():
    odds = np.exp(Q / 2) * ALLOWED
    seen = shares(lambda rng: softmax_action(Q, ALLOWED, 2.0, rng))
    assert seen[0] == 0
    assert seen == pytest.approx(odds / odds.sum(), abs=0.02)
