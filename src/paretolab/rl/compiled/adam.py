"""The twin of `rl.optimisers.adam` for `CompiledMlps`, which spares a job the import of torch."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from paretolab.rl.compiled.mlp import CompiledMlps
from paretolab.rl.compiled.mlp_kernels import compiled
from paretolab.rl.optimisers.schedules import annealed

_BETAS, _EPSILON = (0.9, 0.999), 1e-8
# Anything smaller is taken as 0 before it decays into a subnormal number, which is very slow.
_NEGLIGIBLE = 1e-16


class CompiledAdamW:
    """Steps like `torch.optim.AdamW`, after clipping each member's gradient to `max_norm`.

    Given a `last_step`, the learning rate falls to 0 over the second half of the steps.
    """

    def __init__(
        self,
        networks: CompiledMlps,
        learning_rate: float,
        weight_decay: float = 0.0,
        max_norm: float = math.inf,
        last_step: int | None = None,
    ) -> None:
        self._networks, self._learning_rate, self._last_step = networks, learning_rate, last_step
        self._limits = float(weight_decay), float(max_norm)
        self._moments = np.zeros((2, *networks.flat.shape), np.float32)
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        rate = float(annealed(self._learning_rate, self._steps, self._last_step))
        flat, gradient = self._networks.flat, self._networks.gradient
        first, second = self._moments
        _step(flat, gradient, first, second, self._steps, rate, *self._limits)

    def state(self) -> dict[str, Any]:
        return {"moments": self._moments, "steps": self._steps}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._moments[:], self._steps = state["moments"], state["steps"]


@compiled
def _step(
    flat: np.ndarray,
    gradient: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    step: int,
    rate: float,
    weight_decay: float,
    max_norm: float,
) -> None:
    """Each row's gradient is clipped to `max_norm` by itself. Steps count from 1."""
    f = np.float32
    unbias = np.sqrt(1 - _BETAS[1] ** step)
    size, floor = f(rate * unbias / (1 - _BETAS[0] ** step)), f(_EPSILON * unbias)
    kept = f(1 - rate * weight_decay)
    for i in range(flat.shape[0]):
        squares = f(0)
        for j in range(flat.shape[1]):
            squares += gradient[i, j] * gradient[i, j]
        clip = f(max_norm / np.sqrt(squares)) if squares > max_norm**2 else f(1)
        for j in range(flat.shape[1]):
            g = gradient[i, j] * clip
            g = f(0) if abs(g) < f(_NEGLIGIBLE) else g
            mean = first[i, j] + f(1 - _BETAS[0]) * (g - first[i, j])
            square = second[i, j] + f(1 - _BETAS[1]) * (g * g - second[i, j])
            first[i, j] = f(0) if abs(mean) < f(_NEGLIGIBLE) else mean
            second[i, j] = f(0) if square < f(_NEGLIGIBLE**2) else square
            flat[i, j] = flat[i, j] * kept - size * mean / (np.sqrt(square) + floor)
