"""Tables and networks, their intervals, and the choice between them."""

from dataclasses import replace

import numpy as np
import pytest
from chains import Chain
from valued_plants import Machine, Pole, Tank, Valve

from paretolab.ope.diagnostics import wrap_warnings
from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimation import assess
from paretolab.ope.estimators import tabular
from paretolab.ope.estimators.exits import Exits
from paretolab.ope.estimators.least_squares import Design, LeastSquares
from paretolab.ope.estimators.representation import choose
from paretolab.ope.estimators.strides import Strides
from paretolab.ope.settings import EstimationSettings

SMALL = {"steps": 200, "hidden": [32, 32], "batch_size": 128, "learning_rate": 0.01}
TABLE = EstimationSettings(estimators=["fqe", "dr"], states="discrete", resamples=200)


def logged(plant, count, exploration=0.4):
    return plant.log(plant.policy(0, exploration), count, np.random.default_rng(0))


def solved(estimand, weight):
    """With a feature for each of the chain's cells and actions."""
    log = estimand.episodes

    def under_policy(obs):
        return (obs[:, :, None] * Chain.target).reshape(len(obs), 8)

    design = Design(
        logged=lambda rows: np.eye(8)[2 * log.obs[rows].argmax(axis=1) + log.action[rows]],
        start=lambda rows: under_policy(log.obs[rows]),
        after=lambda rows: under_policy(log.next_obs[rows]),
        penalty=np.full(8, 1e-9),
    )
    return LeastSquares(design, Strides(estimand), weight).solve(log.first, estimand.horizon)


def test_least_squares_finds_the_closed_form_as_a_weighted_sum_of_rewards(chain):
    estimand = chain.estimand(chain.log(200), chain.target)
    found = solved(estimand, np.ones(estimand.episodes.steps))
    exact = chain.value(chain.target)
    assert estimand.scale * found.start.mean() == pytest.approx(exact)
    assert found.importance @ estimand.episodes.reward == pytest.approx(exact)


def test_a_rows_influence_is_what_leaving_it_out_would_change():
    chain = Chain(slip=0.3)
    estimand = chain.estimand(chain.log(100), chain.target)
    rows = np.arange(estimand.episodes.steps)
    whole = solved(estimand, np.ones(len(rows)))
    changes = [
        whole.start.mean() - solved(estimand, 1.0 * (rows != k)).start.mean() for k in rows[:30]
    ]
    assert whole.influence[:30] == pytest.approx(changes, rel=0.05, abs=1e-6)


def test_a_table_that_keeps_few_of_its_values_gives_the_same(monkeypatch):
    plant = Machine()
    estimand = plant.estimand(logged(plant, 60), plant.policy(0.6, 0.2))
    whole = assess(estimand, TABLE, 0)
    monkeypatch.setattr(tabular, "_VALUES_KEPT", 0)
    for horizon in (20, 19):
        spaced = assess(replace(estimand, horizon=horizon), TABLE, 0)
        assert (spaced == whole) == (horizon == 20)


@pytest.mark.parametrize(
    ("plant", "count", "tables"),
    [(Machine(), 30, True), (Machine(), 300, True), (Tank(0.1), 400, False)],
)
def test_rounded_sensors_get_networks_and_a_few_states_a_table(plant, count, tables):
    log = logged(plant, count)
    states, reason = choose(log, "auto", 0)
    assert bool(states) == tables
    assert tables or "a network's error is 0." in reason
    assert choose(log, "discrete", 0).states
    assert not choose(log, "continuous", 0).states


def test_an_interval_allows_for_a_state_that_the_features_miss():
    """The reward is the last action, which no feature shows, so a table finds no gain."""
    action = np.random.default_rng(0).integers(2, size=(2000, 5))
    reward = np.column_stack([np.zeros(2000), action[:, :-1]]).ravel()
    log = Episodes(
        obs=np.zeros((10_000, 1)),
        action=action.ravel(),
        reward=reward,
        next_obs=np.zeros((10_000, 1)),
        terminated=np.zeros(10_000, bool),
        lengths=np.full(2000, 5),
        action_count=2,
        behavior_prob=np.full(10_000, 0.5),
    )
    estimand = Estimand.of(log, lambda obs, allowed: np.tile([0.2, 0.8], obs.shape), 1, 5)
    fqe = assess(estimand, TABLE, 0).estimates["fqe"]
    assert fqe.value == pytest.approx(2, abs=0.1)
    assert fqe.low < 4 * 0.8 < fqe.high + 0.05


def test_exits_are_where_the_pole_falls():
    plant = Pole()
    log = logged(plant, 300, exploration=1)
    log.next_obs[log.terminated] = plant.step(log.obs, log.action, None)[0][log.terminated]
    exits = Exits.of(log, np.arange(4))
    assert exits.limit[[2, 6]] == pytest.approx(0.21, abs=0.002)
    assert np.isinf(np.delete(exits.limit, [2, 6])).all()
    assert (exits.passed(log.next_obs) == log.terminated).all()


