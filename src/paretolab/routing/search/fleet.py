"""Finding the routes of a fleet: which search a problem gets, and for how long.

- Up to 11 sites, with any rules, get `exact`.
- One vehicle gets the annealing of one tour if it visits every site without opening hours, or makes
  a symmetric round trip with prizes and only a budget of travel.
- Anything else gets ruin and recreate. Several vehicles that must serve every site, up to 1,500
  nodes, then get PyVRP for the last 15% of the effort.
"""

import time
from collections.abc import Callable, Sequence

from paretolab.routing.search.effort import (
    ROUNDS_PER_SECOND,
    Clock,
    Effort,
    Rounds,
    Until,
    paused_for_compiling,
)
from paretolab.routing.search.exact import MAX_EXACT_SITES, best_plan
from paretolab.routing.search.fleet_annealing import anneal_routes
from paretolab.routing.search.fleet_problem import FleetProblem, Visits
from paretolab.routing.search.lone_vehicle import (
    is_orienteering,
    is_tour,
    orienteering_rounds,
    richest_route,
    shortest_tour,
)
from paretolab.routing.search.pyvrp_fleet import MAX_PYVRP_NODES, pyvrp_routes

Search = Callable[[FleetProblem, list[Visits], Effort, int], Visits]
"""From a problem, plans to start from and a seed, to a plan that may have faults."""

_PYVRP = 0.15
_SHORT_CUTS = 0.3


def is_exact(problem: FleetProblem) -> bool:
    """Whether `find_routes` gives the best plan that there is, and None only if there is none."""
    return len(problem.sites) <= MAX_EXACT_SITES


def find_routes(
    problem: FleetProblem,
    *,
    seconds: float | None = None,
    seed: int = 0,
    starts: Sequence[Visits] = (),
    effort: float = 1.0,
    clock: Clock = time.monotonic,
) -> Visits | None:
    """The best plan found that keeps every rule, without its idle vehicles. No start is better.

    The search lasts `seconds` by `clock`, once it is compiled. Without them it makes its usual
    count of rounds times `effort`, and gives the same answer for the same seed.
    """
    if is_exact(problem):
        return best_plan(problem)
    plans = [[route for route in start if route] for start in starts]
    with paused_for_compiling(clock) as now:
        until = None if seconds is None else Until(now() + seconds, now)
        searches, rounds = _searches(problem)
        left: Effort = until or Rounds(int(rounds * effort))
        for search, share in searches:
            if not (plans and left.is_overdue()):
                found = search(problem, plans, left.share(share), seed)
                plans, left = [min([found, *plans], key=problem.rank)], left.rest(share)
    best = min(plans, key=problem.rank)
    return None if problem.faults(best) else [route for route in best if route]


def _searches(problem: FleetProblem) -> tuple[list[tuple[Search, float]], int]:
    """The searches in turn, each with its share of the effort left, and the usual rounds."""
    nodes = problem.nodes
    if is_tour(problem):
        return [(shortest_tour, 1)], min(2000 * nodes, 600_000)
    if is_orienteering(problem):
        rounds = orienteering_rounds(nodes)
        if problem.prize[1:].all():
            return [(richest_route, 1)], rounds
        return [(richest_route, 1 - _SHORT_CUTS), (anneal_routes, 1)], rounds
    rounds = int(ROUNDS_PER_SECOND * min(nodes / 25, 1 + nodes / 100, 20))
    is_delivery = problem.required.sum() == len(problem.sites) and problem.vehicles > 1
    if is_delivery and nodes <= MAX_PYVRP_NODES:
        return [(anneal_routes, 1 - _PYVRP), (pyvrp_routes, 1)], rounds
    return [(anneal_routes, 1)], rounds
