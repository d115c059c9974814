"""SAC's temperature, learned so that the policy's entropy meets a target."""

import math
from collections.abc import Mapping
from typing import Any

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


class Temperature:
    """Adam on its logarithm. A target near the largest entropy cannot be met at any temperature,
    so it is held within `bounds`."""

    def __init__(self, value: float, learning_rate: float, bounds: tuple[float, float]) -> None:
        self.value = value
        self._learning_rate, self._bounds = learning_rate, bounds
        self._first, self._second, self._steps = 0.0, 0.0, 0

    def learn(self, entropy: float, target: float) -> None:
        excess = entropy - target
        self._steps += 1
        self._first += (1 - _BETAS[0]) * (excess - self._first)
        self._second += (1 - _BETAS[1]) * (excess**2 - self._second)
        mean = self._first / (1 - _BETAS[0] ** self._steps)
        root = math.sqrt(self._second / (1 - _BETAS[1] ** self._steps))
        value = self.value * math.exp(-self._learning_rate * mean / (root + _EPSILON))
        self.value = min(max(value, self._bounds[0]), self._bounds[1])

    def state(self) -> dict[str, Any]:
        return {"value": self.value, "adam": (self._first, self._second, self._steps)}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.value, (self._first, self._second, self._steps) = state["value"], state["adam"]
