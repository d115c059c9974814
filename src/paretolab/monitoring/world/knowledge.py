"""All that the agent knows, in a batch of episodes. A watcher is given nothing else."""

from dataclasses import dataclass

import numpy as np

from paretolab.monitoring.arrays import ArrayState
from paretolab.monitoring.belief.gaussian_process import Belief
from paretolab.monitoring.belief.particle_filter import ParticleFilter
from paretolab.monitoring.constants import SENSING_INTERVAL
from paretolab.monitoring.world.roadmap import Roadmap


@dataclass(frozen=True, kw_only=True)
class Capacity:
    """The most that any episode of a batch may have."""

    nodes: int
    degree: int
    targets: int
    budget: float


class Knowledge(ArrayState):
    """The first axis of every array is the episode. Roadmaps are padded to `capacity`."""

    def __init__(self, episodes: int, capacity: Capacity, eigenvectors: int = 0) -> None:
        nodes = capacity.nodes
        self.capacity = capacity
        self.episodes = np.arange(episodes)
        """Each row's number in the batch as it began. Episodes that have ended may be dropped."""
        self.nodes = np.zeros(episodes, np.int64)
        self.points = np.zeros((episodes, nodes), complex)
        self.degrees = np.zeros((episodes, nodes), np.int64)
        self.distances = np.zeros((episodes, nodes, nodes), np.float32)
        self.surroundings = np.zeros((episodes, nodes, nodes), np.int16)
        self.eigenvectors = np.zeros((episodes, nodes, eigenvectors), np.float32)
        self.budget = np.zeros(episodes)

        self.node = np.zeros(episodes, np.int64)
        self.previous_node = np.zeros(episodes, np.int64)
        self.time = np.zeros(episodes)
        self.decisions = np.zeros(episodes, np.int64)
        self.sensings = np.zeros(episodes, np.int64)
        self.belief = Belief(episodes, capacity.targets)
        self.particle_filter = ParticleFilter(episodes, capacity.targets)

    def start(
        self, row: int, roadmap: Roadmap, node: int, budget: float, targets: np.ndarray
    ) -> None:
        """Begin an episode, knowing where the `targets` start."""
        count = self.nodes[row] = len(roadmap.points)
        self.points[row, :count], self.degrees[row, :count] = roadmap.points, roadmap.degrees
        self.distances[row, :count, :count] = roadmap.distances
        self.surroundings[row] = np.arange(self.capacity.nodes)
        self.surroundings[row, :count, :count] = roadmap.surroundings
        if wanted := self.eigenvectors.shape[-1]:
            self.eigenvectors[row, :count] = roadmap.eigenvectors(wanted)
        self.budget[row], self.node[row], self.previous_node[row] = budget, node, node
        self.time[row] = self.decisions[row] = self.sensings[row] = 0

        where = np.resize(targets, (1, self.capacity.targets))
        self.belief.clear(row, len(targets))
        self.belief.add(np.array([row]), np.zeros(1), where, np.ones(where.shape))
        self.particle_filter.start(row, where[0])

    def record(self, rows: np.ndarray, where: np.ndarray, seen: np.ndarray) -> None:
        """Take in the next measurement of each target."""
        self.sensings[rows] += 1
        time = self.sensings[rows] * SENSING_INTERVAL
        self.belief.add(rows, time, where, seen)
        self.particle_filter.add(rows, time, where, seen)

    @property
    def tracker(self) -> ParticleFilter:
        """The particle filter's name in older checkpoints."""
        return self.particle_filter

    @property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.episodes))

    @property
    def position(self) -> np.ndarray:
        return np.asarray(self.points[self.rows, self.node])

    @property
    def done(self) -> np.ndarray:
        return np.asarray(self.time >= self.budget)

    @property
    def present(self) -> np.ndarray:
        """(episodes, targets)"""
        return self.belief.present(self.rows)

    @property
    def unseen(self) -> np.ndarray:
        """(episodes, targets): the time since each was last seen."""
        return np.asarray(np.maximum(self.time[:, None] - self.particle_filter.seen_time, 0))

    @property
    def until_sensing(self) -> np.ndarray:
        return np.asarray((self.sensings + 1) * SENSING_INTERVAL - self.time)

    @property
    def allowed(self) -> np.ndarray:
        """(episodes, actions). Action k leads to the node at k + 1 in the view."""
        degree = self.degrees[self.rows, self.node]
        return np.asarray(np.arange(self.capacity.degree) < degree[:, None])

    def view(self, size: int = 0) -> np.ndarray:
        """(episodes, nodes): the current node, all its neighbours, then others up to `size`."""
        size = max(size, self.capacity.degree + 1)
        return self.surroundings[self.rows, self.node, :size].astype(np.int64)
