import pytest
import torch
from torch import nn

from paretolab.circuit.search.learning.encoders import Residual, ResNet18, encoder_for
from paretolab.circuit.search.learning.network import QNetwork, Shape

STAGES, COLUMNS = 3, 8


@pytest.fixture
def states():
    torch.manual_seed(0)
    return torch.randint(3, (5, 2, STAGES, COLUMNS)).float()


def q_values(states, tasks=(0,), conditions=None, **shape):
    defaults = {"encoder": "residual", "head": "flat", "heads": 1, "conditioned": False}
    shape = Shape(stages=STAGES, columns=COLUMNS, choices=4, width=8, blocks=1, **defaults | shape)
    torch.manual_seed(0)
    asked = torch.tensor(tasks).expand(len(states), -1)
    return QNetwork(shape, states[0]).eval()(states, asked, conditions)


def test_residual_block_and_its_gradient_are_a_convolutions(states):
    encoder = Residual(STAGES, COLUMNS, 4, 1)
    (layer,), x = encoder.neighbours, encoder.embedded(states.requires_grad_())
    kernel = layer.weight.view(4, 3, 4).transpose(1, 2)
    expected = x + nn.functional.conv1d(x.relu().mT, kernel, layer.bias, padding=1).mT
    ours = encoder(states)
    assert torch.allclose(ours, expected, atol=1e-5)
    gradients = (torch.autograd.grad(y.square().sum(), states)[0] for y in (ours, expected))
    assert torch.allclose(*gradients, atol=1e-4)


def test_resnet18_has_the_standard_body():
    """ResNet-18 has 11,689,512 parameters, with a 7x7 stem on 3 channels and 1,000 classes."""
    body = 11_689_512 - 3 * 64 * 49 - (512 * 1000 + 1000)
    with torch.device("meta"):
        assert sum(p.numel() for p in ResNet18(64).parameters()) == body + 2 * 64 * 9


@pytest.mark.parametrize(("kind", "reached"), [("residual", 3), ("sequence", COLUMNS)])
def test_reach_of_the_lowest_column(states, kind, reached):
    encoder, changed = encoder_for(kind, STAGES, COLUMNS, 16, 2), states.clone()
    changed[:, 0, 0, 0] += 3
    differs = (encoder(changed) != encoder(states)).any(2).any(0)
    assert differs.tolist() == [column < reached for column in range(COLUMNS)]


@pytest.mark.parametrize("encoder", ["residual", "resnet18", "sequence"])
@pytest.mark.parametrize("head", ["flat", "factored", "two-objective"])
def test_only_the_factored_head_is_a_sum_of_column_and_edit(states, encoder, head):
    q = q_values(states, encoder=encoder, head=head)
    assert q.shape == (5, 1, 2 if head == "two-objective" else 1, 4 * COLUMNS)
    q = q.unflatten(-1, (COLUMNS, 4))
    summed = q[..., :1] + q[..., :1, :] - q[..., :1, :1]
    assert torch.allclose(q, summed, atol=1e-5) == (head == "factored")


def test_each_task_has_its_own_head(states):
    every = q_values(states, (0, 1, 2), heads=3)
    assert torch.equal(q_values(states, (2,), heads=3)[:, 0], every[:, 2])
    assert not torch.allclose(every[:, 0], every[:, 1])


def test_conditioned_values_follow_the_conditions_and_not_the_task(states):
    conditions = torch.tensor([[0.8, 0.2, 1], [0.8, 0.2, 1], [0.8, 0.2, 0.1]]).expand(5, -1, -1)
    q = q_values(states, (0, 1, 1), conditions, head="two-objective", conditioned=True)
    assert torch.allclose(q[:, 0], q[:, 1], atol=1e-6)
    assert not torch.allclose(q[:, 1], q[:, 2], atol=1e-3)
