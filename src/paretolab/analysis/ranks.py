"""How well one set of values orders things as another does."""

import math

import numpy as np


def rank_correlation(predicted: np.ndarray, true: np.ndarray) -> float:
    """Spearman's. It is NaN where either side is constant."""
    from scipy.stats import spearmanr

    if len(true) < 2 or not np.ptp(predicted) or not np.ptp(true):
        return math.nan
    return float(spearmanr(predicted, true).statistic)
