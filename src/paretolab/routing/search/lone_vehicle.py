"""One vehicle without opening hours, for which the searches over a single tour are quicker."""

from itertools import chain

import numpy as np

from paretolab.routing.search.annealing import (
    OneWayTourSearch,
    OrienteeringSearch,
    Route,
    TourSearch,
    from_depot,
    improve_within,
    nearest_neighbour,
)
from paretolab.routing.search.effort import Effort
from paretolab.routing.search.fleet_problem import FleetProblem, Floats, Visits, inclusive, served

_STARTS = 64
_MOST_NODES_FOR_MANY_STARTS = 1500
_FEWEST_NODES_TO_REVERSE = 200
_TWO_WAY = 0.25
"""The share of a large asymmetric tour's effort that is spent as if it were symmetric."""


def is_tour(problem: FleetProblem) -> bool:
    """Whether the shortest way through every site keeps the rules if any way does."""
    everything = problem.required.sum() == len(problem.sites)
    return bool(problem.vehicles == 1 and everything and not problem.has_windows)


def is_orienteering(problem: FleetProblem) -> bool:
    """Whether a budget of travel is the only rule, and the route is a symmetric round trip."""
    is_plain = problem.vehicles == 1 and not problem.end and problem.deadline < np.inf
    has_rules = problem.has_windows or problem.required.any() or problem.service.any()
    is_light = problem.demand.sum() <= problem.capacity
    return bool(is_plain and is_light and not has_rules and problem.is_symmetric)


def shortest_tour(problem: FleetProblem, starts: list[Visits], effort: Effort, seed: int) -> Visits:
    travel, end = problem.travel, problem.end
    ends = [end] if end else []
    tours = [np.array([0, *start[0], *ends]) for start in starts]
    if problem.is_symmetric:
        return [_two_way(travel, end, tours, effort, seed)[1 : end or None].tolist()]
    if problem.nodes >= _FEWEST_NODES_TO_REVERSE:
        # Roads are nearly symmetric, and there a search that may reverse paths gets further.
        tour = _two_way((travel + travel.T) / 2, end, tours, effort.share(_TWO_WAY), seed)
        tours += [tour, np.array([0, *tour[1 : end or None][::-1], *ends])]
        effort = effort.rest(_TWO_WAY)
    cost = travel
    if end:
        # The start and the end become one node.
        cost = travel[:end, :end].copy()
        cost[1:, 0] = travel[1:end, end]
    fresh = (nearest_neighbour(cost, first) for first in _firsts(len(cost), seed))
    given = (tour[: end or None] for tour in tours)
    best = improve_within(OneWayTourSearch(cost, seed), chain(given, fresh), effort)
    return [best[1:].tolist()]


def _two_way(cost: Floats, end: int, tours: list[Route], effort: Effort, seed: int) -> Route:
    """A short tour from node 0, whose last node is `end` unless that is 0."""
    if end:
        cost = cost.copy()
        cost[0, end] = cost[end, 0] = -4 * (cost.max() or 1)
    fresh = (from_depot(nearest_neighbour(cost, first)) for first in _firsts(len(cost), seed))
    tour = improve_within(TourSearch(cost, seed), chain(tours, fresh), effort)
    if end and tour[1] == end:
        tour = np.append(0, tour[:0:-1])
    return np.append(tour[tour != end], end) if end else tour


def orienteering_rounds(nodes: int) -> int:
    """A round takes longer in step with the problem's size."""
    return min(400 * nodes, 100_000, 50_000_000 // nodes)


def richest_route(problem: FleetProblem, starts: list[Visits], effort: Effort, seed: int) -> Visits:
    budget = inclusive(problem.deadline - problem.leaves)
    search = OrienteeringSearch(problem.travel, problem.prize, budget, seed)
    routes = [np.array([0, *served(start)]) for start in starts]
    routes += [np.unique([0, first]) for first in _firsts(problem.nodes, seed)]
    return [improve_within(search, routes, effort)[1:].tolist()]


def _firsts(nodes: int, seed: int) -> Route:
    starts = _STARTS if nodes <= _MOST_NODES_FOR_MANY_STARTS else 2
    return np.random.default_rng(seed).permutation(nodes)[:starts]
