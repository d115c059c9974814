"""The running mean and standard deviation of a stream of numbers."""

import math
from dataclasses import dataclass


@dataclass
class Moments:
    """Welford's update."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        change = value - self.mean
        self.mean += change / self.count
        self.squares += change * (value - self.mean)

    @property
    def std(self) -> float:
        """1 while the numbers are all equal, so that it can always be divided by."""
        return math.sqrt(self.squares / self.count) if self.squares > 0 else 1.0
