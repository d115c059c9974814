import numpy as np
import pytest
from scipy.stats import mannwhitneyu, trim_mean

from paretolab.analysis.comparison import compare
from paretolab.analysis.intervals import mean_interval


def compared(own, other, sign=1, same_seeds=True):
    own, other = (np.reshape(runs, (len(runs), -1)).astype(float) for runs in (own, other))
    return compare(own, other, sign, same_seeds, np.random.default_rng(0))


@pytest.mark.parametrize("count", [1, 3, 4, 7, 12])
def test_interquartile_mean_is_scipys(count):
    values = np.random.default_rng(count).normal(size=count)
    found = mean_interval(values, np.random.default_rng(0), 0.25)
    assert found.mean == pytest.approx(trim_mean(values, 0.25))


def test_probability_is_mann_and_whitneys_statistic():
    own, other = [1, 4, 4, 6, 9], [0, 4, 5, 5, 7, 7]
    expected = mannwhitneyu(own, other).statistic / 30
    assert compared(own, other, 1, False).probability == pytest.approx(expected)
    assert compared(own, other, -1, False).probability == pytest.approx(1 - expected)


def test_equal_methods_are_seldom_told_apart():
    rng = np.random.default_rng(1)
    verdicts = [compared(*rng.normal(size=(2, 6))).verdict for _ in range(300)]
    assert 0.88 < verdicts.count("unclear") / 300 < 0.99


def test_pairing_finds_a_lead_far_smaller_than_the_scenarios_differ():
    rng = np.random.default_rng(2)
    hardness = rng.normal(0, 10, 200)
    own, other = (hardness + lead + rng.normal(0, 0.1, (5, 200)) for lead in (0.1, 0))
    found = compared(own, other)
    assert 0.05 < found.low < 0.1 < found.high < 0.15
    assert found.probability == pytest.approx(0.760, abs=0.02)  # the normal's share below 1 / √2
    assert (found.verdict, compared(own, other, -1).verdict) == ("better", "worse")


@pytest.mark.parametrize(
    ("own", "other", "verdict"),
    [
        ([9], [1], "too few seeds"),
        ([9, 8, 9, 8], [1, 2, 1, 2], "too few seeds"),
        ([9, 8, 9, 8, 9], [1, 2, 1, 2, 1], "better"),
        ([9, 9], [1, 1], "better"),
        ([0.1] * 6, [0.1] * 6, "unclear"),
    ],
)
def test_few_seeds_give_no_verdict_unless_they_change_nothing(own, other, verdict):
    assert compared(own, other).verdict == verdict
