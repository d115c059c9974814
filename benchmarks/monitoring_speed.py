"""The environment's steps a second beside a plain scikit-learn one, and the time for a decision.

python benchmarks/monitoring_speed.py [WEIGHTS]

All times are processor time on one thread. The peer and this project take turns, so that a busy
machine slows both alike.
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from speed_table import add_row
from threadpoolctl import threadpool_limits

from paretolab.monitoring.learning import rewards
from paretolab.monitoring.learning.features import node_features, target_features
from paretolab.monitoring.learning.network import Network
from paretolab.monitoring.learning.policy import NetworkWatcher
from paretolab.monitoring.learning.settings import Architecture
from paretolab.monitoring.methods import BASELINES, Ppo
from paretolab.monitoring.planning.baselines import RandomWalk
from paretolab.monitoring.scoring.metrics import GRID_POINTS
from paretolab.monitoring.settings import Training
from paretolab.monitoring.watcher import Watcher
from paretolab.monitoring.world.sampling import training_scenario
from paretolab.monitoring.world.scenarios import Scenario, Site
from paretolab.monitoring.world.simulation import World

REPEATS = 3


def scenarios(count: int, targets: int, rng: np.random.Generator) -> list[Scenario]:
    settings = Training(nodes=200, targets=targets, speed_ratio=0.05, budget=30)
    return [training_scenario(settings, Site(), rng) for _ in range(count)]


def plain(rng: np.random.Generator) -> float:
    """One episode that refits at each step, and predicts on the grid and at the nodes."""
    started = time.process_time()
    (scenario,) = scenarios(1, 3, rng)
    points, node, now, sensed, steps = scenario.roadmap.points, scenario.start, 0.0, 0, 0
    data = [[(track.at(0.0), 0.0, 1.0)] for track in scenario.tracks]
    while now < scenario.budget:
        following = rng.choice(np.flatnonzero(scenario.roadmap.edges[node]))
        edge = points[following] - points[node]
        while (when := 0.1 * (sensed + 1)) <= now + abs(edge):
            sensed, here = sensed + 1, points[node] + edge * (when - now) / abs(edge)
            for track, own in zip(scenario.tracks, data, strict=True):
                seen = abs(track.at(when) - here) < 0.1
                own.append((track.at(when) if seen else here, when, float(seen)))
        node, now, steps = following, now + abs(edge), steps + 1
        for track, own in zip(scenario.tracks, data, strict=True):
            recent = np.array([(p.real, p.imag, t, y) for p, t, y in own if now - t <= 5.979])
            process = GaussianProcessRegressor(Matern([0.1, 0.1, 3]), optimizer=None)
            process.fit(recent[:, :3], recent[:, 3])
            for where, when in ((points, now), (points, now + 2), (GRID_POINTS, now)):
                asked = np.stack([where.real, where.imag, np.full(len(where), when)], 1)
                std = process.predict(asked, return_std=True)[1]
            std[abs(GRID_POINTS - track.at(now)) < 0.1].mean()
    return steps / (time.process_time() - started)


def batched(rng: np.random.Generator, view: int, tracking: bool) -> float:
    """Whole episodes as training runs them: new scenarios, observations and rewards."""
    started = time.process_time()
    world, walk = World.of(scenarios(Ppo().environments, 3, rng)), RandomWalk()
    agent = world.agent
    walk.begin(agent, rng)
    while not agent.done.any():
        node_features(agent, agent.view(view), tracking)
        target_features(agent, agent.view(view), tracking)
        rewards.objective(world, walk.act(agent))
    return agent.decisions.sum() / (time.process_time() - started)


def decision_ms(watcher: Watcher, rng: np.random.Generator) -> float:
    """For a single agent with 6 targets, with the update of its belief."""
    world = World.of(scenarios(1, 6, rng), watcher.eigenvectors)
    watcher.begin(world.agent, rng)
    times = []
    while not world.agent.done[0]:
        started = time.process_time()
        world.step(watcher.act(world.agent))
        times.append(time.process_time() - started)
    return 1000 * statistics.median(times)


def main() -> None:
    rng = np.random.default_rng(0)
    network = Network.load(Path(sys.argv[1])) if sys.argv[1:] else Network(Architecture())
    watchers = {name: method().watcher(Path()) for name, method in BASELINES.items()}
    # These come first, and so compile the kernels.
    for name, watcher in (watchers | {"ppo": NetworkWatcher(network, greedy=False)}).items():
        print(f"{name}: {decision_ms(watcher, rng):.2f} ms a decision")

    versions = {
        "scikit-learn": plain,
        "the default observation": lambda rng: batched(rng, 11, tracking=True),
        "the published observation, at all nodes": lambda rng: batched(rng, 201, tracking=False),
    }
    rates = np.array([[run(rng) for run in versions.values()] for _ in range(REPEATS)])
    for name, own, ratios in zip(versions, rates.T, (rates / rates[:, :1]).T, strict=True):
        print(
            f"{name}: {np.median(own):,.0f} steps a second, {np.median(ratios):.0f} times the "
            f"peer ({ratios.min():.0f} to {ratios.max():.0f})"
        )
        if name != "scikit-learn":
            ours, theirs = (f"{np.median(r):,.0f} a second" for r in (own, rates[:, 0]))
            add_row(f"Monitoring steps, {name}", ours, "scikit-learn", theirs, ratios)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
