"""95% intervals: Student's for a few seeds, the bootstrap's for many scenarios, and Wilson's."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

RESAMPLES = 10_000
CONFIDENCE = 0.95
QUARTER = 0.25
"""What the interquartile mean trims from each end."""
_FEW = 10
"""Fewer values cannot tell an outlier from a second mode, so trimming narrows no interval."""


@dataclass(frozen=True)
class MeanInterval:
    mean: float
    low: float
    high: float
    seeds: int


def student_quantile(freedom: float, error: float = 1 - CONFIDENCE) -> float:
    """The standard errors on each side of an interval that misses with the chance `error`."""
    return -float(stdtrit(freedom, error / 2))


def student_interval(
    values: ArrayLike, trimmed: float = 0.0, inflation: float = 1.0
) -> MeanInterval:
    """The mean of the finite values, with Student's interval. One value gives none (NaN).

    `trimmed` is the share cut from each end, rounded down. The standard error is then Yuen's, from
    the winsorised values. `inflation` multiplies the variance of values that are not independent.
    """
    sample = np.asarray(values, dtype=float)
    sample = np.sort(sample[np.isfinite(sample)])
    n = len(sample)
    if n < 2:
        return MeanInterval(float(sample[0]) if n else math.nan, math.nan, math.nan, n)
    cut = int(trimmed * n)
    kept = sample[cut : n - cut]
    # Measured from the lowest, equal values have no spread at all, whatever the rounding.
    winsorised = np.clip(sample, kept[0], kept[-1]) - kept[0]
    squared_error = inflation * n * winsorised.var() / (len(kept) * (len(kept) - 1))
    mean, margin = float(kept.mean()), student_quantile(len(kept) - 1) * math.sqrt(squared_error)
    if cut and n < _FEW:
        margin = max(
            margin,
            student_quantile(n - 1) * math.sqrt(inflation * (sample - kept[0]).var() / (n - 1)),
        )
    return MeanInterval(mean, mean - margin, mean + margin, n)


def wilson_interval(share: float, trials: float, quantile: float) -> tuple[float, float]:
    """For a share of `trials`. It stays within 0 and 1, and is wide even at either."""
    pull = quantile**2 / trials
    middle = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, round(middle - margin, 12)), min(1.0, round(middle + margin, 12))


def mean_interval(values: ArrayLike, rng: np.random.Generator) -> MeanInterval:
    """The mean with its percentile bootstrap interval, whatever the order of the values.

    It is too narrow for a handful of values. NaNs are left out. There is no interval (NaN) for a
    single value or an infinite mean.
    """
    sample = np.asarray(values, dtype=float)
    sample = np.sort(sample[~np.isnan(sample)])
    n = len(sample)
    if n < 2 or not np.isfinite(sample).all():
        return MeanInterval(sum(sample.tolist()) / n if n else math.nan, math.nan, math.nan, n)
    means = rng.choice(sample, (RESAMPLES, n)).mean(axis=1)
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return MeanInterval(float(sample.mean()), float(low), float(high), n)
