"""Perceptrons of one shape that run as one, and the scaling of their inputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

EPSILON = 1e-5
"""LayerNorm's, as in torch."""
_ROWS_AT_ONCE = 4096


class Mlps(nn.Module):
    """Independent networks with hidden layers of Linear, LayerNorm and ReLU, then a Linear.

    All parameters are one tensor with a row for each member, so that optimising, clipping and
    averaging them take one operation each.
    """

    def __init__(self, members: int, sizes: Sequence[int], rng: np.random.Generator) -> None:
        super().__init__()
        self.sizes = list(sizes)
        self.parts: dict[str, tuple[slice, tuple[int, ...]]] = {}
        drawn: list[np.ndarray] = []
        for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
            bound = 1 / math.sqrt(inputs)
            initial = {
                "weight": rng.uniform(-bound, bound, (members, inputs, outputs)),
                "bias": rng.uniform(-bound, bound, (members, 1, outputs)),
            }
            if layer < len(sizes) - 2:
                initial["norm_weight"] = np.ones((members, 1, outputs))
                initial["norm_bias"] = np.zeros((members, 1, outputs))
            for name, values in initial.items():
                start = sum(part.shape[1] for part in drawn)
                columns = slice(start, start + values[0].size)
                self.parts[f"{layer}.{name}"] = columns, values.shape
                drawn.append(values.reshape(members, -1))
        self.flat = nn.Parameter(torch.tensor(np.hstack(drawn), dtype=torch.float32))

    def named(self) -> dict[str, Tensor]:
        """Views of `flat`. A weight is (members, inputs, outputs)."""
        return {name: self.flat[:, at].view(shape) for name, (at, shape) in self.parts.items()}

    @torch.no_grad()
    def load_named(self, tensors: Mapping[str, Tensor]) -> None:
        for name, view in self.named().items():
            view.copy_(tensors[name].view_as(view))

    @torch.no_grad()
    def start_at_zero(self) -> None:
        """Make every output 0, whatever the input."""
        for name in ("weight", "bias"):
            self.named()[f"{len(self.sizes) - 2}.{name}"].zero_()

    def forward(self, x: Tensor) -> Tensor:
        """(members, batch, inputs), or (batch, inputs) for all, gives (members, batch, outputs)."""
        if x.is_cpu and not x.requires_grad:
            from paretolab.rl.mlp_kernels import run

            return run(x, self.flat, list(self.parts.values()), EPSILON)
        return self.in_torch(x)

    def in_torch(self, x: Tensor) -> Tensor:
        named = self.named()
        for layer in range(len(self.sizes) - 1):
            x = x @ named[f"{layer}.weight"] + named[f"{layer}.bias"]
            if f"{layer}.norm_weight" in named:
                x = nn.functional.layer_norm(x, x.shape[-1:], eps=EPSILON)
                x = (x * named[f"{layer}.norm_weight"] + named[f"{layer}.norm_bias"]).relu()
        return x

    @torch.no_grad()
    def predict(self, x: Tensor) -> Tensor:
        """For any number of rows. It does not load numba, which only pays in training."""
        return torch.cat([self.in_torch(rows) for rows in x.split(_ROWS_AT_ONCE)], dim=1)


@dataclass(frozen=True)
class Scaling:
    """Works in double precision, so that a feature with a large offset keeps its detail."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, obs: np.ndarray) -> "Scaling":
        mean, deviation = obs.mean(0), obs.std(0)
        return cls(mean, np.where(np.ptp(obs, axis=0) > 1e-12 * abs(mean), deviation, 1.0))

    def __call__(self, obs: np.ndarray, device: torch.device | None = None) -> Tensor:
        """A state that is not known becomes the mean state."""
        scaled = ((obs - self.mean) / self.deviation).astype(np.float32, order="C")
        scaled[np.isnan(obs)] = 0
        return torch.as_tensor(scaled, device=device)
