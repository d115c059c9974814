"""Schedules of a learning rate, and of exploration."""

import math
from typing import Literal

Schedule = Literal["linear", "constant", "exponential", "cyclic"]

_WARM_UP_STEPS = 20
_FALLING_SHARE = 0.7


def rate_share(
    schedule: Schedule, step: int, steps: int, lowest: float = 0.01, cycles: int = 3
) -> float:
    """The share of the highest rate at `step` of `steps`, counted from 0.

    `linear` warms up, holds, and falls to `lowest`. `exponential` falls to it from the start.
    `cyclic` rises from it and returns `cycles` times, half as far each time (triangular2).
    """
    done = step / steps
    if schedule == "constant":
        return 1.0
    if schedule == "exponential":
        return float(lowest**done)
    if schedule == "cyclic":
        cycle, phase = divmod(done * cycles, 1)
        height = (1 - abs(2 * phase - 1)) / 2**cycle
    else:
        height = min(1, (step + 1) / _WARM_UP_STEPS, (1 - done) / _FALLING_SHARE)
    return float(lowest + (1 - lowest) * height)


def annealed(rate: float, step: int, last_step: int | None) -> float:
    """The rate at `step`, counted from 1. It falls to 0 over the second half of the steps."""
    return rate * min(1, 2 * (1 - (step - 1) / last_step)) if last_step else rate


def decayed(first: float, last: float, time_constant: float, step: int) -> float:
    return last + (first - last) * math.exp(-step / time_constant)
