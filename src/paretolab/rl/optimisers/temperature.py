"""SAC's temperature, learned so that the policy's entropy meets a target."""

import math
from collections.abc import Mapping
from typing import Any

import torch

from paretolab.rl.optimisers.adam import adamw_step


class Temperature:
    """AdamW on its logarithm. A target near the largest entropy cannot be met at any temperature,
    so it is held within `bounds`."""

    def __init__(
        self,
        value: float,
        learning_rate: float,
        bounds: tuple[float, float],
        weight_decay: float = 0.0,
    ) -> None:
        self.value = value
        self._learning_rate, self._bounds = learning_rate, bounds
        self._kept = 1 - learning_rate * weight_decay
        self._first, self._second = torch.zeros(2, 1, dtype=torch.float64)
        self._steps = 0

    def learn(self, entropy: float, target: float) -> None:
        change, excess = torch.tensor([[0.0], [entropy - target]], dtype=torch.float64)
        adamw_step(change, excess, self._first, self._second, self._steps, self._learning_rate)
        self._steps += 1
        value = math.pow(self.value, self._kept) * math.exp(change.item())
        self.value = min(max(value, self._bounds[0]), self._bounds[1])

    def state(self) -> dict[str, Any]:
        return {"value": self.value, "adam": (self._first.item(), self._second.item(), self._steps)}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.value, (self._first[0], self._second[0], self._steps) = state["value"], state["adam"]
