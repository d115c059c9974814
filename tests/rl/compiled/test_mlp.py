import numpy as np
import pytest
import torch
from torch import nn

from paretolab.rl.compiled.adam import CompiledAdamW
from paretolab.rl.compiled.mlp import CompiledMlps
from paretolab.rl.networks.mlp import Mlps
from paretolab.rl.optimisers.adam import AdamW


def random_networks(sizes):
    networks = Mlps(2, sizes, np.random.default_rng(0))
    torch.manual_seed(0)
    with torch.no_grad():
        networks.flat.add_(0.3 * torch.randn_like(networks.flat))
    return networks


def test_a_member_computes_what_torch_layers_do():
    networks = random_networks([3, 5, 2])
    layers = nn.Sequential(nn.Linear(3, 5), nn.LayerNorm(5), nn.ReLU(), nn.Linear(5, 2))
    with torch.no_grad():
        for theirs, ours in zip(layers.parameters(), networks.named().values(), strict=True):
            theirs.copy_(ours[1].T.squeeze())
        x = torch.randn(7, 3)
        torch.testing.assert_close(networks(x)[1], layers(x))
        np.testing.assert_allclose(networks.on_cpu().predict(x.numpy(), 1), layers(x), atol=1e-5)


@pytest.mark.parametrize("sizes", [[3, 2], [1, 5, 1], [15, 37, 16, 4]])
@pytest.mark.parametrize("batch", [1, 9])
def test_the_compiled_gradient_is_autograds(sizes, batch):
    networks = random_networks(sizes)
    compiled, x = networks.on_cpu(), torch.randn(batch, sizes[0])
    for member in range(2):
        compiled.backward(x.numpy(), np.cos(compiled.forward(x.numpy(), member)), member)
    (expected,) = torch.autograd.grad(networks(x).sin().sum(), networks.flat)
    np.testing.assert_allclose(compiled.gradient, expected, atol=1e-4, rtol=1e-4)


def test_nan_comes_through_the_compiled_pass():
    x = np.array([[1, np.nan]], np.float32)
    assert np.isnan(random_networks([2, 8, 1]).on_cpu().predict(x)).all()


def test_adamw_steps_as_torchs_does_with_each_row_clipped_alone():
    torch.manual_seed(0)
    ours = nn.Parameter(torch.randn(2, 6))
    rows = [nn.Parameter(row.detach().clone()) for row in ours]
    optimiser = AdamW(ours, 0.1, weight_decay=0.2, max_norm=1.0, last_step=10)
    networks = CompiledMlps([2, 2], ours.detach().numpy())
    compiled = CompiledAdamW(networks, 0.1, weight_decay=0.2, max_norm=1.0, last_step=10)
    theirs = torch.optim.AdamW(rows, weight_decay=0.2)
    for rate in [0.1] * 6 + [0.08, 0.06, 0.04, 0.02]:
        gradients = torch.randn(2, 6) * torch.tensor([[0.1], [5.0]])
        for row, gradient in zip(rows, gradients, strict=True):
            row.grad = gradient.clone()
            nn.utils.clip_grad_norm_(row, 1.0)
        theirs.param_groups[0]["lr"] = rate
        networks.gradient[:] = gradients.numpy()
        compiled.step()
        optimiser.step(gradients)
        theirs.step()
    torch.testing.assert_close(ours, torch.stack(rows))
    np.testing.assert_allclose(networks.flat, ours.detach(), atol=1e-5)
