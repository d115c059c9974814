import math

import pytest
import torch

from paretolab.rl.optimisers.temperature import Temperature


@pytest.mark.parametrize("decay", [0, 0.3])
def test_its_logarithm_steps_as_torchs_adamw_does(decay):
    ours = Temperature(0.2, 0.05, (1e-3, 10), decay)
    log = torch.tensor(math.log(0.2), dtype=torch.float64)
    theirs = torch.optim.AdamW([log], 0.05, weight_decay=decay)
    for entropy in (1.0, 0.2, 0.9, 0.1, 0.0):
        ours.learn(entropy, 0.5)
        log.grad = torch.full_like(log, entropy - 0.5)
        theirs.step()
    assert ours.value == pytest.approx(log.exp().item(), rel=1e-12)


def test_it_stops_at_its_bounds():
    temperature = Temperature(1.0, 1.0, (0.5, 2.0))
    temperature.learn(0.0, 1.0)
    assert temperature.value == 2


def test_it_goes_on_from_a_state_of_release_3925ed1_as_that_did():
    temperature = Temperature(1.0, 0.05, (1e-3, 10))
    temperature.restore({"value": 0.2, "adam": (0.03, 0.0004, 7)})
    temperature.learn(0.9, 0.5)
    assert temperature.value == pytest.approx(0.19560872734070392, rel=1e-12)
