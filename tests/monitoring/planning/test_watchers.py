from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from watching import line, scenarios, still, walked

from paretolab.monitoring.learning.history import History
from paretolab.monitoring.learning.network import Network
from paretolab.monitoring.learning.policy import NetworkWatcher
from paretolab.monitoring.learning.settings import Architecture
from paretolab.monitoring.methods import BASELINES
from paretolab.monitoring.planning.baselines import Sweep, TargetLoop
from paretolab.monitoring.planning.planner import LookAhead
from paretolab.monitoring.planning.prospects import prospects
from paretolab.monitoring.scoring.metrics import play
from paretolab.monitoring.world.scenarios import Scenario, Track
from paretolab.monitoring.world.simulation import World

PUBLISHED = {"view": None, "reuse_frames": False, "eigenvectors": 32, "tracking": False}
both_networks = pytest.mark.parametrize("settings", [{}, PUBLISHED], ids=["default", "published"])


def policy(settings):
    torch.manual_seed(0)
    return NetworkWatcher(Network(Architecture(**settings)), greedy=True)


def outputs(watcher, some, steps=12):
    """The first episode's logits and value along a fixed walk."""
    world = World.of(some, watcher.eigenvectors)
    watcher.begin(world.agent, np.random.default_rng(0))
    result = []
    for step in range(steps):
        decision = watcher.decide(world.agent)[1]
        result.append([*decision.logits[0, :9], decision.value[0]])
        world.step(np.full(len(some), 4 + step % 5))
    return np.array(result)


@both_networks
def test_policy_ignores_the_order_of_targets(settings):
    (one,) = scenarios(1, 4, nodes=30)
    expected = outputs(policy(settings), [one])
    shuffled = replace(one, tracks=tuple(one.tracks[k] for k in (2, 0, 3, 1)))
    np.testing.assert_allclose(outputs(policy(settings), [shuffled]), expected, atol=1e-4)
    fewer = replace(one, tracks=one.tracks[:3])
    assert abs(outputs(policy(settings), [fewer]) - expected).max() > 1e-3


@both_networks
@pytest.mark.parametrize("targets", [1, 3, 11])
def test_policy_takes_any_number_of_targets_and_ignores_padding(settings, targets):
    some = scenarios(1, targets, nodes=20)
    padded = outputs(policy(settings), [*some, *scenarios(1, 12, nodes=30, seed=1)], 7)
    assert np.isfinite(padded).all()
    np.testing.assert_allclose(outputs(policy(settings), some, 7), padded, atol=1e-4)


def hidden_target_going_to(end):
    """The agent keeps to the bottom of the square, and the target to the top."""
    (one,) = scenarios(1, 1, nodes=30)
    roadmap = type(one.roadmap).nearest(one.roadmap.points.real + 0.4j * one.roadmap.points.imag)
    hidden = Track(np.array([0.0, 2]), np.array([0.5 + 0.8j, end]))
    return [replace(one, roadmap=roadmap, tracks=(still(0.5 + 0.2j), hidden))]


@both_networks
def test_policy_cannot_see_true_positions(settings):
    left, right = (outputs(policy(settings), hidden_target_going_to(end)) for end in (1j, 1 + 1j))
    np.testing.assert_array_equal(left, right)


@pytest.mark.parametrize("name", BASELINES)
def test_baselines_cannot_see_true_positions(name):
    left, right = (
        walked(hidden_target_going_to(end), 25, BASELINES[name]().watcher(Path()))
        for end in (1j, 1 + 1j)
    )
    np.testing.assert_equal(left.agent.state(), right.agent.state())
    assert abs(left.tracks - right.tracks).max() == 1


def test_history_averages_stretches_and_masks_what_was_never_in_view():
    agent = World.of(scenarios(1, 1, nodes=20)).agent
    history, everything = History(agent, frames=2, pool=5, shape=(1,)), np.array([[0, 1, 2]])
    for decision in range(12):
        agent.decisions[0], agent.time[0] = decision, decision / 10
        view = np.array([[0, 1] if decision < 7 else [0]])
        history.remember(agent, view, np.full((*view.shape, 1), decision, np.float32))
    agent.decisions[0], agent.time[0] = 12, 1.2
    frames, ages, exists = history.recall(agent, everything)
    assert exists[0].tolist() == [[True, True], [False, True], [False, False]]
    assert frames[exists].ravel() == pytest.approx([10.5, 7, 5.5])
    assert ages[exists] * 5.979 == pytest.approx([0.15, 0.5, 0.65], abs=1e-6)
    agent.decisions[0] = 0
    assert not history.recall(agent, everything)[2].any()


def test_planner_beats_the_rules_which_beat_the_random_walk():
    some = scenarios(6, 5, budget=15.0)
    mean = {
        name: play(method().watcher(Path()), some, np.random.default_rng(0))["uncertainty"].mean()
        for name, method in BASELINES.items()
    }
    assert mean["planner"] + 0.02 < min(mean["tsp_loop"], mean["lawnmower"])
    assert max(mean["tsp_loop"], mean["lawnmower"]) + 0.02 < mean["random"]


def test_planner_looks_past_the_nearest_target_to_a_group():
    targets = still(0.2 + 0.5j), *(still(x + 0.5j) for x in (0.9, 0.95, 1))
    agent = World.of([Scenario(line(np.arange(11) / 10), 5, targets, 9.0)]).agent
    agent.time[0], agent.sensings[0] = 1, 10
    assert agent.view()[0, 1 + LookAhead().act(agent)[0]] == 6


@pytest.mark.parametrize("watcher", [Sweep(), TargetLoop(), LookAhead()], ids=type)
def test_rules_keep_returning_to_still_targets(watcher):
    (one,) = scenarios(1, 0, budget=15.0)
    targets = tuple(map(still, one.roadmap.points[1:4]))
    scores = play(watcher, [replace(one, tracks=targets)], np.random.default_rng(0))
    assert scores["visits_min"][0] >= 2


@pytest.mark.parametrize(("end", "onward"), [(44, 1), (0, -1)])
def test_planner_sets_out_along_a_long_winding_road(end, onward):
    """Five lanes, 4.8 long in all. The agent starts over 3 from the target's end."""
    lanes = (np.arange(9)[:: (-1) ** k] / 10 + 0.1 + (0.1 + 0.2 * k) * 1j for k in range(5))
    points, start = np.concatenate(list(lanes)), end - 40 * onward
    road = replace(line(points.real), points=points)
    agent = World.of([Scenario(road, start, (still(points[end]),), 9.0)]).agent
    agent.time[0], agent.sensings[0] = 0.5, 5
    assert agent.view()[0, 1 + LookAhead().act(agent)[0]] == start + onward
    assert prospects(agent, agent.view()).goal[0, 0] == end
