"""Whether one method beats another, from their runs."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, stdtrit

from paretolab.analysis.intervals import CONFIDENCE

ENOUGH_SEEDS = 5
RESAMPLES = 2000

Verdict = Literal["better", "worse", "unclear", "too few seeds"]


@dataclass(frozen=True)
class Comparison:
    difference: float
    """The first method's mean less the other's."""
    low: float
    high: float
    probability: float
    """That a run of the first beats a run of the other, on one scenario. A tie counts half."""
    probability_low: float
    probability_high: float
    verdict: Verdict


def compare(
    own: np.ndarray, other: np.ndarray, sign: float, same_seeds: bool, rng: np.random.Generator
) -> Comparison:
    """Both are finite and (seeds, scenarios). `sign` is 1 where higher is better, and else -1.

    The bootstrap draws the same scenarios for both, and with `same_seeds` the same seeds.
    """
    scenarios, fewest = own.shape[1], min(len(own), len(other))
    on_scenarios, on_own = _weights(scenarios, rng), _weights(len(own), rng)
    on_other = on_own if same_seeds else _weights(len(other), rng)
    differences = ((on_scenarios @ own.T) * on_own).sum(1) - (
        (on_scenarios @ other.T) * on_other
    ).sum(1)
    wins = np.zeros(RESAMPLES + 1)
    for run, weight in zip(own, on_own.T, strict=True):
        won = (1 + np.sign(sign * (run - other))) / 2
        wins += weight * ((on_scenarios @ won.T) * on_other).sum(1)

    low = high = probability_low = probability_high = math.nan
    if fewest > 1 or scenarios > 1:
        tail = _tail(max(fewest, ENOUGH_SEEDS))
        low, high = np.quantile(differences[1:], [tail, 1 - tail]).tolist()
        probability_low, probability_high = np.quantile(wins[1:], [tail, 1 - tail]).tolist()
    seeds_matter = fewest < 2 or (own != own[0]).any() or (other != other[0]).any()
    rounding = 1e-12 * max(np.abs(own).max(), np.abs(other).max())
    verdict: Verdict = "unclear"
    if fewest < ENOUGH_SEEDS and seeds_matter:
        verdict = "too few seeds"
    elif low > rounding or high < -rounding:
        verdict = "better" if sign * low > 0 else "worse"
    shares = np.round([wins[0], probability_low, probability_high], 12).tolist()
    return Comparison(
        float(own.mean() - other.mean()), low, high, shares[0], shares[1], shares[2], verdict
    )


def _weights(count: int, rng: np.random.Generator) -> np.ndarray:
    """(1 + RESAMPLES, count): the sample itself, and then how often each resample draws each."""
    drawn = rng.integers(count, size=(RESAMPLES, count)) + count * np.arange(RESAMPLES)[:, None]
    times = np.bincount(drawn.ravel(), minlength=RESAMPLES * count).reshape(RESAMPLES, count)
    return np.vstack([np.ones(count), times]) / count


def _tail(seeds: int) -> float:
    """A plain percentile interval is too narrow for a few seeds. This widens it to Student's."""
    quantile = stdtrit(seeds - 1, (1 - CONFIDENCE) / 2)
    return float(ndtr(quantile * math.sqrt(seeds / (seeds - 1))))
