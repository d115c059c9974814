import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretolab.offline.logs.files import read_log
from paretolab.offline.policies.policy import UniformPolicy
from paretolab.offline.swimmer import relabelling, rollouts, rules
from paretolab.offline.swimmer.conditions import Simulator
from paretolab.offline.swimmer.policies import SteeringPolicy
from paretolab.offline.swimmer.simulator import Swimmers


def frame(centre, apex, target, phase):
    x, y = centre
    return [x - 1, y - 2, *apex, x + 1, y - 2, *target, x, y, 7, 8, 9, phase]


def swim(strokes, noise=0.0):
    """The features after each step of one swimmer that starts heading along y."""
    swimmer = Swimmers(np.array([np.pi / 2]), np.array([[0.0, 5.0]]), Simulator(noise=noise))
    rng, seen = np.random.default_rng(0), []
    for stroke in strokes:
        for action in (stroke, rules.COAST if stroke else rules.STRAIGHT):
            swimmer.step(np.array([action]), rng)
            seen.append(rules.features(swimmer.raw)[0])
    return np.array(seen)


def raw_log(policy, count, seed=0):
    rng = np.random.default_rng(seed)
    return rollouts.record(policy, Swimmers.with_fresh_targets(count, Simulator(), rng), 180, rng)


def test_features_and_reward_of_a_worked_example():
    before = frame((0, 0), (1, 0), (3.01, 4), 1)
    now = frame((0.01, 0.02), (0.01, 1.02), (3.01, 4.02), 2)
    bearing = math.atan2(3, 4)
    expected = [-1, -2, 0, 1, 1, -2, 0.01, 0, 5, bearing, math.pi / 2, 7, 8, 9, 2]
    raw = np.array([before + now])
    np.testing.assert_allclose(rules.features(raw)[0], expected, atol=1e-12)
    assert rules.without_forces(rules.features(raw))[0, -2:].tolist() == [math.pi / 2, 2]
    assert rules.outcome(raw)[0] == pytest.approx(-(bearing**2) + 100 * 0.01 * 3 / 5 - 5)


@pytest.mark.parametrize(
    ("target", "reward", "arrived"),
    [((0, 0), 0, True), ((0, 0.029), 3 - 0.029, True), ((0, -0.031), -3 - 0.031, False)],
)
def test_reward_is_clipped_and_finite_on_the_target(target, reward, arrived):
    raw = np.array([frame((0, -0.5), (0, 1), target, 0) + frame((0, 0), (0, 1), target, 1)], float)
    assert [value.item() for value in rules.outcome(raw)] == [pytest.approx(reward), arrived]


def test_the_public_log_keeps_to_the_mask_and_the_features_conventions(jellyfish):
    log = relabelling.checked(read_log(jellyfish))
    assert (log.allowed.sum(axis=1) == 4).sum() == 287
    before, after = (np.angle(obs[:, rules.APEX] @ (1, 1j)) for obs in (log.obs, log.next_obs))
    # In 8 steps the logged heading flips, and the log counts its change modulo pi.
    turn = np.angle(np.exp(2j * (after - before))) / 2
    np.testing.assert_allclose(log.next_obs[:, rules.TURN], turn, atol=0.03)
    # The first episode's target is to the right, and the expert turns right for it.
    assert log.obs[0, rules.BEARING] > 0 and log.action[0] == rules.RIGHT


def test_the_simulator_has_the_specified_figures():
    straight = swim([rules.STRAIGHT] * 100)[-4:]
    np.testing.assert_allclose(straight[:, 7], [0.008, 0.018, 0.020, 0.005], atol=1e-6)
    assert (straight[:, 4] - straight[:, 0]).mean() == pytest.approx(0.095, abs=0.003)
    assert (straight[:, 3] - straight[:, 1]).mean() == pytest.approx(0.10, abs=0.004)
    assert 0.06 < swim([rules.LEFT])[:, rules.TURN].sum() < 0.08
    assert -0.08 < swim([rules.STRAIGHT, rules.RIGHT])[:, rules.TURN].sum() < -0.06
    assert swim([rules.LEFT] * 100, noise=1)[:, rules.TURN].max() == pytest.approx(0.21)
    assert not swim([rules.COAST] * 4)[:, rules.VELOCITY].any()


