"""The travelling salesman problem (TSP). A route is a permutation of the cities."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from paretolab.routing.problems.problem import (
    STANDARD_SEEDS,
    Construction,
    RoutingProblem,
    walks,
)
from paretolab.study.domain import Metric

if TYPE_CHECKING:
    from numpy.random import Generator

    from paretolab.routing.problems.environment import Environment
    from paretolab.routing.problems.instances import Floats, Instances, Routes


class Tsp(RoutingProblem):
    name = "tsp"
    title = "the travelling salesman problem (tsp)"
    objective = Metric("Tour length", "min")
    is_differentiable = True

    def describe(self) -> str:
        return f"Find the shortest tour of {self.size} random cities"

    def generate(self, count: int, rng: Generator) -> Instances:
        from paretolab.routing.problems.instances import Instances

        return Instances(self, rng.random((count, self.size, 2)))

    def standard(self, count: int, split: str) -> Instances:
        """The published set. A subclass with its own `generate` gets sets drawn by that."""
        from numpy.random import RandomState

        from paretolab.routing.problems.instances import Instances

        if type(self).generate is not Tsp.generate:
            return super().standard(count, split)
        state = RandomState(STANDARD_SEEDS[split])
        return Instances(self, state.uniform(size=(count, self.size, 2)))

    def environment_class(self) -> type[Environment]:
        from paretolab.routing.problems.tsp_environment import TspEnvironment

        return TspEnvironment

    def objectives(self, instances: Instances, routes: Routes) -> Floats:
        from paretolab.routing.problems import checker

        checker.check_nodes(instances, routes, instances.nodes)
        checker.refuse(checker.visits(instances, routes) > 1, "visits a node twice")
        return checker.lengths(instances, routes)

    def reference_routes(self, instances: Instances, iterations: int | None = None) -> Routes:
        """Iterated local search from nearest neighbour, handed on to PyVRP."""
        import numpy as np

        from paretolab.routing.problems.heuristics import walk
        from paretolab.routing.search.annealing import TourSearch, improve
        from paretolab.routing.search.reference import UNITS, pyvrp_tour, reference_rounds

        routes = walk(instances, np.negative)
        for index, route in enumerate(routes):
            cost = instances.distances(index)
            start = improve(TourSearch(cost), [route], reference_rounds(instances.nodes, 0.1))
            route[:] = pyvrp_tour(np.rint(cost * UNITS), iterations, start)
        return routes

    def local_search(self) -> Callable[[Instances, Routes], Routes]:
        return _locally_improved

    def heuristics(self) -> Mapping[str, Construction]:
        return walks(_walk) | {"farthest_insertion": _farthest_insertion}


def _locally_improved(instances: Instances, routes: Routes) -> Routes:
    from paretolab.routing.search.annealing import TourSearch, improve

    improved = routes.copy()
    for index, route in enumerate(routes):
        improved[index] = improve(TourSearch(instances.distances(index)), [route], rounds=0)
    return improved


def _walk(instances: Instances, appeal: Callable[[Floats], Floats]) -> Routes:
    from paretolab.routing.problems.heuristics import walk

    return walk(instances, appeal)


def _farthest_insertion(instances: Instances, rng: Generator) -> Routes:
    from paretolab.routing.problems.heuristics import farthest_insertion

    return farthest_insertion(instances)
