import copy

import pytest
import torch
from torch import nn

from paretolab.rl.optimisers.optimiser import Optimiser


@pytest.mark.parametrize(
    ("kind", "torchs"), [("adam", torch.optim.Adam), ("rmsprop", torch.optim.RMSprop)]
)
def test_steps_equal_torchs_with_clamped_gradients_and_a_change_of_rate(kind, torchs):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))
    theirs, x = copy.deepcopy(ours), torch.randn(8, 3)
    optimiser, reference = Optimiser(ours, 0.01, kind, clamp=0.5), torchs(theirs.parameters(), 0.01)
    for step in range(10):
        if step == 5:
            optimiser.set_learning_rate(0.003)
            reference.param_groups[0]["lr"] = 0.003
        optimiser.step(ours(x).square().sum())
        reference.zero_grad()
        theirs(x).square().sum().backward()
        nn.utils.clip_grad_value_(theirs.parameters(), 0.5)
        reference.step()
    for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert torch.allclose(a, b, atol=1e-5)
