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


def mean_interval(
    values: ArrayLike, rng: np.random.Generator, trimmed: float = 0.0
) -> MeanInterval:
    """The mean with its percentile bootstrap interval, whatever the order of the values.

    `trimmed` is the share cut from each end, rounded down: 0.25 gives the interquartile mean.

    NaNs are left out. There is no interval (NaN) for a single value or an infinite mean.
    """
    sample = np.asarray(values, dtype=float)
    sample = np.sort(sample[~np.isnan(sample)])
    n = len(sample)
    cut = int(trimmed * n)
    kept = sample[cut : n - cut]
    if n < 2 or not np.isfinite(sample).all():
        return MeanInterval(
            sum(kept.tolist()) / len(kept) if n else math.nan, math.nan, math.nan, n
        )
    drawn = rng.choice(sample, (RESAMPLES, n))
    means = (np.sort(drawn)[:, cut:-cut] if cut else drawn).mean(axis=1)
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return MeanInterval(float(kept.mean()), float(low), float(high), n)
