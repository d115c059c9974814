"""What makes the reference routes near-optimal: rounds of local search, and then PyVRP."""

import warnings
from typing import Any

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.stop import MaxIterations

from paretolab.routing.search.annealing import Floats, Route

UNITS = 10_000_000
"""PyVRP works in whole numbers: this many make the side of the unit square."""
_ITERATIONS = 3
"""Few, since PyVRP seldom betters the route that it is given."""


def reference_rounds(nodes: int, rate: float) -> int:
    """Beyond 100 nodes they grow only in step with the size."""
    return 100 + int(rate * nodes * min(nodes, 100))


def pyvrp_tour(cost: Floats, iterations: int | None, start: Route | None = None) -> Route:
    """PyVRP's tour from node 0 for whole-number costs, which is no longer than `start`."""
    clients = [pyvrp.Client(node) for node in range(1, len(cost))]
    return _solve(cost, clients, pyvrp.VehicleType(), pyvrp.SolveParams(), iterations, start)


def pyvrp_route(
    cost: Floats, prizes: Floats, budget: int, iterations: int | None, start: Route | None = None
) -> Route:
    """The same for orienteering. It is `start` unless PyVRP collects more."""
    # PyVRP's penalty for each unit over the budget starts midway between its bounds. With all
    # prizes worth 1,000 budgets, that is near what a unit of length earns.
    worth = np.rint(prizes * (1000 * max(budget, 1) / (prizes[1:].sum() or 1))).astype(int)
    clients = [pyvrp.Client(n, prize=worth[n], required=False) for n in range(1, len(cost))]
    params = pyvrp.SolveParams(penalty=pyvrp.PenaltyParams(20, max_penalty=10_000))
    found = _solve(cost, clients, pyvrp.VehicleType(max_distance=budget), params, iterations, start)
    return found if start is None or prizes[found].sum() > prizes[start].sum() else start


def _solve(
    cost: Floats,
    clients: list[pyvrp.Client],
    vehicle: pyvrp.VehicleType,
    params: pyvrp.SolveParams,
    iterations: int | None,
    start: Route | None,
) -> Route:
    iterations = _ITERATIONS if iterations is None else iterations
    if start is not None and (len(cost) < 4 or not iterations):
        return start
    matrix: Any = cost.astype(np.int64)
    places = [pyvrp.Location(0, 0)] * len(cost)
    data = pyvrp.ProblemData(places, clients, [pyvrp.Depot(0)], [vehicle], [matrix], [0 * matrix])
    initial = None
    if start is not None:
        initial = pyvrp.Solution(data, [(start[1:] - 1).tolist()] if len(start) > 1 else [])
    with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
        best = pyvrp.solve(
            data, MaxIterations(iterations), 0, False, params=params, initial_solution=initial
        ).best
    visits = [stop.idx + 1 for route in best.routes() for stop in route if stop.is_client()]
    return np.array([0, *(visits if best.is_feasible() else [])], np.int64)