def test_the_model_ends_at_a_target_that_the_log_seldom_reaches():
    """A random walk towards 0 arrives in a few episodes. Walking straight takes 8 steps."""
    rng = np.random.default_rng(0)
    action = rng.integers(2, size=(150, 12))
    moves = np.column_stack([rng.uniform(7.1, 7.9, 150), 1 - 2 * action])
    place = moves.cumsum(axis=1)
    alive = np.minimum.accumulate(place, axis=1)[:, :-1] > 0
    after = place[:, 1:][alive]
    log = Episodes(
        obs=place[:, :-1][alive][:, None],
        action=action[alive],
        reward=-np.ones(alive.sum()),
        next_obs=after[:, None],
        terminated=after < 0,
        lengths=alive.sum(axis=1),
        action_count=2,
        behavior_prob=np.full(alive.sum(), 0.5),
    )
    assert 0 < log.terminated.sum() < 12
    few = SMALL | {"steps": 50}
    settings = EstimationSettings(estimators=["model"], fqe=few, model=few, resamples=20)
    estimand = Estimand.of(log, lambda obs, allowed: np.tile([0.0, 1.0], obs.shape), 1, 30)
    assert assess(estimand, settings, 0).estimates["model"].value == pytest.approx(-8, abs=0.6)


def test_the_model_warns_of_an_angle_that_wraps_round_and_of_nothing_else():
    rng = np.random.default_rng(0)
    shape = (40, 31)
    walk = rng.uniform(0, 360, (40, 1)) + rng.normal(0, 20, shape).cumsum(axis=1)
    hour = (rng.integers(24, size=(40, 1)) + np.arange(31)) % 24
    switch = (rng.random(shape) < 0.1).cumsum(axis=1) % 2 + rng.normal(0, 0.01, shape)
    states = np.stack([walk, walk % 360, hour, switch, rng.random(shape)], axis=-1)
    log = Episodes(
        obs=states[:, :-1].reshape(-1, 5),
        action=rng.integers(2, size=1200),
        reward=rng.random(1200),
        next_obs=states[:, 1:].reshape(-1, 5),
        terminated=np.zeros(1200, bool),
        lengths=np.full(40, 30),
        action_count=2,
        behavior_prob=np.full(1200, 0.5),
    )
    (warning,) = wrap_warnings(log)
    assert "follow 'obs_1' round" in warning
    few = SMALL | {"steps": 5}
    settings = EstimationSettings(estimators=["fqe", "model"], fqe=few, model=few, resamples=20)
    found = assess(Estimand.of(log, lambda obs, allowed: allowed / 2, 1, 3), settings, 0).estimates
    assert warning in found["model"].warnings and warning not in found["fqe"].warnings
    for plant in (Tank(), Tank(0.5), Pole(), Valve()):
        assert wrap_warnings(logged(plant, 75)) == []


@pytest.mark.slow
def test_continuous_actions_are_valued_by_fqe_and_model():
    plant = Valve()
    estimand = plant.estimand(logged(plant, 200), plant.policy(0.6))
    found = assess(estimand, EstimationSettings(fqe=SMALL, model=SMALL, resamples=200), 0)
    assert list(found.estimates) == ["fqe", "model"]
    assert ["left out" in warning for warning in found.warnings] == [True]
    for estimate in found.estimates.values():
        assert estimate.low < plant.value(plant.policy(0.6)) < estimate.high
        assert estimate.gain.low > 0


@pytest.mark.parametrize("states", ["discrete", "continuous"])
def test_estimates_follow_the_rewards_unit_and_zero(states):
    plant, few = Tank(0.5), SMALL | {"steps": 10}
    log = logged(plant, 40)
    settings = EstimationSettings(
        estimators=["fqe", "wdr", "model"], states=states, fqe=few, model=few, resamples=50
    )

    def bounds(unit, zero):
        changed = replace(log, reward=unit * (log.reward + zero))
        found = assess(plant.estimand(changed, plant.policy(0.2, 0.4)), settings, 0).estimates
        shift = zero * (1 - 0.99**20) / 0.01
        return np.array([(e.low, e.value, e.high) for e in found.values()]) / unit - shift

    for unit, zero in ((1e-6, 0), (1e6, 500)):
        assert bounds(unit, zero) == pytest.approx(bounds(1, 0), rel=0.01)


def test_a_fit_that_flatters_the_behaviour_policy_finds_no_gain_in_it():
    """Coarse sensors, and a rule that always does the same."""
    plant = Tank(0.5)
    for seed in range(18, 24):
        log = plant.log(plant.policy(0), 75, np.random.default_rng(seed))
        gain = assess(plant.estimand(log, plant.policy(0)), TABLE, 0).estimates["fqe"].gain
        assert gain.low <= 0 <= gain.high
