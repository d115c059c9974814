"""The attention encoder."""

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.rl.networks.attention import Block
from paretolab.routing.model.architecture import Architecture
from paretolab.routing.problems.environment import make_environment
from paretolab.routing.problems.problem import RoutingProblem


def feature_count(problem: RoutingProblem) -> int:
    """How many numbers describe each of the problem's nodes."""
    return make_environment(problem.generate(1, np.random.default_rng(0))).features().shape[-1]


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
