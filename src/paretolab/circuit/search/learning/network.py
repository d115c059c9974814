"""The Q network: an encoder, and heads that value each action for each task."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from paretolab.circuit.search.learning.encoders import encoder_for

CONDITIONS = 3


@dataclass(frozen=True, kw_only=True)
class Shape:
    stages: int
    columns: int
    choices: int
    """Actions for each column."""
    encoder: str
    width: int
    blocks: int
    head: str
    heads: int
    conditioned: bool

    @property
    def objectives(self) -> int:
        return 2 if self.head == "two-objective" else 1


class QNetwork(nn.Module):
    origin: Tensor

    def __init__(self, shape: Shape, origin: Tensor) -> None:
        """The network sees how a state differs from `origin`, which is as large at any size."""
        super().__init__()
        self.register_buffer("origin", origin.float())
        self.encoder = encoder_for(
            shape.encoder, shape.stages, shape.columns, shape.width, shape.blocks
        )
        self.heads = Heads(shape, self.encoder.positions, self.encoder.features)

    def forward(self, state: Tensor, tasks: Tensor, conditions: Tensor) -> Tensor:
        """(batch, asked, objectives, actions), for the tasks that each state is asked about.

        `tasks` is (batch, asked), and `conditions` (batch, asked, 3): both weights and the target.
        """
        q: Tensor = self.heads(self.encoder(state - self.origin), tasks, conditions)
        return q


class Heads(nn.Module):
    """The layers that a reset draws anew."""

    def __init__(self, shape: Shape, positions: int, features: int) -> None:
        super().__init__()
        self.shape = shape
        factored = shape.head == "factored"
        outputs, columns = shape.heads * shape.objectives, shape.columns // positions
        self.overall = nn.Linear(features, features)
        self.condition = nn.Linear(CONDITIONS, features) if shape.conditioned else None
        self.by_column = nn.Linear(features, outputs * columns * (1 if factored else shape.choices))
        self.by_edit = nn.Linear(features, outputs * shape.choices) if factored else None

    def forward(self, x: Tensor, tasks: Tensor, conditions: Tensor) -> Tensor:
        shape, batch = self.shape, len(x)
        x = x + self.overall(x.relu().mean(1, keepdim=True))
        if self.condition:
            x = (x.unsqueeze(1) + self.condition(conditions).unsqueeze(2)).flatten(0, 1)
        x = x.relu()
        outputs = shape.heads * shape.objectives
        q: Tensor = self.by_column(x).unflatten(-1, (outputs, -1)).transpose(1, 2)
        if self.by_edit:
            edits = self.by_edit(x.mean(1)).view(len(x), outputs, 1, shape.choices)
            q = q.reshape(len(x), outputs, shape.columns, 1) + edits
        q = q.reshape(batch, -1, shape.objectives, shape.columns * shape.choices)
        if shape.heads == 1:
            return q
        return q[torch.arange(batch, device=q.device).unsqueeze(1), tasks]
