"""Watchers that follow a fixed rule."""

from abc import abstractmethod
from collections import deque

import numpy as np

from paretolab.monitoring.constants import RADIUS
from paretolab.monitoring.watcher import Watcher
from paretolab.monitoring.world.knowledge import Knowledge
from paretolab.monitoring.world.tours import short_path


class RandomWalk(Watcher):
    def act(self, agent: Knowledge) -> np.ndarray:
        return np.asarray(self.rng.integers(agent.allowed.sum(1)))


class _Rounds(Watcher):
    """Takes shortest paths to the nodes nearest to a list of places, then asks for a new list."""

    def begin(self, agent: Knowledge, rng: np.random.Generator) -> None:
        self._goals: list[deque[int]] = [deque() for _ in agent.rows]

    @abstractmethod
    def places(self, agent: Knowledge, row: int) -> np.ndarray: ...

    def act(self, agent: Knowledge) -> np.ndarray:
        neighbours = agent.view()[:, 1:]
        queues = [self._goals[episode] for episode in agent.episodes]
        for row, goals in enumerate(queues):
            while goals and goals[0] == agent.node[row]:
                goals.popleft()
            if not goals:
                points = agent.points[row, : agent.nodes[row]]
                nodes = np.abs(self.places(agent, row)[:, None] - points).argmin(1)
                away = np.flatnonzero(nodes != agent.node[row])
                # The agent cannot wait, so with nowhere else to go it steps aside.
                goals.extend(nodes[away[0] :] if len(away) else neighbours[row, :1])
        rows, goal = agent.rows[:, None], np.array([[goals[0]] for goals in queues])
        lengths = np.abs(agent.points[rows, neighbours] - agent.position[:, None])
        total = lengths + agent.distances[rows, neighbours, goal]
        return np.asarray(np.where(agent.allowed, total, np.inf).argmin(1))


class Sweep(_Rounds):
    """Mows the square in lanes two sensing radii apart, starting from the nearest corner."""

    def places(self, agent: Knowledge, row: int) -> np.ndarray:
        marks = np.arange(RADIUS, 1, 2 * RADIUS)
        lanes = marks + 1j * marks[:, None]
        lanes[1::2] = lanes[1::2, ::-1]
        ways = [lanes.ravel(), 1 - lanes.ravel().conj()]
        ways += [way[::-1] for way in ways]
        return np.asarray(min(ways, key=lambda way: abs(way[0] - agent.position[row])))


class TargetLoop(_Rounds):
    """Each lap is a short closed tour of the places where the targets were last seen."""

    def places(self, agent: Knowledge, row: int) -> np.ndarray:
        known = agent.particle_filter.seen_at[row, : agent.belief.targets[row]]
        known = np.roll(known, -np.abs(known - agent.position[row]).argmin())
        lap = known[short_path(known, closed=True)]
        # Always anticlockwise, since a lap that turned back would revisit the freshest targets.
        if (lap.conj() * np.roll(lap, -1)).imag.sum() < 0:
            lap = np.roll(lap[::-1], 1)
        return np.append(lap, lap[0])
