import copy
import subprocess
import sys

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


@pytest.mark.parametrize(
    ("kind", "weight", "bias"),
    [
        ("adam", 0.4126187, -0.0403381),
        ("rmsprop", 0.1648545, -0.2913618),
        ("muon", 0.4246954, 0.1271762),
    ],
)
def test_it_goes_on_from_a_state_of_release_3925ed1_as_that_did(kind, weight, bias):
    layer, wave = nn.Linear(16, 16), torch.arange(272.0).square().sin()
    rule = {"first": wave.flip(0), "second": 1.5 + wave, "steps": torch.tensor(7)}
    optimiser = Optimiser(layer, 1.0, kind)
    optimiser.restore(
        {
            "module": {"weight": wave[:256].view(16, 16), "bias": wave[256:]},
            "rule": {"second": rule["second"]} if kind == "rmsprop" else rule,
            "learning_rate": 0.1,
        }
    )
    for _ in range(2):
        optimiser.step(layer(torch.eye(16)).square().sum())
    assert [layer.weight[3, 5].item(), layer.bias[2].item()] == pytest.approx([weight, bias], 1e-5)


def test_stepping_does_not_import_torchs_compiler():
    code = (
        "import sys, torch; from paretolab.rl.optimisers.optimiser import Optimiser\n"
        "for kind in 'adam', 'rmsprop':\n"
        "    layer = torch.nn.Linear(1, 1); Optimiser(layer, 0.1, kind).step(layer.bias.sum())\n"
        "sys.exit('torch._dynamo' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
