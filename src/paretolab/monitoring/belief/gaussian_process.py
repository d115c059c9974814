"""One exact Gaussian process over (x, y, t) for each target, in each of a batch of episodes."""

import numpy as np

from paretolab.monitoring.arrays import ArrayState
from paretolab.monitoring.belief import kernels
from paretolab.monitoring.belief.kernels import MOST_NEAR, PER_LENGTH, PER_TIME, SLOTS

_UNWANTED = np.empty((0, 0, 0), np.float32)


class Belief(ArrayState):
    """`rows` picks episodes, and is the first axis of the other arguments and of the results.

    An episode with fewer targets than the widest has a mean and a std of 0 for the rest.
    """

    def __init__(self, episodes: int, targets: int) -> None:
        self.targets = np.zeros(episodes, np.int64)
        self.data = np.zeros((episodes, targets, 4, SLOTS))
        """Each measurement's scaled x, y and t, and its value."""
        self.roots = np.zeros((episodes, targets, SLOTS, SLOTS))
        self.used = np.zeros((episodes, SLOTS), bool)

    def clear(self, row: int, targets: int) -> None:
        self.targets[row] = targets
        self.data[row] = self.roots[row] = self.used[row] = 0

    def present(self, rows: np.ndarray) -> np.ndarray:
        """(rows, targets)"""
        return np.asarray(np.arange(self.data.shape[1]) < self.targets[rows, None])

    def forget(self, rows: np.ndarray, time: np.ndarray) -> None:
        kernels.forget(self.data, self.roots, self.used, self.targets, rows, time)

    def add(self, rows: np.ndarray, time: np.ndarray, where: np.ndarray, value: np.ndarray) -> None:
        """One measurement of each target. `where` and `value` are (rows, targets)."""
        self.forget(rows, time)
        slots = self.used[rows].argmin(1)
        if self.used[rows, slots].any():
            raise ValueError(f"a belief holds at most {SLOTS} measurements")
        parts = where.real * PER_LENGTH, where.imag * PER_LENGTH, time[:, None] * PER_TIME, value
        for axis, part in enumerate(parts):
            self.data[rows, :, axis, slots] = part
        self.used[rows, slots] = True
        kernels.add(self.data, self.roots, self.targets, rows, slots)

    def predict(
        self, rows: np.ndarray, where: np.ndarray, time: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation, (rows, targets, points).

        `where` and `time` broadcast to (rows, points).
        """
        return self._at_shared_points(rows, where, time, with_std=True)

    def mean(self, rows: np.ndarray, where: np.ndarray, time: np.ndarray) -> np.ndarray:
        """As `predict`, at under half its cost."""
        return self._at_shared_points(rows, where, time, with_std=False)[0]

    def near(
        self, rows: np.ndarray, centres: np.ndarray, time: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean std and the summed variance on the grid near (rows, targets) `centres`."""
        where = np.empty((*centres.shape, MOST_NEAR), complex)
        counts = np.empty(centres.shape, np.int64)
        kernels.grid_points_near(centres, where, counts)
        std = np.zeros(where.shape, np.float32)
        times = np.repeat(time[:, None], MOST_NEAR, 1)
        asked = counts * self.present(rows)
        kernels.predict(self.data, self.roots, rows, where, times, asked, _UNWANTED, std)
        return std.sum(-1) / counts, np.einsum("ijk,ijk->ij", std, std)

    def _at_shared_points(
        self, rows: np.ndarray, where: np.ndarray, time: np.ndarray, with_std: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        shape = len(rows), where.shape[-1]
        points, times = np.empty(shape, complex), np.empty(shape)
        points[:], times[:] = where, time
        counts = self.present(rows) * shape[1]
        mean = np.zeros((*counts.shape, shape[1]), np.float32)
        std = np.zeros_like(mean) if with_std else _UNWANTED
        shared = points.reshape(shape[0], 1, shape[1])
        kernels.predict(self.data, self.roots, rows, shared, times, counts, mean, std)
        return mean, std
