"""Local search on a batch of routes, as a step of its own after a method has built them."""

import numpy as np
from scipy.spatial.distance import cdist

from paretolab.routing.problems.instances import Instances, Routes
from paretolab.routing.search.annealing import Improver, Orienteering, Tours, improve


def locally_improved(instances: Instances, routes: Routes) -> Routes:
    """Each route's nearest local optimum."""
    improved = np.zeros_like(routes)
    for index, route in enumerate(routes):
        cost = cdist(instances.points[index], instances.points[index])
        improver: Improver
        if instances.prizes is None or instances.budget is None:
            improver, start = Tours(cost), route
        else:
            improver = Orienteering(cost, instances.prizes[index], float(instances.budget[index]))
            start = route[: 1 + np.count_nonzero(route)]
        better = improve(improver, [start], rounds=0)
        improved[index, : len(better)] = better
    return improved
