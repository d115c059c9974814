"""Networks that read a tree's picture, (batch, 2, stages, columns).

Each gives (batch, positions, features), with a position for each column or one for the whole tree.
"""

import math

import torch
from torch import Tensor, nn


class Encoder(nn.Module):
    positions: int
    features: int


class _ByColumn(Encoder):
    """A column's stages are its channels. An edit's effect is mostly local, so the same weights
    can then score every column."""

    def __init__(self, stages: int, columns: int, width: int) -> None:
        super().__init__()
        self.positions, self.features = columns, width
        self.embed = nn.Linear(2 * stages, width)
        self.position = nn.Parameter(0.3 * torch.randn(columns, width))

    def embedded(self, picture: Tensor) -> Tensor:
        x: Tensor = self.embed(picture.flatten(1, 2).transpose(1, 2).contiguous())
        return x + self.position


class Residual(_ByColumn):
    """Each block mixes a column with its two neighbours."""

    def __init__(self, stages: int, columns: int, width: int, blocks: int) -> None:
        super().__init__(stages, columns, width)
        self.neighbours = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(blocks))

    def forward(self, picture: Tensor) -> Tensor:
        x = self.embedded(picture)
        for layer in self.neighbours:
            x = x + layer(_WithNeighbours.apply(x.relu()))  # type: ignore[no-untyped-call]
        return x


class _WithNeighbours(torch.autograd.Function):
    """Each column's features between those of its neighbours, with zeros beyond the ends.

    Autograd would fill and add a whole tensor for each of the three slices.
    """

    @staticmethod
    def forward(ctx: object, x: Tensor) -> Tensor:
        batch, columns, width = x.shape
        padded = nn.functional.pad(x, (0, 0, 1, 1))
        strides = (columns + 2) * width, width, 1
        return padded.as_strided((batch, columns, 3 * width), strides).contiguous()

    @staticmethod
    def backward(ctx: object, *grad_outputs: Tensor) -> Tensor:
        below, own, above = grad_outputs[0].chunk(3, -1)
        gradient = own.clone(memory_format=torch.contiguous_format)
        gradient[:, :-1].add_(below[:, 1:])
        gradient[:, 1:].add_(above[:, :-1])
        return gradient


class Transformer(_ByColumn):
    """Self-attention over the sequence of columns."""

    def __init__(self, stages: int, columns: int, width: int, blocks: int) -> None:
        super().__init__(stages, columns, width)
        heads = math.gcd(width, 2)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, width, 0.0, batch_first=True, norm_first=True)
            for _ in range(blocks)
        )

    def forward(self, picture: Tensor) -> Tensor:
        x = self.embedded(picture)
        for layer in self.layers:
            x = layer(x)
        return x


class ResNet18(Encoder):
    """With stride 1 throughout, since the picture is small, and an average over it at the end."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.positions, self.features = 1, 8 * width
        widths = [width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
        self.layers = nn.Sequential(
            _normalised(2, width, 3), nn.ReLU(), *map(_BasicBlock, widths, widths[1:])
        )

    def forward(self, picture: Tensor) -> Tensor:
        x: Tensor = self.layers(picture)
        return x.mean((2, 3)).unsqueeze(1)


class _BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            _normalised(inputs, outputs, 3), nn.ReLU(), _normalised(outputs, outputs, 3)
        )
        self.shortcut = nn.Identity() if inputs == outputs else _normalised(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.path(x) + self.shortcut(x))


def _normalised(inputs: int, outputs: int, size: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def encoder_for(kind: str, stages: int, columns: int, width: int, blocks: int) -> Encoder:
    if kind == "resnet18":
        return ResNet18(width)
    return {"residual": Residual, "sequence": Transformer}[kind](stages, columns, width, blocks)
