"""All that is fixed before an episode: the roadmap, the start and the targets' tracks."""

from dataclasses import dataclass

import numpy as np

from paretolab.monitoring.constants import WAYPOINTS
from paretolab.monitoring.world.roadmap import Roadmap
from paretolab.monitoring.world.tours import short_path


@dataclass(frozen=True, eq=False)
class Track:
    """A target moves straight from each point to the next."""

    times: np.ndarray
    points: np.ndarray
    turns_back: bool = False
    """Whether it retraces its path at either end. Otherwise it waits there."""

    def at(self, time: np.ndarray) -> np.ndarray:
        if self.turns_back:
            end = self.times[-1]
            time = end - np.abs(time % (2 * end) - end)
        return np.asarray(np.interp(time, self.times, self.points))


@dataclass(frozen=True, eq=False)
class Scenario:
    roadmap: Roadmap
    start: int
    tracks: tuple[Track, ...]
    budget: float


@dataclass(frozen=True, eq=False)
class Site:
    """What a user has fixed. The rest of a scenario is drawn at random."""

    roadmap: Roadmap | None = None
    start: int | None = None
    tracks: tuple[Track, ...] = ()
    notes: tuple[str, ...] = ()
    """What was assumed or left out in reading the tables."""

    def draw_roadmap(self, rng: np.random.Generator, nodes: int) -> tuple[Roadmap, int]:
        """With its start."""
        if self.roadmap is None:
            return Roadmap.nearest(random_points(rng, nodes + 1)), 0
        start = int(rng.integers(len(self.roadmap.points))) if self.start is None else self.start
        return self.roadmap, start


def random_points(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.random((count, 2)).view(complex)[:, 0]


def random_track(rng: np.random.Generator, speed: float) -> Track:
    """The path depends on `rng` alone, so the same one can be followed at several speeds."""
    points = random_points(rng, WAYPOINTS)
    if not speed:
        return Track(np.zeros(1), points[:1])
    points = points[short_path(points)]
    travelled = np.cumsum(np.abs(np.diff(points, prepend=points[0])))
    return Track(travelled / speed, points, turns_back=True)
