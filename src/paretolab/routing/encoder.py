"""The attention encoder, and what it is told about each node."""

import torch
from torch import Tensor, nn

from paretolab.rl.attention import Block
from paretolab.routing.architecture import Architecture
from paretolab.routing.environment import Environment, Orienteering

_NEAREST = 4
FEATURES = {"tsp": 2 + _NEAREST, "op": 8 + _NEAREST}


def spacings(environment: Environment) -> Tensor:
    """Distances in units of the typical spacing, so that they mean the same at every size."""
    scaled: Tensor = environment.distances * environment.nodes**0.5
    return scaled


def node_features(environment: Environment) -> Tensor:
    """(instances, nodes, features): the position, and how far the nearest nodes are. OP adds the
    prize, the way to the depot, the budget, and which node is the depot."""
    apart = spacings(environment)
    nearest = apart.topk(min(_NEAREST + 1, environment.nodes), largest=False).values
    ranks = torch.arange(1, _NEAREST + 1, device=apart.device).clamp(max=environment.nodes - 1)
    features = [4 * (environment.points - 0.5), nearest[..., ranks] - 1]
    if isinstance(environment, Orienteering):
        is_depot = torch.zeros_like(environment.prizes)
        is_depot[:, 0] = 1
        budget = environment.budget[:, None].expand_as(is_depot)
        home = environment.distances[:, 0]
        extra = [4 * environment.prizes - 2, 4 * home - 2, budget - 3, 2 * is_depot]
        features += [torch.stack(extra, -1), 3 * (environment.points - environment.points[:, :1])]
    return torch.cat(features, -1)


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