def test_the_simulator_measures_like_the_public_log(jellyfish):
    def measured(log):
        obs, after = log.obs, log.next_obs
        phase = obs[:, rules.PHASE]
        stroke = np.where(phase % 2 == 0, log.action, np.roll(log.action, 1))
        straight = stroke == rules.STRAIGHT
        side = (stroke == rules.LEFT) * 1.0 - (stroke == rules.RIGHT)
        causes = np.column_stack([obs[:, rules.TURN], *(side * (phase == p) for p in range(4))])
        return {
            "width": np.hypot(*(after[:, 0:2] - after[:, 4:6])[straight].T).mean(),
            "nose": np.hypot(*after[straight][:, rules.APEX].T).mean(),
            "speed": np.hypot(*after[straight][:, rules.VELOCITY].T).mean(),
            "inertia": np.linalg.lstsq(causes, after[:, rules.TURN])[0][0],
        }

    steered = rollouts.until_arrival(raw_log(SteeringPolicy(0.1), 50))
    ours = measured(relabelling.as_features(steered, 12))
    logged = measured(read_log(jellyfish).episodes)
    print(*(f"{name}: {ours[name]:.4f}, in the log {logged[name]:.4f}" for name in ours), sep="\n")
    assert ours == pytest.approx(logged, rel=0.15)


def test_fresh_targets_lie_all_round_at_the_stated_distances():
    obs = rules.features(
        Swimmers.with_fresh_targets(4000, Simulator(), np.random.default_rng(0)).raw
    )
    ends = np.quantile(obs[:, rules.DISTANCE], [0, 0.5, 1])
    np.testing.assert_allclose(ends, [0.3, 0.55, 0.8], atol=0.01)
    assert np.histogram(obs[:, rules.BEARING], 4, (-np.pi, np.pi))[0].min() > 900


def test_a_start_state_is_rebuilt_from_its_features():
    swimmers = Swimmers.with_fresh_targets(5, Simulator(), np.random.default_rng(0))
    obs = rules.without_forces(rules.features(swimmers.raw))
    rebuilt = Swimmers.from_features(obs, swimmers.allowed(), Simulator())
    np.testing.assert_allclose(rebuilt.raw, swimmers.raw, atol=1e-12)


def test_a_forced_step_cannot_be_overridden():
    swimmer, rng = Swimmers(np.zeros(1), np.ones((1, 2)), Simulator()), np.random.default_rng(0)
    swimmer.step(np.array([rules.RIGHT]), rng)
    with pytest.raises(ValueError, match="forced"):
        swimmer.step(np.array([rules.RIGHT]), rng)


def test_a_log_records_how_often_its_policy_takes_its_actions():
    log = raw_log(SteeringPolicy(0.4), 60)
    assert set(log.behavior_prob[1::2]) == {1}
    assert set(log.behavior_prob[::2].round(9)) == {0.1, 0.7}
    assert (log.behavior_prob[::2] > 0.5).mean() == pytest.approx(0.7, abs=0.02)


def test_steering_arrives_and_chance_does_not():
    steered, random = (
        rollouts.until_arrival(raw_log(policy, 200)).terminated.sum()
        for policy in (SteeringPolicy(), UniformPolicy())
    )
    assert steered > 190 and random < 20


@pytest.fixture(scope="module")
def steered():
    return relabelling.with_masks(raw_log(SteeringPolicy(0.3), 4))


@given(st.integers(0, 1000), st.floats(0, 0.5))
def test_relabelling_moves_the_target_alone_and_stops_at_arrival(steered, seed, shift):
    copies = relabelling.relabel(steered, 3, shift, np.random.default_rng(seed))
    assert copies.groups.tolist() == list("000111222333")
    sources = steered.take(np.repeat(np.arange(4), 3), copies.lengths)
    moved = (copies.next_obs - sources.next_obs).reshape(-1, 2, rules.FRAME)
    offset = moved[:, :, rules.TARGET]
    np.testing.assert_allclose(offset, offset[copies.first][copies.episode, ::-1], atol=1e-12)
    assert np.hypot(*offset.T).max() <= shift + 1e-12
    assert not np.delete(moved, rules.TARGET, axis=2).any()
    np.testing.assert_array_equal(copies.behavior_prob, sources.behavior_prob)

    near = rules.features(copies.next_obs)[:, rules.DISTANCE] < 0.03
    np.testing.assert_array_equal(copies.terminated, near)
    assert not np.delete(near, copies.last).any()
    assert (near[copies.last] | (copies.lengths == 180)).all()
    np.testing.assert_array_equal(copies.reward, rules.outcome(copies.next_obs)[0])


def test_masks_follow_the_previous_action(steered):
    start = replace(steered.take(np.arange(1), np.array([4])), action=np.array([0, 0, 2, 3]))
    masked = relabelling.with_masks(start)
    assert masked.allowed.astype(int).tolist() == [[1] * 4, [1, 0, 0, 0], [1] * 4, [0, 0, 0, 1]]
    np.testing.assert_array_equal(masked.next_allowed, np.roll(masked.allowed, -1, axis=0))
