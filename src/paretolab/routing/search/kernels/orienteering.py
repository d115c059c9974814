"""Choosing the nodes of a route: insertion, exchange and trimming within a budget."""

from typing import NamedTuple

import numpy as np

from paretolab.routing.search.kernels.shortening import double_bridge, shorten
from paretolab.routing.search.kernels.tour import (
    SIZE,
    Search,
    begin,
    below,
    entry,
    inner,
    length_of,
    predecessor,
    restore,
    save,
    successor,
    uniform,
    wake,
)

_LONGEST_CUT = 30
_LARGEST_GROUP = 8
_SHORT_TOUR = 16
_MOST_NODES_TO_POLISH = 500
"""Each exchange takes time that grows with the square of the size."""


class Prizes(NamedTuple):
    worth: np.ndarray
    """0 for a node that is never worth adding."""
    budget: float
    extra: np.ndarray
    """For a node outside the tour, the least length that it adds..."""
    after: np.ndarray
    """...and the node that it then follows."""
    held: np.ndarray
    """Nodes that this round's perturbation moved, and that are not to be moved straight back."""


@inner
def _detour(s: Search, before: int, node: int, beyond: int) -> float:
    return s.cost[node, before] + s.cost[node, beyond] - s.cost[before, beyond]


@inner
def _insert(s: Search, node: int, before: int) -> float:
    """Gives the length added."""
    beyond = successor(s, before)
    for at in range(s.counts[SIZE], s.place[before] + 1, -1):
        s.tour[at] = s.tour[at - 1]
        s.place[s.tour[at]] = at
    s.place[node] = s.place[before] + 1
    s.tour[s.place[node]] = node
    s.counts[SIZE] += 1
    for changed in (before, node, beyond):
        wake(s, changed)
    return _detour(s, before, node, beyond)


@inner
def _remove(s: Search, node: int) -> float:
    """Gives the length saved."""
    before, beyond = predecessor(s, node), successor(s, node)
    s.counts[SIZE] -= 1
    for at in range(s.place[node], s.counts[SIZE]):
        s.tour[at] = s.tour[at + 1]
        s.place[s.tour[at]] = at
    s.place[node] = -1
    wake(s, before)
    wake(s, beyond)
    return _detour(s, before, node, beyond)


@inner
def _price_anywhere(s: Search, p: Prizes, node: int) -> None:
    least, after, before = np.inf, 0, s.tour[s.counts[SIZE] - 1]
    for at in range(s.counts[SIZE]):
        extra = _detour(s, before, node, s.tour[at])
        if extra < least:
            least, after = extra, before
        before = s.tour[at]
    p.extra[node], p.after[node] = least, after


@inner
def _price(s: Search, p: Prizes, node: int, thorough: bool) -> None:
    """Set a node's `extra` and `after`. Unless thorough, only beside three near nodes."""
    if thorough or s.counts[SIZE] <= _SHORT_TOUR:
        _price_anywhere(s, p, node)
        return
    least, after, found = np.inf, -1, 0
    for i in range(s.near.shape[1]):
        other = s.near[node, i]
        if s.place[other] >= 0:
            for before, beyond in ((predecessor(s, other), other), (other, successor(s, other))):
                extra = _detour(s, before, node, beyond)
                if extra < least:
                    least, after = extra, before
            found += 1
            if found == 3:
                break
    p.extra[node], p.after[node] = least, after


@inner
def _fill(s: Search, p: Prizes, spare: float, thorough: bool) -> bool:
    """Insert nodes while they fit, those with most prize for their detour first."""
    for node in range(len(s.place)):
        if s.place[node] < 0 and p.worth[node] > 0:
            _price(s, p, node, thorough)
    size = s.counts[SIZE]
    while True:
        chosen, most = -1, -1.0
        for node in range(len(s.place)):
            if s.place[node] < 0 and p.worth[node] > 0 and p.extra[node] <= spare:
                appeal = p.worth[node] / (max(p.extra[node], 0.0) + s.tolerance)
                if not thorough:
                    appeal *= 0.0 if p.held[node] else 1 + uniform(s)
                if appeal > most:
                    chosen, most = node, appeal
        if chosen < 0:
            return s.counts[SIZE] > size
        before, beyond = p.after[chosen], successor(s, p.after[chosen])
        spare -= _insert(s, chosen, before)
        for node in range(len(s.place)):
            if s.place[node] < 0 and p.worth[node] > 0:
                if p.after[node] == before:
                    _price(s, p, node, thorough)
                for a, b in ((before, chosen), (chosen, beyond)):
                    extra = _detour(s, a, node, b)
                    if extra < p.extra[node]:
                        p.extra[node], p.after[node] = extra, a


