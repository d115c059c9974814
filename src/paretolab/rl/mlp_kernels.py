"""`Mlps` on the CPU as one autograd step.

At these sizes torch spends more time between operations than in them. Here a layer is one matrix
product and one pass over its result, which adds the bias, normalises and applies ReLU.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

Parts = Sequence[tuple[slice, tuple[int, ...]]]
"""Each parameter's columns and shape: a weight, a bias and LayerNorm's two, layer after layer."""

# Sums may be reordered into vector instructions, but NaN and infinity must still come through.
_compiled = numba.njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")


def run(x: Tensor, flat: Tensor, parts: Parts, epsilon: float) -> Tensor:
    if torch.is_grad_enabled() and flat.requires_grad:
        result: Tensor = _Pass.apply(flat, x, parts, epsilon)  # type: ignore[no-untyped-call]
        return result
    return _forward(x, flat, parts, epsilon, None)


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, flat: Tensor, x: Tensor, parts: Parts, epsilon: float) -> Tensor:
        ctx.save_for_backward(flat)
        ctx.parts, ctx.kept = parts, []
        return _forward(x, flat, parts, epsilon, ctx.kept)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, None, None, None]:
        flat = ctx.saved_tensors[0].detach().numpy()
        gradient = np.zeros_like(flat)
        for member, (inputs, normalised, inverse_deviation) in enumerate(ctx.kept):
            values, into = _views(flat[member], ctx.parts), _views(gradient[member], ctx.parts)
            g = np.ascontiguousarray(grad_outputs[0].numpy()[member])
            g.sum(axis=0, keepdims=True, out=into[-1])
            for layer in reversed(range(len(inputs))):
                at = 4 * layer
                if layer < len(normalised):
                    kept = inputs[layer + 1], normalised[layer], inverse_deviation[layer]
                    _deactivate(g, *kept, values[at + 2][0], *(v[0] for v in into[at + 1 : at + 4]))
                np.matmul(inputs[layer].T, g, out=into[at])
                if layer:
                    g = g @ values[at].T
        return torch.from_numpy(gradient), None, None, None


def _views(row: np.ndarray, parts: Parts) -> list[np.ndarray]:
    return [row[columns].reshape(shape[1:]) for columns, shape in parts]


def _forward(x: Tensor, flat: Tensor, parts: Parts, epsilon: float, kept: Any) -> Tensor:
    """A member at a time, so that its layers stay in the processor's cache."""
    given, outputs = x.numpy(), []
    for member, row in enumerate(flat.detach().numpy()):
        values = _views(row, parts)
        inputs, normalised, inverses = [given[member] if given.ndim == 3 else given], [], []
        for at in range(0, len(values) - 2, 4):
            z = inputs[-1] @ values[at]
            active, inverse = np.empty_like(z), np.empty(len(z), np.float32)
            bias, gain, offset = (v[0] for v in values[at + 1 : at + 4])
            _activate(z, bias, gain, offset, epsilon, active, inverse)
            inputs.append(active)
            normalised.append(z)
            inverses.append(inverse)
        outputs.append(inputs[-1] @ values[-2] + values[-1])
        if kept is not None:
            kept.append((inputs, normalised, inverses))
    return torch.from_numpy(np.stack(outputs))


@_compiled
def _activate(
    z: np.ndarray,
    bias: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    epsilon: float,
    active: np.ndarray,
    inverse_deviation: np.ndarray,
) -> None:
    """Normalise `z + bias` in place, and fill the last two arguments."""
    zero, width = np.float32(0), np.float32(z.shape[1])
    for i in range(z.shape[0]):
        total = squares = zero
        for j in range(z.shape[1]):
            z[i, j] += bias[j]
            total += z[i, j]
        mean = total / width
        for j in range(z.shape[1]):
            squares += (z[i, j] - mean) * (z[i, j] - mean)
        inverse = inverse_deviation[i] = np.float32(1) / np.sqrt(
            squares / width + np.float32(epsilon)
        )
        for j in range(z.shape[1]):
            z[i, j] = (z[i, j] - mean) * inverse
            y = z[i, j] * gain[j] + offset[j]
            active[i, j] = zero if y < zero else y


@_compiled
def _deactivate(
    g: np.ndarray,
    active: np.ndarray,
    normalised: np.ndarray,
    inverse_deviation: np.ndarray,
    gain: np.ndarray,
    g_bias: np.ndarray,
    g_gain: np.ndarray,
    g_offset: np.ndarray,
) -> None:
    """Carry the gradient `g` back through `_activate` in place, adding to the last three."""
    zero, width = np.float32(0), np.float32(g.shape[1])
    for i in range(g.shape[0]):
        for j in range(g.shape[1]):
            passed = g[i, j]
            g[i, j] = passed if active[i, j] > zero else zero
        total = along = zero
        for j in range(g.shape[1]):
            g_offset[j] += g[i, j]
            g_gain[j] += g[i, j] * normalised[i, j]
        for j in range(g.shape[1]):
            total += g[i, j] * gain[j]
            along += g[i, j] * gain[j] * normalised[i, j]
        total, along, inverse = total / width, along / width, inverse_deviation[i]
        for j in range(g.shape[1]):
            g[i, j] = (g[i, j] * gain[j] - total - normalised[i, j] * along) * inverse
            g_bias[j] += g[i, j]
