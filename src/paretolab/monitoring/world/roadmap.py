"""The directed graph on which the agent moves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from paretolab.monitoring.compiling import compiled
from paretolab.monitoring.constants import NEIGHBOURS


@dataclass(frozen=True, eq=False)
class Roadmap:
    points: np.ndarray
    """(nodes,)"""
    edges: np.ndarray
    """(nodes, nodes), True where an edge leads from the row to the column."""

    @classmethod
    def nearest(cls, points: np.ndarray) -> Self:
        """Edges to each point's nearest neighbours, and the few more that connect it strongly."""
        lengths = np.abs(points[:, None] - points)
        np.fill_diagonal(lengths, np.inf)
        degree = min(NEIGHBOURS, len(points) - 1)
        edges = np.zeros(lengths.shape, bool)
        np.put_along_axis(edges, lengths.argpartition(degree - 1)[:, :degree], True, 1)
        _connect(edges, lengths, degree)
        return cls(points, edges)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.asarray(self.edges.sum(1))

    @cached_property
    def distances(self) -> np.ndarray:
        """The length of the shortest path from each row to each column."""
        lengths = np.abs(self.points[:, None] - self.points).astype(np.float32)
        distances = np.where(self.edges, lengths, np.float32(_NO_PATH))
        np.fill_diagonal(distances, 0)
        _floyd_warshall(distances)
        return distances

    @cached_property
    def surroundings(self) -> np.ndarray:
        """Each row lists all nodes: its own, its neighbours, then the rest, each nearest first."""
        key = self.distances - self.edges * (self.distances.max() + 1)
        np.fill_diagonal(key, -np.inf)
        return np.asarray(key.argsort(1).astype(np.int16))

    def eigenvectors(self, count: int) -> np.ndarray:
        """(nodes, count): the smoothest non-trivial ones of the normalised Laplacian, then zeros.

        Each has a mean square of 1, and its largest entry is positive.
        """
        nodes = len(self.points)
        adjacency = (self.edges | self.edges.T).astype(float)
        scale = adjacency.sum(1) ** -0.5
        laplacian = np.eye(nodes) - scale[:, None] * adjacency * scale
        vectors = eigh(laplacian, subset_by_index=(1, min(count, nodes - 1)))[1]
        signs = np.sign(np.take_along_axis(vectors, np.abs(vectors).argmax(0)[None], 0))
        return np.pad(vectors * signs * nodes**0.5, ((0, 0), (0, count - vectors.shape[1])))


def components(edges: np.ndarray) -> np.ndarray:
    """A label for each node. Two nodes share one if each can reach the other."""
    return np.asarray(connected_components(csr_array(edges), connection="strong")[1])


def _connect(edges: np.ndarray, lengths: np.ndarray, degree: int) -> None:
    """Add the shortest edge into a component that has none, until there is only one component."""
    while (labels := components(edges)).any():
        entered = (edges & (labels[:, None] != labels)).any(0)
        inside = labels == np.setdiff1d(labels, labels[entered])[0]
        wanted = ~inside[:, None] & inside
        # A node takes a second extra edge only if it must, which keeps the policy's view narrow.
        cost = np.where(wanted, lengths + 2 * (edges.sum(1) - degree)[:, None], np.inf)
        edges.flat[cost.argmin()] = True


_NO_PATH = 1e9


@compiled
def _floyd_warshall(distances: np.ndarray) -> None:
    for via in range(len(distances)):
        onward = distances[via].copy()
        for source in range(len(distances)):
            first = distances[source, via]
            if first < _NO_PATH:
                for end in range(len(onward)):
                    distances[source, end] = min(distances[source, end], first + onward[end])
