"""Constructions that need no training, over whole batches. Every route starts at node 0."""

from collections.abc import Callable

import numpy as np

from paretolab.routing.problems.instances import Floats, Instances, Routes


def walk(
    instances: Instances, appeal: Callable[[Floats], Floats], budget: Floats | None = None
) -> Routes:
    """Go to the unvisited node of most `appeal`, a function of the distances to the nodes.

    With a `budget`, only to nodes from which node 0 is still within it.
    """
    rows = np.arange(len(instances))
    routes = np.zeros((len(instances), instances.nodes), np.int64)
    allowed = np.ones(routes.shape, bool)
    left = np.full(len(rows), np.inf) if budget is None else budget
    home = _away(instances, routes[:, 0])
    for step in range(1, instances.nodes):
        allowed[rows, routes[:, step - 1]] = False
        away = _away(instances, routes[:, step - 1])
        allowed &= away + home <= left[:, None]
        # With nothing allowed, the first of the equal values is the depot's.
        routes[:, step] = np.where(allowed, appeal(away), -np.inf).argmax(axis=1)
        left = left - away[rows, routes[:, step]]
    return routes


def farthest_insertion(instances: Instances) -> Routes:
    """The node farthest from the tour joins it where it adds least.

    The first node is an end of the longest edge, as in Kool et al. (2019).
    """
    count, nodes = len(instances), instances.nodes
    rows, places = np.arange(count)[:, None], np.arange(nodes)
    reach = [_away(instances, np.full(count, node)).max(axis=1) for node in places]
    tours = np.argmax(reach, axis=0)[:, None]
    from_tour = _away(instances, tours[:, 0])
    from_tour[rows, tours] = -1
    for size in range(1, nodes):
        node = from_tour.argmax(axis=1)
        away = _away(instances, node)
        from_tour = np.minimum(from_tour, away)
        from_tour[rows[:, 0], node] = -1
        following = np.roll(tours, -1, axis=1)
        legs = np.linalg.norm(
            instances.points[rows, tours] - instances.points[rows, following], axis=-1
        )
        place = (away[rows, tours] + away[rows, following] - legs).argmin(axis=1)[:, None] + 1
        tours = tours[rows, places[: size + 1] - (places[: size + 1] >= place)]
        tours[rows, place] = node[:, None]
    return np.asarray(tours[rows, (places + tours.argmin(axis=1)[:, None]) % nodes])


def _away(instances: Instances, node: Routes) -> Floats:
    """The distance from one node of each instance to all of its nodes."""
    offset = instances.points - instances.points[np.arange(len(instances)), node, None]
    return np.asarray(np.sqrt(offset[..., 0] ** 2 + offset[..., 1] ** 2))
