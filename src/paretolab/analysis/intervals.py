"""Statistics over seeds."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 10_000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class MeanInterval:
    mean: float
    low: float
    high: float
    seeds: int


def mean_interval(values: ArrayLike, rng: np.random.Generator) -> MeanInterval:
    """The mean with its percentile bootstrap interval, whatever the order of the values.

    NaNs are left out. There is no interval (NaN) for a single value or an infinite mean.
    """
    sample = np.asarray(values, dtype=float)
    sample = np.sort(sample[~np.isnan(sample)])
    n = len(sample)
    if n < 2 or not np.isfinite(sample).all():
        return MeanInterval(sum(sample.tolist()) / n if n else math.nan, math.nan, math.nan, n)
    means = rng.choice(sample, (RESAMPLES, n)).mean(axis=1)
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return MeanInterval(float(sample.mean()), float(low), float(high), n)
