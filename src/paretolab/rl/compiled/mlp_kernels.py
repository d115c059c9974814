"""The compiled passes between an MLP's matrix products.

At these sizes torch spends more time between operations than in them. Here a layer is one matrix
product and one pass over its result, which adds the bias, normalises and applies ReLU.
"""

import numpy as np

from paretolab.compiling import Compiler

EPSILON = 1e-5
"""LayerNorm's, as in torch."""

# Sums may be reordered into vector instructions, but NaN and infinity must still come through.
compiled = Compiler(fastmath=("reassoc", "contract"))


@compiled
def activate(
    z: np.ndarray,
    bias: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    active: np.ndarray,
    inverse_std: np.ndarray,
) -> None:
    """Normalise `z + bias` in place, and fill the last two arguments."""
    zero, share = np.float32(0), np.float32(1 / z.shape[1])
    # A row's sums are a long chain, and only a loop that does nothing else overlaps those of many.
    for i in range(z.shape[0]):
        total = zero
        for j in range(z.shape[1]):
            total += z[i, j] + bias[j]
        active[i, 0] = total * share
    for i in range(z.shape[0]):
        mean, squares = active[i, 0], zero
        for j in range(z.shape[1]):
            centred = z[i, j] + bias[j] - mean
            squares += centred * centred
        inverse_std[i] = squares * share + np.float32(EPSILON)
    for i in range(z.shape[0]):
        inverse_std[i] = np.float32(1) / np.sqrt(inverse_std[i])
    for i in range(z.shape[0]):
        mean, inverse = active[i, 0], inverse_std[i]
        for j in range(z.shape[1]):
            normalised = (z[i, j] + bias[j] - mean) * inverse
            y = normalised * gain[j] + offset[j]
            z[i, j] = normalised
            active[i, j] = zero if y < zero else y


@compiled
def deactivate(
    g: np.ndarray,
    normalised: np.ndarray,
    inverse_std: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    g_bias: np.ndarray,
    g_gain: np.ndarray,
    g_offset: np.ndarray,
) -> None:
    """Carry the gradient `g` back through `activate` in place, and fill the last three."""
    zero, share = np.float32(0), np.float32(1 / g.shape[1])
    for j in range(g.shape[1]):
        g_bias[j] = g_gain[j] = g_offset[j] = zero
    for i in range(g.shape[0]):
        total = along = zero
        for j in range(g.shape[1]):
            n, passed = normalised[i, j], g[i, j]
            passed = passed if n * gain[j] + offset[j] > zero else zero
            g_offset[j] += passed
            g_gain[j] += passed * n
            passed *= gain[j]
            g[i, j] = passed
            total += passed
            along += passed * n
        total, along, inverse = total * share, along * share, inverse_std[i]
        for j in range(g.shape[1]):
            passed = (g[i, j] - total - normalised[i, j] * along) * inverse
            g[i, j] = passed
            g_bias[j] += passed


@compiled
def add_to_rows(rows: np.ndarray, bias: np.ndarray) -> None:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            rows[i, j] += bias[j]


@compiled
def sum_rows(rows: np.ndarray, total: np.ndarray) -> None:
    for j in range(rows.shape[1]):
        column = np.float32(0)
        for i in range(rows.shape[0]):
            column += rows[i, j]
        total[j] = column


@compiled
def move_towards(flat: np.ndarray, other: np.ndarray, share: float) -> None:
    for i in range(flat.shape[0]):
        for j in range(flat.shape[1]):
            flat[i, j] += np.float32(share) * (other[i, j] - flat[i, j])