@inner
def _exchange(s: Search, p: Prizes, spare: float) -> bool:
    """Swap a visited node for a richer one, the most gaining swap that fits. Follows `_fill`."""
    most, leaving, coming, follows = 0.0, -1, -1, -1
    for at in range(s.counts[SIZE]):
        old = s.tour[at]
        before, beyond = predecessor(s, old), successor(s, old)
        room = spare + _detour(s, before, old, beyond)
        for new in range(len(s.place) if old else 0):
            if s.place[new] < 0 and p.worth[new] - p.worth[old] > most:
                if _detour(s, before, new, beyond) <= room:
                    most, leaving, coming, follows = p.worth[new] - p.worth[old], old, new, before
                elif p.extra[new] <= room and p.after[new] not in (before, old):
                    most, leaving, coming = p.worth[new] - p.worth[old], old, new
                    follows = p.after[new]
    if leaving < 0:
        return False
    _remove(s, leaving)
    _insert(s, coming, follows)
    return True


@inner
def _trim(s: Search, p: Prizes) -> None:
    """Drop nodes until the tour fits, those with least prize for their detour first."""
    while length_of(s) > p.budget:
        chosen, least = -1, np.inf
        for at in range(s.counts[SIZE]):
            node = s.tour[at]
            saving = _detour(s, predecessor(s, node), node, successor(s, node))
            merit = np.inf if p.held[node] else p.worth[node] / (max(saving, 0.0) + s.tolerance)
            if node and merit <= least:
                chosen, least = node, merit
        _remove(s, chosen)


@inner
def _cut_poorest_path(s: Search, p: Prizes) -> None:
    """Drop the path of least prize whose loss makes the tour fit, if there is one.

    `_trim` never gives up a distant group, since no single node of it saves much.
    """
    excess = length_of(s) - p.budget
    least, chosen, count = np.inf, -1, 0
    for at in range(s.counts[SIZE] if excess > 0 else 0):
        node = s.tour[at]
        before = predecessor(s, node)
        lost, path, nodes = 0.0, s.cost[before, node], 0
        while node and not p.held[node] and lost + p.worth[node] < least:
            beyond = successor(s, node)
            lost, path, nodes = lost + p.worth[node], path + s.cost[node, beyond], nodes + 1
            if path - s.cost[before, beyond] >= excess:
                least, chosen, count = lost, before, nodes
            node = beyond
    for _ in range(count):
        _remove(s, successor(s, chosen))


@inner
def _perturb_route(s: Search, p: Prizes) -> None:
    """Force a group of nodes in, cut a path out, or reorder. The tour fits afterwards."""
    size, choice = s.counts[SIZE], uniform(s)
    centre = below(s, len(s.place))
    if choice < 0.1:
        double_bridge(s)
    elif s.place[centre] < 0:
        wanted = 1 + int(uniform(s) ** 2 * _LARGEST_GROUP)
        for i in range(-1, s.near.shape[1]):
            node = centre if i < 0 else s.near[centre, i]
            if wanted and s.place[node] < 0 and p.worth[node] > 0:
                _price_anywhere(s, p, node)
                _insert(s, node, p.after[node])
                p.held[node], wanted = True, wanted - 1
    else:
        for _ in range(1 + int(uniform(s) ** 2 * min(_LONGEST_CUT, size / 2))):
            node, centre = centre, successor(s, centre)
            if node and s.place[node] >= 0:
                _remove(s, node)
                p.held[node] = True
    shorten(s)
    if choice > 0.6:
        _cut_poorest_path(s, p)
    _trim(s, p)


@inner
def _settle_route(s: Search, p: Prizes, thorough: bool) -> tuple[float, float]:
    """Shorten, insert and, if thorough, exchange, until nothing helps. Gives prize and length."""
    shorten(s)
    while True:
        spare = p.budget - length_of(s)
        if _fill(s, p, spare, thorough):
            if shorten(s) == 0 and not thorough:
                break
        elif thorough and _exchange(s, p, spare):
            shorten(s)
        else:
            break
    for node in range(len(s.place)):
        p.held[node] = False
    # A sum in another order may differ in its last digit.
    _trim(s, p)
    prize = 0.0
    for node in range(len(s.place)):
        prize += p.worth[node] if s.place[node] >= 0 else 0.0
    return prize, length_of(s)


@entry
def anneal_route(
    s: Search, p: Prizes, start: np.ndarray, heats: np.ndarray, toll: float, best: np.ndarray
) -> int:
    """As `anneal_tour`, for the most prize within the budget. Gives the size of `best`.

    Rounds are judged by prize less `toll` for each unit of length, since spare length has a use.
    """
    begin(s, start)
    shorten(s)
    _trim(s, p)
    small = len(s.place) <= _MOST_NODES_TO_POLISH
    most, shortest, kept_value, best_size, kept_size = -1.0, 0.0, -np.inf, 0, 0
    for turn in range(-1, len(heats)):
        perturbed = turn >= 0
        if perturbed:
            _perturb_route(s, p)
        prize, length = _settle_route(s, p, small and not perturbed)
        if prize > most or (prize == most and length < shortest - s.tolerance):
            if small and perturbed:
                prize, length = _settle_route(s, p, small)
            most, shortest, best_size = prize, length, save(s, best)
        value = prize - toll * length
        if not perturbed or value - kept_value >= heats[turn] * np.log(uniform(s)):
            kept_value, kept_size = value, save(s, s.kept)
        else:
            restore(s, s.kept, kept_size)
    return best_size
