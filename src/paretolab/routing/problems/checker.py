"""The parts of a checker, which measures routes from the instances alone."""

import numpy as np
from numpy.typing import NDArray

from paretolab.routing.problems.instances import Floats, Instances, Routes


def lengths(instances: Instances, routes: Routes) -> Floats:
    """The length of each closed route, (count,)."""
    visited = instances.points[np.arange(len(instances))[:, None], routes]
    legs = np.linalg.norm(visited - np.roll(visited, -1, axis=1), axis=-1)
    return np.asarray(legs.sum(axis=1))


def visits(instances: Instances, routes: Routes) -> NDArray[np.int64]:
    """How often each route names each node, (count, nodes)."""
    places = routes.astype(np.int64) + instances.nodes * np.arange(len(routes))[:, None]
    counts = np.bincount(places.ravel(), minlength=len(routes) * instances.nodes)
    return counts.reshape(len(routes), instances.nodes)


def check_nodes(instances: Instances, routes: Routes, places: int) -> None:
    """Each instance must have a route of so many `places`, which hold its nodes."""
    shape = (len(instances), places)
    if routes.shape != shape or not np.issubdtype(routes.dtype, np.integer):
        raise ValueError(f"Routes must be {shape} integers, not {routes.shape} {routes.dtype}.")
    refuse((routes < 0) | (routes >= instances.nodes), "names a node that does not exist")


def refuse(wrong: NDArray[np.bool_], fault: str) -> None:
    """Raise ValueError for the first instance that has a True in `wrong`, (count, ...)."""
    if wrong.any():
        raise ValueError(f"The route of instance {wrong.nonzero()[0][0]} {fault}.")
