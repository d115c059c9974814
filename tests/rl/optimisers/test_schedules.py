import math

import pytest
import torch
from torch.optim.lr_scheduler import CyclicLR, ExponentialLR

from paretolab.rl.optimisers.schedules import decayed, rate_share


@pytest.mark.parametrize(
    ("schedule", "make"),
    [
        ("cyclic", lambda o: CyclicLR(o, 0.1, 1, 10, mode="triangular2", cycle_momentum=False)),
        ("exponential", lambda o: ExponentialLR(o, 0.1 ** (1 / 60))),
    ],
)
def test_schedule_matches_torchs(schedule, make):
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    theirs = make(optimiser)
    for step in range(60):
        assert rate_share(schedule, step, 60, 0.1, 3) == pytest.approx(theirs.get_last_lr()[0])
        optimiser.step()
        theirs.step()


def test_linear_warms_up_holds_and_falls():
    shares = [rate_share("linear", step, 1000, 0) for step in (9, 100, 300, 650)]
    assert shares == pytest.approx([0.5, 1, 1, 0.5])


def test_epsilon_decays_with_its_time_constant():
    values = [decayed(0.9, 0.1, 500, step) for step in (0, 500, 10**6)]
    assert values == pytest.approx([0.9, 0.1 + 0.8 / math.e, 0.1])
