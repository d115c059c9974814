from dataclasses import replace

import numpy as np
import pytest
from chains import Chain
from hypothesis import given
from hypothesis import strategies as st
from project import CHECKOUT

from paretolab import evaluate_policy, read_log
from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimation import assess
from paretolab.ope.estimators.importance import Weights
from paretolab.ope.settings import EstimationSettings

SAMPLING = EstimationSettings(estimators=["is", "wis", "pdis", "wpdis"], resamples=20)


def padded(log, values, fill):
    table = np.full((log.count, log.lengths.max()), fill)
    table[log.episode, log.time] = values
    return table


def test_with_the_behaviour_policy_as_target_each_is_the_mean_return(chain):
    log = chain.log(50)
    found = assess(chain.estimand(log, chain.behaviour), SAMPLING, 0)
    for estimate in found.estimates.values():
        assert estimate.value == pytest.approx(log.returns(0.9, 6).mean())
        assert (estimate.gain.low, estimate.gain.high) == pytest.approx((0, 0))
    assert found.effective_sample_size == pytest.approx(50)


@pytest.mark.parametrize("never_stays", [False, True])
def test_finished_episodes_keep_their_weight_as_in_the_padded_formulas(chain, never_stays):
    log, policy = chain.log(60), chain.target.copy()
    if never_stays:
        policy[1] = 0, 1
    ratio = policy[log.obs.argmax(1), log.action] / log.behavior_prob
    reward = padded(log, 0.9**log.time * log.reward, 0.0)
    counts = np.arange(60.0)[:, None] % 3
    weight = counts * padded(log, ratio, 1.0).cumprod(1)
    weights = Weights(log, ratio, 0.9, 6)
    assert len(set(log.lengths)) > 1
    for estimator, expected in {
        weights.whole: weight[:, -1] @ reward.sum(1) / counts.sum(),
        weights.whole_normalised: weight[:, -1] @ reward.sum(1) / weight[:, -1].sum(),
        weights.per_decision: (weight * reward).sum() / counts.sum(),
        weights.per_decision_normalised: (weight * reward / weight.sum(0)).sum(),
    }.items():
        assert estimator(log.reward)(counts) == pytest.approx([expected])


def test_the_trimmed_estimate_is_the_published_recipe(chain):
    log = chain.log(101)
    ratio = chain.target[log.obs.argmax(1), log.action] / 0.5
    sums = (padded(log, ratio, 1.0).cumprod(1) * padded(log, 0.9**log.time * log.reward, 0.0)).sum(
        1
    )
    low, high = np.percentile(sums, [25, 75])
    inside = sums[(sums >= low - 1.5 * (high - low)) & (sums <= high + 1.5 * (high - low))]
    settings = EstimationSettings(estimators=["pdis_trimmed"], resamples=20)
    found = assess(chain.estimand(log, chain.target), settings, 0).estimates["pdis_trimmed"]
    assert len(inside) < 101
    assert found.value == pytest.approx(inside.mean())


def trimmed(log, policy):
    settings = EstimationSettings(estimators=["pdis_trimmed"], resamples=20)
    return assess(Estimand.of(log, policy, 1.0, 3), settings, 0).estimates["pdis_trimmed"].value


def test_the_trimmed_estimate_takes_the_unmasked_probability_of_a_forced_step():
    allowed = np.array([[1, 1, 1, 1], [0, 0, 0, 1], [1, 1, 0, 0]], bool)
    log = Episodes(
        obs=np.zeros((3, 1)),
        action=np.array([1, 3, 0]),
        reward=np.array([1.0, 10.0, 100.0]),
        next_obs=np.zeros((3, 1)),
        terminated=np.arange(3) == 2,
        lengths=np.array([3]),
        action_count=4,
        allowed=allowed,
        behavior_prob=np.array([0.25, 1, 0.5]),
    )

    def policy(obs, allowed):
        odds = allowed * [0.1, 0.2, 0.3, 0.4]
        return odds / odds.sum(1, keepdims=True)

    assert trimmed(log, policy) == pytest.approx(0.8 * (1 + 1.6 * (10 + 0.4 * 100)))
    known = replace(log, target_prob=policy(None, allowed))
    assert trimmed(known, None) == pytest.approx(0.8 * (1 + 10 + 2 / 3 * 100))


def test_the_trimmed_estimate_of_the_logs_own_policy_is_near_its_return():
    found = evaluate_policy(CHECKOUT / "data/tank_log.csv", "uniform", estimators=["pdis_trimmed"])
    assert found.estimates["pdis_trimmed"].value == pytest.approx(found.logger_return, rel=0.05)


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
        target_prob=np.full((steps, 2), 0.5),
    )
    found = assess(Estimand.of(log, None, 1.0, steps), SAMPLING, 0).estimates
    assert (found["wis"].value, found["wpdis"].value) == pytest.approx((4000, 4000))
    assert np.isfinite([(e.value, e.low, e.high) for e in found.values()]).all()


def test_copies_of_an_episode_do_not_narrow_the_interval(chain):
    log = chain.log(40)
    copied = replace(log, groups=log.group_names()).take(np.repeat(np.arange(40), 5))
    once, five_times = (
        assess(chain.estimand(e, chain.target), SAMPLING, 0).estimates["wpdis"]
        for e in (log, copied)
    )
    assert (five_times.low, five_times.high) == pytest.approx((once.low, once.high))


@given(seed=st.integers(0, 10_000), count=st.integers(1, 12), horizon=st.integers(1, 8))
def test_wis_lies_among_the_logged_returns_and_inside_its_interval(seed, count, horizon):
    chain = Chain(slip=0.3)
    estimand = chain.estimand(chain.log(count, seed), chain.target, horizon)
    wis = assess(estimand, SAMPLING, seed).estimates["wis"]
    assert estimand.logged_returns.min() - 1e-9 <= wis.value <= estimand.logged_returns.max() + 1e-9
    assert wis.low <= wis.value <= wis.high


def test_the_trimmed_estimate_of_the_uniform_swimmer_lies_among_the_logged_returns(public_data):
    log = read_log(public_data / "jellyfish/expert_pretrain.txt").episodes
    found = evaluate_policy(
        public_data / "jellyfish/expert_pretrain.txt",
        "uniform",
        estimators=["pdis_trimmed"],
        kind="swimmer",
    )
    returns = log.returns(0.99, found.horizon)
    assert found.horizon > 30
    assert returns.min() <= found.estimates["pdis_trimmed"].value <= returns.max()
