"""95% intervals, by resampling the groups of episodes that are independent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paretolab.ope.episodes import Floats, Ints

Statistic = Callable[[Floats], float]
"""An estimate from the number of times that each episode counts."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def bootstrap(
    statistic: Statistic, group: Ints, resamples: int, rng: np.random.Generator
) -> Interval:
    """The percentile interval. `group` numbers each episode's group from 0."""
    groups = int(group.max()) + 1
    counts = (
        np.bincount(rng.integers(groups, size=groups), minlength=groups) for _ in range(resamples)
    )
    low, high = np.quantile([statistic(c[group].astype(float)) for c in counts], (0.025, 0.975))
    value = statistic(np.ones(len(group)))
    return Interval(value, min(float(low), value), max(float(high), value))
