"""Currents, moving targets, and the swimmer as a Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from paretolab.offline.swimmer import rollouts, rules
from paretolab.offline.swimmer.conditions import DoubleGyre, Simulator
from paretolab.offline.swimmer.currents import flow
from paretolab.offline.swimmer.environment import ENVIRONMENT_ID
from paretolab.offline.swimmer.policies import SteeringPolicy
from paretolab.offline.swimmer.simulator import Swimmers

CONDITIONS = pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"current": {"kind": "uniform"}, "target": {"kind": "moving"}},
        {"current": {"kind": "double_gyre"}, "target": {"kind": "waypoints"}},
    ],
)


def coast(steps, **conditions):
    rng = np.random.default_rng(0)
    swimmers = Swimmers.with_fresh_targets(5, Simulator(noise=0, **conditions), rng)
    for _ in range(steps):
        swimmers.step(np.full(5, rules.COAST), rng)
    return swimmers


def test_a_current_is_felt_as_a_force_until_it_carries_the_swimmer():
    current = {"kind": "uniform", "speed": 0.01, "direction_rad": np.pi / 2}
    first, last = (rules.features(coast(steps, current=current).raw) for steps in (1, 200))
    np.testing.assert_allclose(first[:, 11:14], [[0, 0.001, 0]] * 5, atol=1e-12)
    np.testing.assert_allclose(last[:, [6, 7, 11, 12]], [[0, 0.01, 0, 0]] * 5, atol=1e-9)


def test_the_gyre_keeps_its_volume_and_turns_at_half_its_curl():
    gyre, h = DoubleGyre(kind="double_gyre", size=0.7), 1e-6
    at = np.random.default_rng(0).uniform(-2, 2, (50, 2))
    by_x, by_y = (
        (flow(gyre, at + shift, 30)[0] - flow(gyre, at - shift, 30)[0]) / (2 * h)
        for shift in h * np.eye(2)
    )
    np.testing.assert_allclose(by_x[:, 0] + by_y[:, 1], 0, atol=1e-9)
    np.testing.assert_allclose((by_x[:, 1] - by_y[:, 0]) / 2, flow(gyre, at, 30)[1], atol=1e-9)
    assert rules.features(coast(60, current=gyre).raw)[:, 13].all()


def test_a_moving_targets_velocity_is_taken_off_the_swimmers():
    start, later = (coast(n, target={"kind": "moving", "speed": 0.002}) for n in (0, 10))
    moved = later.target - start.target
    np.testing.assert_allclose(np.hypot(*moved.T), 0.02)
    for swimmers in (start, later):
        np.testing.assert_allclose(rules.features(swimmers.raw)[:, rules.VELOCITY], -moved / 10)
    rebuilt = Swimmers.from_features(rules.features(start.raw), start.allowed(), start.simulator)
    np.testing.assert_allclose(rebuilt.raw, start.raw, atol=1e-12)


def test_a_route_ends_at_its_last_waypoint():
    simulator, rng = Simulator(target={"kind": "waypoints", "count": 3}), np.random.default_rng(0)
    swimmers = Swimmers.with_fresh_targets(20, simulator, rng)
    log = rollouts.roll_out(SteeringPolicy(), swimmers, simulator.time_limit, rng)
    target = slice(rules.FRAME + 6, rules.FRAME + 8)
    changes = log.total((log.obs[:, target] != log.next_obs[:, target]).any(axis=1) * 1.0)
    assert changes[~log.cut].tolist() == [2] * (~log.cut).sum()
    assert log.cut.sum() <= 2


@CONDITIONS
def test_quick_returns_are_those_of_the_log(conditions):
    def run(function, *discount):
        rng = np.random.default_rng(0)
        swimmers = Swimmers.with_fresh_targets(10, Simulator(**conditions), rng)
        return function(SteeringPolicy(0.2), swimmers, 120, *discount, rng)

    np.testing.assert_allclose(run(rollouts.returns, 0.9), run(rollouts.roll_out).returns(0.9, 120))


@CONDITIONS
@pytest.mark.parametrize("features", [12, 15])
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_without_a_warning(conditions, features):
    environment = gymnasium.make(ENVIRONMENT_ID, features=features, **conditions).unwrapped
    check_env(environment)
    assert environment.reset(seed=0)[0].shape == (features,)


def test_in_gymnasium_steering_arrives_and_coasting_runs_out_of_time():
    environment = gymnasium.make(ENVIRONMENT_ID)

    def play(act):
        (obs, info), steps, ended = environment.reset(seed=0), 0, False
        while not ended:
            obs, reward, terminated, truncated, info = environment.step(
                act(obs, info["action_mask"])
            )
            assert obs in environment.observation_space
            assert reward == rules.outcome(info["raw_state"][None])[0]
            steps, ended = steps + 1, terminated or truncated
        return terminated, truncated, steps

    assert play(SteeringPolicy().act)[:2] == (True, False)
    assert play(lambda obs, mask: rules.COAST) == (False, True, 180)
    environment.reset(seed=0)
    assert [environment.step(rules.RIGHT)[4]["action"] for _ in range(2)] == [
        rules.RIGHT,
        rules.COAST,
    ]
