"""Scoring an estimator against true values."""

import math
from collections.abc import Sequence

import numpy as np

from paretolab.analysis.ranks import rank_correlation
from paretolab.ope.assessment import Bounded
from paretolab.ope.episodes import Floats

SCORES = ("mean_error", "mean_absolute_error", "spearman", "regret_at_1", "regret_at_3", "coverage")


def score(estimates: Sequence[Bounded], true_values: Sequence[float]) -> dict[str, float]:
    """Over several policies. A score that so few or such equal policies cannot give is NaN."""
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
    truth = np.array(true_values)
    found = (
        (value - truth).mean(),
        abs(value - truth).mean(),
        rank_correlation(value, truth),
        regret(value, truth, 1),
        regret(value, truth, 3),
        ((low <= truth) & (truth <= high)).mean(),
    )
    return dict(zip(SCORES, map(float, found), strict=True))


def regret(value: Floats, truth: Floats, top: int) -> float:
    """How far the best of the `top` highest estimates falls short of the best policy, as a share
    of the true range. A tie counts against the estimator."""
    picked = truth[np.lexsort((truth, -value))[:top]]
    return float((truth.max() - picked.max()) / np.ptp(truth)) if np.ptp(truth) else math.nan
