"""A replay buffer of the latest transitions, and batches drawn from several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class Replay:
    """Each field takes its shape and type from the first transition added."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.added = 0
        self._fields: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, **transition: ArrayLike) -> None:
        if not self._fields:
            self._allocate({name: np.asarray(value)[None] for name, value in transition.items()})
        for name, field in self._fields.items():
            field[self.added % self.capacity] = transition[name]
        self.added += 1

    def sample(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Uniformly, with replacement."""
        rows = rng.integers(len(self), size=size)
        return {name: field[rows] for name, field in self._fields.items()}

    def in_order(self) -> dict[str, np.ndarray]:
        """All that it holds, from the oldest on."""
        rows = np.arange(self.added - len(self), self.added) % self.capacity
        return {name: field[rows] for name, field in self._fields.items()}

    def state(self) -> dict[str, Any]:
        return {"added": self.added, "fields": {n: f[: len(self)] for n, f in self._fields.items()}}

    def restore(self, state: dict[str, Any]) -> None:
        self.added = state["added"]
        self._allocate(state["fields"])

    def _allocate(self, rows: dict[str, np.ndarray]) -> None:
        self._fields = {
            n: np.zeros((self.capacity, *r.shape[1:]), r.dtype) for n, r in rows.items()
        }
        for name, field in self._fields.items():
            field[: len(rows[name])] = rows[name]


def sample_mixed(
    replays: Sequence[Replay], shares: Sequence[float], size: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """A batch in the given proportions. The others make up for a replay that is still empty."""
    filled = [(replay, share) for replay, share in zip(replays, shares, strict=True) if len(replay)]
    if len(filled) == 1:
        return filled[0][0].sample(size, rng)
    ends = np.cumsum([share for _, share in filled])
    counts = np.diff(np.rint(size * ends / ends[-1]).astype(int), prepend=0)
    parts = [replay.sample(n, rng) for (replay, _), n in zip(filled, counts, strict=True)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
