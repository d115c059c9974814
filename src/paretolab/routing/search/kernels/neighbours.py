"""Choosing the nodes that a move may join each node to."""

import numpy as np

from paretolab.routing.search.kernels.tour import entry


@entry
def choose_near(cost: np.ndarray, first: int, orders: np.ndarray, near: np.ndarray) -> None:
    """Fill `near` for the nodes from `first` on, whose `orders` list the others, nearest first.

    Up to half are nodes that no earlier choice is nearer to. These lie in every direction, and
    reach from one cluster to the next. The rest are the nearest.
    """
    for row in range(len(orders)):
        node, order, count = first + row, orders[row], 0
        chosen = near[node]
        for i in range(len(order)):
            hidden = 2 * count >= len(chosen)
            for k in range(0 if hidden else count):
                gap = cost[order[chosen[k]], order[i]]
                hidden |= gap < cost[node, order[i]] or gap == 0
            if not hidden:
                chosen[count], count = i, count + 1
        # The nearest fill the places before the choices that lie beyond them.
        for k in range(len(chosen) - 1, -1, -1):
            if count and chosen[count - 1] > k:
                chosen[k], count = order[chosen[count - 1]], count - 1
            else:
                chosen[k], count = order[k], 0
