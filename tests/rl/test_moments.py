import numpy as np
import pytest

from paretolab.rl.moments import Moments


def test_running_moments_equal_numpys():
    values, moments = np.random.default_rng(0).normal(1e6, 2, 50), Moments()
    moments.add(values[0])
    assert moments.std == 1
    for value in values[1:]:
        moments.add(value)
    assert (moments.mean, moments.std) == pytest.approx((values.mean(), values.std()))
