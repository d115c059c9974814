"""Near-optimal routes to measure gaps against: PyVRP, started from a compiled local search."""

import warnings
from typing import Any

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.stop import MaxIterations
from scipy.spatial.distance import cdist

from paretolab.routing.problems import heuristics as baselines
from paretolab.routing.problems.instances import Floats, Instances, Routes
from paretolab.routing.search.annealing import Orienteering, Route, Tours, improve

_UNITS = 10_000_000
"""PyVRP works in whole numbers: this many make the side of the unit square."""
_RANDOM_STARTS = 11
_ITERATIONS = 3


def reference_routes(instances: Instances, iterations: int | None = None) -> Routes:
    """A route for each instance that depends on that instance alone, and starts at node 0.

    `iterations` are PyVRP's. The default is few, since it seldom betters the route it is given.
    """
    tsp = instances.kind == "tsp"
    firsts = (baselines.nearest_neighbour if tsp else baselines.tsiligirides)(instances)
    if iterations is None:
        iterations = _ITERATIONS
    routes = np.zeros_like(firsts)
    for index, first in enumerate(firsts):
        cost = cdist(instances.points[index], instances.points[index])
        if instances.prizes is None or instances.budget is None:
            route = improve(Tours(cost), [first], _rounds(instances))
            route = pyvrp_route(np.rint(cost * _UNITS), iterations, start=route)
        else:
            prizes, budget = instances.prizes[index], float(instances.budget[index])
            # A route is hard to move to another part of the square, so some start in each.
            others = np.random.default_rng(0).permutation(np.arange(1, instances.nodes))
            starts = [np.array([0, node]) for node in others[:_RANDOM_STARTS]]
            starts.append(first[: 1 + np.count_nonzero(first)])
            route = improve(Orienteering(cost, prizes, budget), starts, _rounds(instances))
            # Rounding lengths up keeps whatever PyVRP finds within the true budget.
            whole = np.ceil(cost * _UNITS)
            route = pyvrp_route(whole, iterations, prizes, int(budget * _UNITS), route)
        routes[index, : len(route)] = route
    return routes


def _rounds(instances: Instances) -> int:
    """Beyond 100 nodes they grow only in step with the size."""
    rate = 0.1 if instances.kind == "tsp" else 0.25
    return 100 + int(rate * instances.nodes * min(instances.nodes, 100))


def pyvrp_route(
    cost: Floats,
    iterations: int,
    prizes: Floats | None = None,
    budget: int | None = None,
    start: Route | None = None,
) -> Route:
    """PyVRP's route from node 0 for whole-number costs, or `start` unless it finds a better one."""
    nodes = len(cost)
    if start is not None and (nodes < 4 or not iterations):
        return start
    params = pyvrp.SolveParams()
    if prizes is None or budget is None:
        clients = [pyvrp.Client(node) for node in range(1, nodes)]
        vehicle = pyvrp.VehicleType()
    else:
        # PyVRP's penalty for each unit over the budget starts midway between its bounds. With
        # all prizes worth 1,000 budgets, that is near what a unit of length earns.
        worth = np.rint(prizes * (1000 * max(budget, 1) / (prizes[1:].sum() or 1))).astype(int)
        clients = [pyvrp.Client(n, prize=worth[n], required=False) for n in range(1, nodes)]
        vehicle = pyvrp.VehicleType(max_distance=budget)
        params = pyvrp.SolveParams(penalty=pyvrp.PenaltyParams(20, max_penalty=10_000))
    matrix: Any = cost.astype(np.int64)
    places = [pyvrp.Location(0, 0)] * nodes
    data = pyvrp.ProblemData(places, clients, [pyvrp.Depot(0)], [vehicle], [matrix], [0 * matrix])
    initial = None
    if start is not None:
        initial = pyvrp.Solution(data, [(start[1:] - 1).tolist()] if len(start) > 1 else [])
    with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
        best = pyvrp.solve(
            data, MaxIterations(iterations), 0, False, params=params, initial_solution=initial
        ).best
    visits = [stop.idx + 1 for route in best.routes() for stop in route if stop.is_client()]
    found = np.array([0, *(visits if best.is_feasible() else [])], np.int64)
    if start is not None and prizes is not None and prizes[found].sum() <= prizes[start].sum():
        return start
    return found
