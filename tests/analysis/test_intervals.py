import math

import numpy as np
import pytest
from scipy.stats import bootstrap

from paretolab.analysis.intervals import mean_interval


def interval(values):
    return mean_interval(values, np.random.default_rng(0))


def test_interval_agrees_with_scipy():
    values = np.random.default_rng(1).exponential(size=20)
    expected = bootstrap([values], np.mean, method="percentile", random_state=2)
    found = interval(values)
    assert found.mean == pytest.approx(values.mean())
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval), rel=0.02)
    assert interval(values[::-1]) == found


def test_two_seeds_span_their_range():
    # A quarter of all resamples repeat each of the two values.
    found = interval([1.0, math.nan, 3.0])
    assert (found.mean, found.low, found.high, found.seeds) == (2, 1, 3, 2)


@pytest.mark.parametrize(("values", "mean"), [([4], 4), ([1, math.inf], math.inf), ([], math.nan)])
def test_no_interval_is_made_up(values, mean):
    found = interval(values)
    np.testing.assert_equal([found.mean, found.low, found.high], [mean, math.nan, math.nan])
