import math

import pytest
import torch

from paretolab.rl.masking import chosen, entropy, masked_distribution, negative_log_likelihood


def test_probability_is_shared_among_the_allowed_actions():
    logits = torch.tensor([[0.0, 50.0, math.log(3)]])
    p, log_p = masked_distribution(logits, torch.tensor([[True, False, True]]))
    assert p[0].tolist() == pytest.approx([0.25, 0, 0.75])
    assert entropy(p, log_p).item() == pytest.approx(-0.25 * math.log(0.25) - 0.75 * math.log(0.75))


def test_a_forced_action_has_no_loss_entropy_or_gradient():
    logits = torch.tensor([[1.0, -2.0, 3.0]], requires_grad=True)
    allowed = torch.tensor([[False, True, False]])
    loss = negative_log_likelihood(logits, allowed, torch.tensor([1]))
    total = loss + entropy(*masked_distribution(logits, allowed))
    total.sum().backward()
    assert total.item() == 0
    assert logits.grad.tolist() == [[0, 0, 0]]


def test_chosen_picks_the_same_action_from_every_critic():
    q = torch.arange(12).view(2, 2, 3)
    assert chosen(q, torch.tensor([2, 0])).tolist() == [[2, 3], [8, 9]]
