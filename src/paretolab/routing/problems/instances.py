"""Batches of random instances in the unit square, and the standard sets of Kool et al. (2019)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Routes = NDArray[np.int64]
"""(count, nodes). TSP: a permutation. OP: 0, then the visited nodes, padded with 0."""

STANDARD_COUNT = 10_000
_SEEDS = {"test": 1234, "validation": 4321}
_BUDGETS = {20: 2.0, 50: 3.0, 100: 4.0}


@dataclass(frozen=True, eq=False)
class Instances:
    """In OP, node 0 is the depot and has no prize, so an instance of size 20 has 21 nodes."""

    points: Floats
    """(count, nodes, 2)"""
    prizes: Floats | None = None
    """(count, nodes)"""
    budget: Floats | None = None
    """(count,)"""

    def __post_init__(self) -> None:
        if (self.prizes is None) != (self.budget is None):
            raise ValueError("Prizes and a budget go together.")

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: slice | NDArray[np.int64]) -> "Instances":
        if self.prizes is None or self.budget is None:
            return Instances(self.points[which])
        return Instances(self.points[which], self.prizes[which], self.budget[which])

    @property
    def kind(self) -> Literal["tsp", "op"]:
        return "tsp" if self.prizes is None else "op"

    @property
    def nodes(self) -> int:
        return int(self.points.shape[1])


def op_budget(size: int) -> float:
    """About half the length of the shortest tour.

    Outside the published sizes it follows that length, which grows with the size's square root.
    """
    nearest = min(max(size, min(_BUDGETS)), max(_BUDGETS))
    budget = float(np.interp(nearest, list(_BUDGETS), list(_BUDGETS.values())))
    return budget * math.sqrt(size / nearest)


def draw(kind: str, prize: str, size: int, count: int, rng: np.random.Generator) -> Instances:
    """Fresh instances. `prize` is `const`, `unif` or `dist`, and TSP ignores it."""
    if _is_tsp(kind):
        return Instances(rng.random((count, size, 2)))
    points = rng.random((count, size + 1, 2))
    return _orienteering(points, prize, rng.integers(0, 100, (count, size)))


def standard(kind: str, prize: str, size: int, count: int, split: str) -> Instances:
    """The first `count` instances of the standard `test` or `validation` set."""
    if count > STANDARD_COUNT:
        raise ValueError(f"A standard set has {STANDARD_COUNT:,} instances, not {count:,}.")
    state = np.random.RandomState(_SEEDS[split])
    if _is_tsp(kind):
        return Instances(state.uniform(size=(count, size, 2)))
    # Each part is drawn whole, since the next part starts where the stream then stands.
    depots = state.uniform(size=(STANDARD_COUNT, 1, 2))[:count]
    nodes = state.uniform(size=(STANDARD_COUNT, size, 2))[:count]
    drawn = state.randint(0, 100, (count, size))
    return _orienteering(np.concatenate([depots, nodes], axis=1), prize, drawn)


def _is_tsp(kind: str) -> bool:
    if kind not in ("tsp", "op"):
        raise ValueError(f"The kind is {kind!r}, but it must be 'tsp' or 'op'.")
    return kind == "tsp"


def _orienteering(points: Floats, prize: str, drawn: NDArray[np.int64]) -> Instances:
    """`drawn` holds a number from 0 to 99 for each node but the depot, which `unif` uses."""
    count, nodes, _ = points.shape
    prizes = np.zeros((count, nodes))
    if prize == "const":
        prizes[:, 1:] = 1
    elif prize == "unif":
        prizes[:, 1:] = (1 + drawn) / 100
    elif prize == "dist":
        away = np.linalg.norm(points[:, 1:] - points[:, :1], axis=-1)
        prizes[:, 1:] = (1 + np.floor(away / away.max(axis=1, keepdims=True) * 99)) / 100
    else:
        raise ValueError(f"The prize is {prize!r}, but it must be 'const', 'unif' or 'dist'.")
    return Instances(points, prizes, np.full(count, op_budget(nodes - 1)))
