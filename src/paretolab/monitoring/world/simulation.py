"""A batch of episodes: the truth, and what the agent senses of it."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from paretolab.monitoring.arrays import ArrayState
from paretolab.monitoring.constants import RADIUS, SENSING_INTERVAL
from paretolab.monitoring.world.knowledge import Capacity, Knowledge
from paretolab.monitoring.world.scenarios import Scenario

Sensed = Callable[[np.ndarray, np.ndarray], None]
"""Called after each sensing, with the episodes that sensed and which targets each of them saw."""

_LONGEST_EDGE = 2**0.5


class World(ArrayState):
    def __init__(self, episodes: int, capacity: Capacity, eigenvectors: int = 0) -> None:
        self.agent = Knowledge(episodes, capacity, eigenvectors)
        instants = int((capacity.budget + _LONGEST_EDGE) / SENSING_INTERVAL) + 3
        self.tracks = np.zeros((episodes, instants, capacity.targets), complex)
        """Each target's true position at each sensing instant."""
        self.last_uncertainty = np.zeros((episodes, capacity.targets))
        """What `uncertainty` last gave."""

    @classmethod
    def of(cls, scenarios: Sequence[Scenario], eigenvectors: int = 0) -> Self:
        capacity = Capacity(
            nodes=max(len(s.roadmap.points) for s in scenarios),
            degree=max(int(s.roadmap.degrees.max()) for s in scenarios),
            targets=max(len(s.tracks) for s in scenarios),
            budget=max(s.budget for s in scenarios),
        )
        world = cls(len(scenarios), capacity, eigenvectors)
        for row, scenario in enumerate(scenarios):
            world.start(row, scenario)
        return world

    def start(self, row: int, scenario: Scenario) -> None:
        times = np.arange(self.tracks.shape[1]) * SENSING_INTERVAL
        positions = np.stack([track.at(times) for track in scenario.tracks], 1)
        self.tracks[row, :, : len(scenario.tracks)] = positions
        self.agent.start(row, scenario.roadmap, scenario.start, scenario.budget, positions[0])

    def step(self, actions: np.ndarray, sensed: Sensed | None = None) -> None:
        """Cross one edge in each episode that has not ended."""
        agent = self.agent
        rows = np.flatnonzero(~agent.done)
        node, action = agent.node[rows], actions[rows]
        if ((action < 0) | (action >= agent.degrees[rows, node])).any():
            raise ValueError("an action must be the number of one of the current node's edges")
        following = agent.surroundings[rows, node, action + 1]
        origin, departure = agent.points[rows, node], agent.time[rows]
        edge = agent.points[rows, following] - origin
        length = np.abs(edge)
        arrival = departure + length

        while (due := (agent.sensings[rows] + 1) * SENSING_INTERVAL <= arrival + 1e-9).any():
            sensing = rows[due]
            instant = agent.sensings[sensing] + 1
            agent.time[sensing] = instant * SENSING_INTERVAL
            share = (agent.time[sensing] - departure[due]) / length[due]
            here, targets = (
                (origin[due] + share * edge[due])[:, None],
                self.tracks[sensing, instant],
            )
            seen = (np.abs(targets - here) < RADIUS) & agent.belief.present(sensing)
            agent.record(sensing, np.where(seen, targets, here), seen)
            if sensed:
                sensed(sensing, seen)

        agent.previous_node[rows], agent.node[rows], agent.time[rows] = node, following, arrival
        agent.decisions[rows] += 1
        agent.belief.forget(rows, arrival)

    def targets(self, rows: np.ndarray) -> np.ndarray:
        """(rows, targets): where they truly are now."""
        instant = self.agent.sensings[rows]
        share = (self.agent.time[rows] / SENSING_INTERVAL - instant)[:, None]
        last, following = self.tracks[rows, instant], self.tracks[rows, instant + 1]
        return np.asarray(last + share * (following - last))

    def uncertainty(self, rows: np.ndarray) -> np.ndarray:
        """(rows, targets): the belief's mean standard deviation around each true position."""
        uncertainty = self.agent.belief.near(rows, self.targets(rows), self.agent.time[rows])[0]
        self.last_uncertainty[rows] = uncertainty
        return uncertainty
