"""The attention encoder, and what it is told about each node."""

import torch
from torch import Tensor, nn

from paretolab.rl.networks.attention import Block
from paretolab.routing.model.architecture import Architecture
from paretolab.routing.problems.environment import Environment

_NEAREST = 4
FEATURES = {"tsp": 2 + _NEAREST, "op": 12 + _NEAREST}


def spacings(environment: Environment) -> Tensor:
    """Distances in units of the typical spacing, so that they mean the same at every size."""
    scaled: Tensor = environment.distances * environment.nodes**0.5
    return scaled


def node_features(environment: Environment) -> Tensor:
    """(instances, nodes, features): the position, and how far the nearest nodes are."""
    apart = spacings(environment)
    nearest = apart.topk(min(_NEAREST + 1, environment.nodes), largest=False).values
    ranks = torch.arange(1, _NEAREST + 1, device=apart.device).clamp(max=environment.nodes - 1)
    features = [4 * (environment.points - 0.5), nearest[..., ranks] - 1]
    if environment.kind == "op":
        features[0] = features[0] / 4
        features.append(_prize_features(environment, apart))
    return torch.cat(features, -1)


def _prize_features(environment: Environment, apart: Tensor) -> Tensor:
    """Beside the prize and the budget: the position as seen from the depot when facing the middle,
    and the prize that lies near by, which attention can average but not add up."""
    home, budget = environment.distances[:, 0], environment.budget[:, None]
    is_depot = torch.zeros_like(home)
    is_depot[:, 0] = 1
    spare = budget - 2 * home
    prizes = environment.prizes * (spare >= 0)
    offsets = torch.view_as_complex(environment.points - environment.points[:, :1])
    turned = 4 * offsets * offsets.mean(1, keepdim=True).sgn().conj()
    near = [((-apart / reach).exp() * prizes[:, None]).sum(-1) for reach in (0.5, 1.0, 2.0)]
    near = [(total + 0.1).log() for total in near]
    columns = [4 * prizes - 2, 2 * is_depot, (budget - 3).expand_as(home), 4 * home - 2]
    columns += [(4 * spare).tanh(), turned.real - 2, turned.imag]
    columns += [3 * (total - total.mean(1, keepdim=True)) for total in near]
    return torch.stack(columns, -1)


def initial_slopes(heads: int) -> Tensor:
    """How fast each head's attention falls with distance: from near-sighted to almost blind."""
    return torch.logspace(0.5, -0.7, heads).view(heads, 1, 1)


class Encoder(nn.Module):
    def __init__(self, inputs: int, shape: Architecture) -> None:
        super().__init__()
        width = shape.width
        self.embedding = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(
            Block(width, shape.heads, shape.expansion * width, shape.norm)
            for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(width) if shape.norm == "layer" else nn.Identity()
        slopes = initial_slopes(shape.heads).repeat(shape.layers, 1, 1, 1)
        self.slopes = nn.Parameter(slopes) if shape.distance_terms else None

    def forward(self, features: Tensor, apart: Tensor) -> Tensor:
        """`features` is (batch, nodes, inputs), and `apart` the (batch, nodes, nodes) spacings."""
        x = self.embedding(features)
        for layer, block in enumerate(self.blocks):
            x = block(x, bias=None if self.slopes is None else -self.slopes[layer] * apart[:, None])
        encoded: Tensor = self.norm(x)
        return encoded
