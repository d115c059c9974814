"""Local search from several starting routes, of which the better get more rounds of annealing."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from paretolab.routing.search.kernels.neighbours import choose_near
from paretolab.routing.search.kernels.orienteering import Prizes, anneal_route
from paretolab.routing.search.kernels.shortening import anneal_tour
from paretolab.routing.search.kernels.tour import RANDOM, Search

Floats = NDArray[np.float64]
Route = NDArray[np.int64]
"""The visited nodes in order, without the return to the first."""

_SURVIVORS = (12, 4, 1)
"""How many routes go into each stage. The stages share the rounds equally."""
_LARGE = 1500
"""A longer route needs all of the rounds for itself."""
_TOUR_NEAR, _ROUTE_NEAR = 8, 16
_TOUR_HEAT = 0.2
"""At the start of annealing, in mean edges."""
_ROUTE_HEAT = 0.2
"""The same in mean prizes."""
_TOLL = 0.4
"""What a whole budget of spare length is worth, as a share of the route's prize."""
_ROWS_AT_ONCE = 256


class Improver(Protocol):
    def anneal(self, route: Route, rounds: int) -> Route: ...

    def rank(self, route: Route) -> tuple[float, ...]:
        """Lower is better."""


def improve(improver: Improver, starts: Iterable[Route], rounds: int) -> Route:
    """The best route found, from node 0. With no rounds, the best of the starts' local optima."""
    routes = [improver.anneal(start, 0) for start in starts]
    stages = _SURVIVORS if len(routes[0]) <= _LARGE else (1,)
    for survivors in stages if rounds else ():
        # Equal ranks almost always mean the same route.
        distinct = {improver.rank(route): route for route in routes}
        best = [distinct[rank] for rank in sorted(distinct)]
        each = rounds // (len(stages) * survivors)
        routes = [improver.anneal(best[k % len(best)], each) for k in range(survivors)]
    return from_depot(min(routes, key=improver.rank))


def from_depot(route: Route) -> Route:
    return np.roll(route, -int(route.argmin()))


def route_length(cost: Floats, route: Route) -> float:
    return float(cost[route[:-1], route[1:]].sum() + cost[route[-1], route[0]])


class TourSearch:
    """2-opt and Or-opt. An edge is kept in the tour by a cost far below 0."""

    def __init__(self, cost: Floats) -> None:
        self._search = _new_search(cost, _TOUR_NEAR)

    def anneal(self, route: Route, rounds: int) -> Route:
        edge = np.maximum(self._search.cost[route[:-1], route[1:]], 0).sum() / len(route)
        best = np.empty(len(route), np.int64)
        heats = _cooling(_TOUR_HEAT * edge, rounds if len(route) > 4 else 0)
        anneal_tour(self._search, np.array(route, np.int64), heats, best)
        return best

    def rank(self, route: Route) -> tuple[float, ...]:
        return (round(route_length(self._search.cost, route) / self._search.tolerance),)


class OrienteeringSearch:
    """Insertion and exchange, with the moves of `TourSearch`. A start may exceed the budget."""

    def __init__(self, cost: Floats, prizes: Floats, budget: float) -> None:
        nodes = len(cost)
        self._search = _new_search(cost, _ROUTE_NEAR)
        worth = np.array(prizes, np.float64)
        worth[0] = 0
        extra, after, held = np.zeros(nodes), np.zeros(nodes, np.int64), np.zeros(nodes, bool)
        self._prizes = Prizes(worth, float(budget), extra, after, held)

    def anneal(self, route: Route, rounds: int) -> Route:
        worth, budget = self._prizes.worth, self._prizes.budget
        prize = worth[route].sum()
        heats = _cooling(_ROUTE_HEAT * prize / len(route), rounds if len(worth) > 1 else 0)
        toll = _TOLL * prize / budget if budget else 0.0
        best = np.empty(len(worth), np.int64)
        start = np.array(route, np.int64)
        return best[: anneal_route(self._search, self._prizes, start, heats, toll, best)]

    def rank(self, route: Route) -> tuple[float, ...]:
        length = round(route_length(self._search.cost, route) / self._search.tolerance)
        return -float(self._prizes.worth[np.sort(route)].sum()), length


def _cooling(heat: float, rounds: int) -> Floats:
    return heat * np.arange(rounds, 0, -1) / max(rounds, 1)


def _new_search(cost: Floats, neighbours: int) -> Search:
    cost, nodes = np.ascontiguousarray(cost, np.float64), len(cost)
    near = np.zeros((nodes, min(neighbours, nodes - 1)), np.int64)
    for first in range(0, nodes, _ROWS_AT_ONCE):
        rows = cost[first : first + _ROWS_AT_ONCE].copy()
        np.fill_diagonal(rows[:, first:], np.inf)
        orders = np.argsort(rows, axis=1, kind="stable")[:, :-1]
        choose_near(cost, first, orders.copy(), near)
    tour, place, waiting, kept = np.zeros((4, nodes), np.int64)
    counts = np.zeros(3, np.int64)
    counts[RANDOM] = 20_190_207
    tolerance = 1e-12 * float(max(cost.max(), -cost.min())) or 1e-12
    is_waiting = np.zeros(nodes, bool)
    return Search(cost, near, tour, place, waiting, is_waiting, counts, kept, tolerance)
