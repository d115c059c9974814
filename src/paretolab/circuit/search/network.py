"""The Q network over a tree's stage-by-column picture."""

import torch
from torch import Tensor, nn

from paretolab.circuit.kernels.counts import EDITS


class QNetwork(nn.Module):
    """A small residual network along the columns, with each column's stages as its channels.

    An edit's effect is mostly local, so one set of weights scores every column's edits.
    """

    def __init__(self, stages: int, columns: int, width: int, blocks: int) -> None:
        super().__init__()
        self.embed = nn.Linear(2 * stages, width)
        self.position = nn.Parameter(0.1 * torch.randn(columns, width))
        self.neighbours = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(blocks))
        self.overall = nn.Linear(width, width)
        self.head = nn.Linear(width, EDITS)

    def forward(self, state: Tensor) -> Tensor:
        """From (batch, 2, stages, columns) to (batch, columns * edits)."""
        x = self.embed(state.flatten(1, 2).transpose(1, 2).float().log1p()) + self.position
        for layer in self.neighbours:
            padded = nn.functional.pad(x.relu(), (0, 0, 1, 1))
            x = x + layer(torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1))
        x = x + self.overall(x.relu().mean(1, keepdim=True))
        q: Tensor = self.head(x.relu()).flatten(1)
        return q
