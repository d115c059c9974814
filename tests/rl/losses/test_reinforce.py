import math

import pytest
import torch

from paretolab.rl.losses.reinforce import reinforce_loss


def test_loss_is_the_advantage_times_the_picks_negative_log_probability():
    logits = torch.tensor([[1.0, 3.0], [1.0, 1.0]]).log()
    loss = reinforce_loss(logits, torch.tensor([1, 0]), 2.0)
    assert loss.item() == pytest.approx(-2 * math.log(0.75 * 0.5))
