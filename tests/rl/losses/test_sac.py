import math

import pytest
import torch

from paretolab.rl.losses.sac import actor_loss, critic_loss, soft_value
from paretolab.rl.masking import masked_distribution


def test_the_minimum_over_critics_is_taken_for_each_action():
    q = torch.tensor([[[0.0, 10.0]], [[10.0, 2.0]]])
    p, log_p = masked_distribution(torch.zeros(1, 2), torch.ones(1, 2, dtype=torch.bool))
    assert soft_value(p, log_p, q, 0.5).item() == pytest.approx(1 + 0.5 * math.log(2))


@pytest.mark.parametrize(("discount", "target"), [(0.9, 10), (0.0, 1)])
def test_a_time_limit_bootstraps_and_a_terminal_does_not(discount, target):
    one = torch.ones(1)
    loss = critic_loss(torch.zeros(2, 1, 3), torch.tensor([1]), one, discount * one, 10 * one)
    assert loss.item() == pytest.approx(2 * target**2)


def test_the_actor_loss_is_least_at_the_boltzmann_policy():
    q = torch.tensor([[[1.0, 9.0, 2.0]]], requires_grad=True)
    logits = (q[0].detach() / 0.5).requires_grad_()
    loss = actor_loss(*masked_distribution(logits, torch.tensor([[True, False, True]])), q, 0.5)
    loss.backward()
    assert loss.item() == pytest.approx(-0.5 * math.log(math.exp(2) + math.exp(4)))
    assert logits.grad.abs().max() < 1e-6
    assert q.grad is None
