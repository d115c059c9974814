"""Muon (Jordan et al., 2024) for parameters that lie in one tensor."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from paretolab.rl.optimisers.adam import adamw_step

_MOMENTUM, _SQUARES_DECAY, _EPSILON = 0.9, 0.99, 1e-8
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 3
"""The usual 5 cost more and learned no faster on small networks."""
_SMALLEST_SIDE = 16
_MATRIX_STEP, _OTHER_STEP = 0.2, 3.0
"""The typical size of an entry's step, in learning rates."""


def orthogonalised(matrices: Tensor) -> Tensor:
    """(batch, rows, columns) with singular vectors kept, and large singular values near 1."""
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + _EPSILON)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(nn.Module):
    """A weight matrix steps along its orthogonalised momentum, so that every direction learns at
    one speed. Vectors and thin matrices step as in Adam. `shapes` are the parameters', in order."""

    first: Tensor
    second: Tensor
    steps: Tensor

    def __init__(
        self, parameter: Tensor, learning_rate: float, shapes: Sequence[torch.Size]
    ) -> None:
        super().__init__()
        self._parameter, self.learning_rate = parameter, learning_rate
        self.register_buffer("first", torch.zeros_like(parameter))
        self.register_buffer("second", torch.zeros_like(parameter))
        self.register_buffer("steps", torch.tensor(0))
        # Matrices of one shape, each turned to be wide, are orthogonalised together.
        self._momentum, self._update = torch.empty_like(parameter), torch.empty_like(parameter)
        self._groups: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
        sizes = [shape.numel() for shape in shapes]
        pieces = zip(self._momentum.split(sizes), self._update.split(sizes), strict=True)
        for shape, pair in zip(shapes, pieces, strict=True):
            if len(shape) == 2 and min(shape) >= _SMALLEST_SIDE:
                source, target = (
                    p.view(shape).T if shape[0] > shape[1] else p.view(shape) for p in pair
                )
                self._groups.setdefault(source.shape, []).append((source, target))

    def step(self, gradient: Tensor) -> None:
        steps = int(self.steps.add_(1))
        # Adam's step from 0 is the update of the entries outside the matrices. Epsilon counts
        # before the squares' bias is corrected.
        adamw_step(
            self._update.zero_(),
            gradient,
            self.first,
            self.second,
            steps - 1,
            _OTHER_STEP,
            betas=(_MOMENTUM, _SQUARES_DECAY),
            epsilon=_EPSILON / math.sqrt(1 - _SQUARES_DECAY**steps),
        )
        torch.lerp(gradient, self.first, _MOMENTUM, out=self._momentum)
        for (_, columns), pairs in self._groups.items():
            directions = orthogonalised(torch.stack([source for source, _ in pairs]))
            directions.mul_(-_MATRIX_STEP * math.sqrt(columns))
            for (_, target), direction in zip(pairs, directions, strict=True):
                target.copy_(direction)
        self._parameter.add_(self._update, alpha=self.learning_rate)
