"""What a fitted estimator finds, and the direct and doubly robust estimates made from it."""

from dataclasses import dataclass

import numpy as np

from paretolab.ope.episodes import Floats
from paretolab.ope.estimators.importance import Weights
from paretolab.ope.estimators.intervals import Statistic, mean_of


@dataclass(frozen=True, kw_only=True)
class FittedValues:
    """What a fitted estimator found. Each episode is valued by a fit that did not see it."""

    start: Floats
    """(episodes,) The value of each start state."""
    residual: Floats | None = None
    """(steps,) Reward, plus the discounted next value, minus the logged action's value."""
    influence: Floats | None = None
    """(episodes,) How far counting an episode once more would move the fit's estimate."""
    margin: float = 0.0
    """Half a 95% interval for the fit's own error, where `influence` cannot be had."""
    warnings: tuple[str, ...] = ()


def doubly_robust(weights: Weights, fit: FittedValues, normalised: bool) -> Statistic:
    """The fitted start value, corrected by importance sampling of the fit's residuals."""
    assert fit.residual is not None
    start = mean_of(fit.start)
    sampled = weights.per_decision_normalised if normalised else weights.per_decision
    correction = sampled(fit.residual)
    return lambda counts: start(counts) + correction(counts)


def direct(fit: FittedValues) -> Statistic:
    """The mean of the fitted start values."""
    start = mean_of(fit.start)
    influence: Floats = np.zeros_like(fit.start) if fit.influence is None else fit.influence
    return lambda counts: start(counts) + influence @ (counts - 1)
