"""A study's scenarios. Those for testing and for training come from separate random streams."""

from collections.abc import Iterator

import numpy as np

from paretolab.monitoring.constants import NEIGHBOURS
from paretolab.monitoring.settings import Case, MonitoringProblem, Training
from paretolab.monitoring.world.knowledge import Capacity
from paretolab.monitoring.world.scenarios import Scenario, Site, Track, random_track
from paretolab.study.context import named_rng

DEFAULT_BUDGET = 30.0


def scored_scenarios(
    problem: MonitoringProblem, site: Site, split: str = "test"
) -> Iterator[tuple[Case, list[Scenario]]]:
    """A scenario has one roadmap in all cases, and each of its targets keeps one path."""
    numbers, seed = range(problem.scenarios), problem.scenario_seed
    maps = [site.draw_roadmap(named_rng(split, seed, k), problem.nodes) for k in numbers]
    last_time = max((float(track.times[-1]) for track in site.tracks), default=DEFAULT_BUDGET)
    budget = problem.budget or last_time

    def tracks(case: Case, k: int) -> tuple[Track, ...]:
        streams = (named_rng(split, seed, k, target) for target in range(case.targets))
        return site.tracks or tuple(random_track(rng, 1 / case.slowness) for rng in streams)

    for case in problem.cases():
        yield case, [Scenario(*maps[k], tracks(case, k), budget) for k in numbers]


def training_scenario(
    training: Training, site: Site, rng: np.random.Generator, speed_share: float = 1.0
) -> Scenario:
    """`speed_share` slows the targets, for a curriculum."""
    nodes = int(rng.integers(*training.nodes, endpoint=True))
    roadmap, start = site.draw_roadmap(rng, nodes)
    while roadmap.degrees.max() > training_capacity(training, site).degree:
        roadmap, start = site.draw_roadmap(rng, nodes)
    speed = rng.uniform(*training.speed_ratio) * speed_share
    targets = range(rng.integers(*training.targets, endpoint=True))
    tracks = tuple(random_track(rng, speed) for _ in targets)
    return Scenario(roadmap, start, tracks, training.budget)


def training_capacity(training: Training, site: Site) -> Capacity:
    given = site.roadmap
    return Capacity(
        nodes=len(given.points) if given else training.nodes[1] + 1,
        degree=int(given.degrees.max()) if given else NEIGHBOURS + 1,
        targets=training.targets[1],
        budget=training.budget,
    )
