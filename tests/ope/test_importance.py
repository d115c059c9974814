from dataclasses import replace

import numpy as np
import pytest

from paretolab.ope.episodes import Episodes
from paretolab.ope.importance import ImportanceSampling
from paretolab.ope.intervals import bootstrap


def sampling(chain, log, policy, horizon=6):
    return ImportanceSampling(log, log.obs @ policy, chain.discount, horizon)


@pytest.mark.parametrize("horizon", [1, 3, 6])
def test_both_estimators_approach_the_exact_value(chain, horizon):
    log = chain.log(40_000)
    estimators, ones = sampling(chain, log, chain.target, horizon), np.ones(log.count)
    exact = chain.value(chain.target, horizon)
    assert estimators.pdis(ones) == pytest.approx(exact, abs=0.04)
    assert estimators.wpdis(ones) == pytest.approx(exact, abs=0.04)


def test_with_the_logger_as_target_both_are_the_mean_return(chain):
    log = chain.log(50)
    estimators, mean = sampling(chain, log, chain.logger), log.returns(0.9, 6).mean()
    assert estimators.pdis(np.ones(50)) == pytest.approx(mean)
    assert estimators.wpdis(np.ones(50)) == pytest.approx(mean)
    assert estimators.effective_size == pytest.approx(50)


@pytest.mark.parametrize("never_stays", [False, True])
def test_finished_episodes_keep_their_weight_as_in_the_padded_formula(chain, never_stays):
    log, policy = chain.log(60), chain.target.copy()
    if never_stays:
        policy[1] = 0, 1
    ratio, reward = np.ones((60, 6)), np.zeros((60, 6))
    ratio[log.episode, log.time] = policy[log.obs.argmax(1), log.action] / log.behavior_prob
    reward[log.episode, log.time] = 0.9**log.time * log.reward
    counts = np.arange(60.0) % 3
    weight = counts[:, None] * ratio.cumprod(1)
    estimators = sampling(chain, log, policy)
    assert len(set(log.lengths)) > 1
    assert estimators.pdis(counts) == pytest.approx((weight * reward).sum() / counts.sum())
    assert estimators.wpdis(counts) == pytest.approx((weight * reward / weight.sum(0)).sum())


@pytest.mark.parametrize("logged", [1e-3, 1.0])
def test_weights_beyond_the_range_of_floats_still_normalise(logged):
    steps = 4000
    log = Episodes(
        obs=np.zeros((steps, 1)),
        action=np.zeros(steps, int),
        reward=np.repeat([1.0, 3.0], steps // 2),
        next_obs=np.zeros((steps, 1)),
        terminated=np.zeros(steps, bool),
        lengths=np.array([steps // 2] * 2),
        action_count=2,
        behavior_prob=np.full(steps, logged),
    )
    estimators = ImportanceSampling(log, np.full((steps, 2), 0.5), 1.0, steps)
    assert estimators.wpdis(np.ones(2)) == pytest.approx(4000)
    assert np.isfinite(estimators.pdis(np.ones(2)))


def test_the_interval_covers_the_truth_about_19_times_in_20(chain):
    exact, rng, covered = chain.value(chain.target), np.random.default_rng(0), 0
    for seed in range(100):
        log = chain.log(200, seed)
        _, low, high = bootstrap(sampling(chain, log, chain.target).pdis, log.group, 200, rng)
        covered += low <= exact <= high
    assert 88 <= covered <= 99


def test_copies_of_an_episode_do_not_narrow_the_interval(chain):
    log = chain.log(40)
    copied = replace(log, groups=log.group_names()).take(np.repeat(np.arange(40), 5))
    once, five_times = (
        bootstrap(sampling(chain, e, chain.target).wpdis, e.group, 100, np.random.default_rng(0))
        for e in (log, copied)
    )
    assert five_times == pytest.approx(once)
