"""Measures routes from the instances alone, sharing no code with what made them."""

import numpy as np
from numpy.typing import NDArray

from paretolab.routing.problems.instances import Floats, Instances, Routes

BUDGET_TOLERANCE = 1e-5
"""The environments add lengths in single precision."""


def lengths(instances: Instances, routes: Routes) -> Floats:
    """The length of each closed route, (count,)."""
    visited = instances.points[np.arange(len(instances))[:, None], routes]
    legs = np.linalg.norm(visited - np.roll(visited, -1, axis=1), axis=-1)
    return np.asarray(legs.sum(axis=1))


def objectives(instances: Instances, routes: Routes) -> Floats:
    """Each route's length for TSP, and its prize for OP. An invalid route raises ValueError."""
    shape = instances.points.shape[:2]
    if routes.shape != shape or not np.issubdtype(routes.dtype, np.integer):
        raise ValueError(f"Routes must be {shape} integers, not {routes.shape} {routes.dtype}.")
    _refuse((routes < 0) | (routes >= instances.nodes), "names a node that does not exist")
    ordered = np.sort(routes, axis=1)
    repeated = ordered[:, 1:] == ordered[:, :-1]
    if instances.prizes is None or instances.budget is None:
        _refuse(repeated, "visits a node twice")
        return lengths(instances, routes)

    _refuse(routes[:, :1] != 0, "does not start at the depot")
    _refuse(repeated & (ordered[:, 1:] != 0), "visits a node twice")
    _refuse((routes[:, 1:-1] == 0) & (routes[:, 2:] != 0), "goes on after returning to the depot")
    excess = lengths(instances, routes) - instances.budget
    _refuse(~(excess[:, None] <= BUDGET_TOLERANCE), "is longer than the budget")
    collected = np.take_along_axis(instances.prizes, routes, axis=1)
    return np.asarray(collected.sum(axis=1, where=routes != 0))


def _refuse(wrong: NDArray[np.bool_], problem: str) -> None:
    if wrong.any():
        raise ValueError(f"The route of instance {wrong.any(axis=1).argmax()} {problem}.")
