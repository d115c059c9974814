"""The orienteering problem (OP): the most prize on a route from the depot, within a budget.

Its instances have `prizes`, (count, nodes), of which the depot's is 0, and `budget`, (count,).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from paretolab.routing.problems.problem import (
    STANDARD_COUNT,
    STANDARD_SEEDS,
    Construction,
    RoutingProblem,
    walks,
)
from paretolab.study.domain import Metric

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.random import Generator

    from paretolab.routing.problems.environment import Environment
    from paretolab.routing.problems.instances import Floats, Instances, Routes

_BUDGETS = {20: 2.0, 50: 3.0, 100: 4.0}
_BUDGET_TOLERANCE = 1e-5
"""The environment adds lengths in single precision."""
_RANDOM_STARTS = 11


class Orienteering(RoutingProblem):
    name = "op"
    title = "orienteering (op)"
    objective = Metric("Prize", "max")
    has_prizes = True
    simplest_heuristic = "tsiligirides"
    entropy_bonus = 0.35
    exploration_temperature = 0.08

    def describe(self) -> str:
        return f"Collect the most of {self.size} prizes ({self.prize}) on a route of limited length"

    @property
    def usual_budget(self) -> float:
        """About half the length of the shortest tour.

        Outside the published sizes it follows that length, which grows with the size's square root.
        """
        import numpy as np

        nearest = min(max(self.size, min(_BUDGETS)), max(_BUDGETS))
        budget = float(np.interp(nearest, list(_BUDGETS), list(_BUDGETS.values())))
        return budget * math.sqrt(self.size / nearest)

    def generate(self, count: int, rng: Generator) -> Instances:
        points = rng.random((count, self.size + 1, 2))
        return self._with_prizes(points, rng.integers(0, 100, (count, self.size)))

    def standard(self, count: int, split: str) -> Instances:
        """The published set. A subclass with its own `generate` gets sets drawn by that."""
        import numpy as np

        if type(self).generate is not Orienteering.generate:
            return super().standard(count, split)
        if count > STANDARD_COUNT:
            raise ValueError(f"A standard set has {STANDARD_COUNT:,} instances, not {count:,}.")
        state = np.random.RandomState(STANDARD_SEEDS[split])
        # Each part is drawn whole, since the next part starts where the stream then stands.
        depots = state.uniform(size=(STANDARD_COUNT, 1, 2))[:count]
        nodes = state.uniform(size=(STANDARD_COUNT, self.size, 2))[:count]
        drawn = state.randint(0, 100, (count, self.size))
        return self._with_prizes(np.concatenate([depots, nodes], axis=1), drawn)

    def _with_prizes(self, points: Floats, drawn: Routes) -> Instances:
        """`drawn` holds a number from 0 to 99 for each node but the depot, which `unif` uses."""
        import numpy as np

        from paretolab.routing.problems.instances import Instances

        prizes = np.zeros(points.shape[:2])
        if self.prize == "const":
            prizes[:, 1:] = 1
        elif self.prize == "unif":
            prizes[:, 1:] = (1 + drawn) / 100
        else:
            away = np.linalg.norm(points[:, 1:] - points[:, :1], axis=-1)
            prizes[:, 1:] = (1 + np.floor(away / away.max(axis=1, keepdims=True) * 99)) / 100
        return Instances(
            self, points, prizes=prizes, budget=np.full(len(points), self.usual_budget)
        )

    def environment_class(self) -> type[Environment]:
        from paretolab.routing.problems.orienteering_environment import OrienteeringEnvironment

        return OrienteeringEnvironment

    def objectives(self, instances: Instances, routes: Routes) -> Floats:
        import numpy as np

        from paretolab.routing.problems.checker import check_nodes, lengths, refuse, visits

        check_nodes(instances, routes, instances.nodes)
        refuse(routes[:, :1] != 0, "does not start at the depot")
        refuse(visits(instances, routes)[:, 1:] > 1, "visits a node twice")
        refuse(
            (routes[:, 1:-1] == 0) & (routes[:, 2:] != 0), "goes on after returning to the depot"
        )
        excess = lengths(instances, routes) - instances.budget
        refuse(~(excess <= _BUDGET_TOLERANCE), "is longer than the budget")
        collected = np.take_along_axis(instances.prizes, routes, axis=1)
        return np.asarray(collected.sum(axis=1, where=routes != 0))

    def reference_routes(self, instances: Instances, iterations: int | None = None) -> Routes:
        """Iterated local search from several starts, handed on to PyVRP."""
        import numpy as np

        from paretolab.routing.search.annealing import OrienteeringSearch, improve
        from paretolab.routing.search.reference import UNITS, pyvrp_route, reference_rounds

        # A route is hard to move to another part of the square, so some start in each.
        others = np.random.default_rng(0).permutation(np.arange(1, instances.nodes))
        spread = [np.array([0, node]) for node in others[:_RANDOM_STARTS]]
        rounds, firsts = reference_rounds(instances.nodes, 0.25), _tsiligirides(instances)
        routes = np.zeros_like(firsts)
        for index, first in enumerate(firsts):
            cost = instances.distances(index)
            prizes, budget = instances.prizes[index], instances.budget[index]
            search = OrienteeringSearch(cost, prizes, budget)
            start = improve(search, [*spread, _visited(first)], rounds)
            # Rounding lengths up keeps whatever PyVRP finds within the true budget.
            whole = np.ceil(cost * UNITS)
            route = pyvrp_route(whole, prizes, int(budget * UNITS), iterations, start)
            routes[index, : len(route)] = route
        return routes

    def local_search(self) -> Callable[[Instances, Routes], Routes]:
        return _locally_improved

    def heuristics(self) -> Mapping[str, Construction]:
        return walks(_walk) | {"tsiligirides": lambda instances, _: _tsiligirides(instances)}

    def plot(self, axes: Axes, instance: Instances, route: Routes, area: float) -> None:
        """A node's area shows its prize."""
        from paretolab.routing.problems.drawing import plot_route

        (prizes,) = instance.prizes
        plot_route(
            axes, instance.points[0], route, area * (0.25 + 2 * prizes / (prizes.max() or 1))
        )


def _visited(route: Routes) -> Routes:
    return route[: 1 + (route != 0).sum()]


def _locally_improved(instances: Instances, routes: Routes) -> Routes:
    from paretolab.routing.search.annealing import OrienteeringSearch, improve

    improved = 0 * routes
    for index, route in enumerate(routes):
        prizes, budget = instances.prizes[index], instances.budget[index]
        search = OrienteeringSearch(instances.distances(index), prizes, budget)
        better = improve(search, [_visited(route)], rounds=0)
        improved[index, : len(better)] = better
    return improved


def _walk(instances: Instances, appeal: Callable[[Floats], Floats]) -> Routes:
    from paretolab.routing.problems.heuristics import walk

    return walk(instances, appeal, instances.budget)


def _tsiligirides(instances: Instances) -> Routes:
    """The node with the most prize for its distance next: Tsiligirides's (1984) rule, greedily."""
    # The published fourth power leaves the order as it is.
    return _walk(instances, lambda away: instances.prizes / away.clip(min=1e-12))
