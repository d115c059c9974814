"""Attention over sets. A mask is True where a key may be attended to."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

Norm = Literal["layer", "instance", "batch"]


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )

    def forward(
        self,
        queries: Tensor,
        keys: Tensor,
        allowed: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Tensor:
        """From (..., queries, width) and (..., keys, width) to the shape of `queries`.

        `allowed` broadcasts to (..., queries, keys), and each query needs an allowed key. `bias`
        is added to the scores, and broadcasts to (..., heads, queries, keys).
        """
        mask = bias
        if allowed is not None:
            allowed = allowed.unsqueeze(-3)
            mask = allowed if bias is None else torch.where(allowed, bias, -torch.inf)
        q, k, v = (
            projected.unflatten(-1, (self.heads, -1)).transpose(-2, -3)
            for projected in (self.query(queries), self.key(keys), self.value(keys))
        )
        if mask is not None and mask.requires_grad:
            # Torch has no fused kernel for this on a CPU, and its stand-in is slow.
            mixed = torch.add(mask, q @ k.mT, alpha=k.shape[-1] ** -0.5).softmax(-1) @ v
        else:
            mixed = functional.scaled_dot_product_attention(q, k, v, mask)
        out: Tensor = self.out(mixed.transpose(-2, -3).flatten(-2))
        return out


class Block(nn.Module):
    """Attention and an MLP, each added to its input.

    `layer` norms come before each, which trains steadily at high rates. `instance` and `batch`
    norms come after each sum, as in the attention model of Kool et al., and take three axes.
    """

    def __init__(self, width: int, heads: int, hidden: int, norm: Norm = "layer") -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        # The name is a key in saved weights.
        self.perceptron = nn.Sequential(
            nn.Linear(width, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, width)
        )
        self._norm_first = norm == "layer"
        self.first_norm, self.second_norm = (
            nn.LayerNorm(width) if self._norm_first else _SetNorm(width, norm) for _ in range(2)
        )

    def forward(
        self,
        x: Tensor,
        keys: Tensor | None = None,
        allowed: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Tensor:
        """`x` attends to `keys`, or to itself. The shapes are those of `Attention`."""
        queries = self.first_norm(x) if self._norm_first else x
        y = x + self.attention(queries, queries if keys is None else keys, allowed, bias)
        if self._norm_first:
            out: Tensor = y + self.perceptron(self.second_norm(y))
        else:
            y = self.first_norm(y)
            out = self.second_norm(y + self.perceptron(y))
        return out


class _SetNorm(nn.Module):
    """Standardises each feature of (batch, members, width) over one set, or over the batch."""

    def __init__(self, width: int, norm: Norm) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width) if norm == "batch" else nn.GroupNorm(width, width)

    def forward(self, x: Tensor) -> Tensor:
        normed: Tensor = self.norm(x.transpose(1, 2))
        return normed.transpose(1, 2)


def pointer_scores(queries: Tensor, keys: Tensor, clip: float | None = None) -> Tensor:
    """From (..., queries, width) and (..., keys, width) to (..., queries, keys)."""
    return tanh_clipped(queries @ keys.mT / keys.shape[-1] ** 0.5, clip)


def tanh_clipped(scores: Tensor, clip: float | None) -> Tensor:
    return clip * scores.tanh() if clip else scores
