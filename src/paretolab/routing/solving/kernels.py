"""The compiled moves of the local search, over a symmetric matrix of costs.

TSP and OP share this file because numba's cache notices an edit only in a kernel's own file.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

SIZE, WAITING, RANDOM = range(3)
"""The places in `Search.counts`."""
_WALK_STEPS = 12
_LONGEST_CUT = 30
_LARGEST_GROUP = 8
_SHORT_TOUR = 16
_MOST_NODES_TO_POLISH = 500
"""Each exchange takes time that grows with the square of the size."""

# Kernels never allocate, which lets them skip reference counting on every call.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def entry(function: Function) -> Function:
    return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def inner(function: Function) -> Function:
    """A kernel that only kernels call, which compiles sooner without its wrapper."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


class Search(NamedTuple):
    """A closed tour through some of the nodes, and the room to change it. Node 0 is always in."""

    cost: np.ndarray
    near: np.ndarray
    """(nodes, k): the nodes that each node may be joined to, nearest first."""
    tour: np.ndarray
    place: np.ndarray
    """Each node's index in `tour`, or -1."""
    waiting: np.ndarray
    """A stack of the nodes whose edges have changed since they were last looked at."""
    is_waiting: np.ndarray
    counts: np.ndarray
    kept: np.ndarray
    """The tour to go back to if a round makes things worse."""
    tolerance: float
    """A smaller gain in length is taken for rounding."""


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
def _uniform(s: Search) -> float:
    """In (0, 1), from Park and Miller's generator."""
    s.counts[RANDOM] = s.counts[RANDOM] * 48271 % 2147483647
    return s.counts[RANDOM] / 2147483647


@inner
def _below(s: Search, count: int) -> int:
    return int(_uniform(s) * count)


@inner
def _beside(s: Search, node: int, way: int) -> int:
    at, size = s.place[node] + way, s.counts[SIZE]
    return s.tour[size - 1 if at < 0 else 0 if at == size else at]


@inner
def _next(s: Search, node: int) -> int:
    at = s.place[node] + 1
    return s.tour[0 if at == s.counts[SIZE] else at]


@inner
def _previous(s: Search, node: int) -> int:
    at = s.place[node]
    return s.tour[(at if at else s.counts[SIZE]) - 1]


@inner
def _between(s: Search, first: int, node: int, last: int, way: int) -> bool:
    a, b, c = s.place[first] * way, s.place[node] * way, s.place[last] * way
    return a <= b <= c if a <= c else b >= a or b <= c


@inner
def _wake(s: Search, node: int) -> None:
    if not s.is_waiting[node]:
        s.is_waiting[node] = True
        s.waiting[s.counts[WAITING]] = node
        s.counts[WAITING] += 1


@inner
def _length(s: Search) -> float:
    total, last = 0.0, s.tour[s.counts[SIZE] - 1]
    for at in range(s.counts[SIZE]):
        total += s.cost[last, s.tour[at]]
        last = s.tour[at]
    return total


@inner
def _save(s: Search, into: np.ndarray) -> int:
    for at in range(s.counts[SIZE]):
        into[at] = s.tour[at]
    return s.counts[SIZE]


@inner
def _restore(s: Search, saved: np.ndarray, size: int) -> None:
    for node in range(len(s.place)):
        s.place[node] = -1
    for at in range(size):
        s.tour[at] = saved[at]
        s.place[saved[at]] = at
    s.counts[SIZE] = size


@inner
def _flip(s: Search, before: int, first: int, last: int) -> float:
    """Reverse the path from `first` to `last` that leads away from `before`. Gives the gain."""
    size = s.counts[SIZE]
    if _next(s, before) == first:
        low, high, beyond = s.place[first], s.place[last], _next(s, last)
    else:
        low, high, beyond = s.place[last], s.place[first], _previous(s, last)
    span = high - low + 1 + (size if high < low else 0)
    if 2 * span > size:
        # Reversing the rest gives the same cycle.
        low, high, span = (high + 1) % size, (low + size - 1) % size, size - span
    for _ in range(span // 2):
        a, b = s.tour[low], s.tour[high]
        s.tour[low], s.tour[high], s.place[b], s.place[a] = b, a, low, high
        low = 0 if low == size - 1 else low + 1
        high = (high if high else size) - 1
    for node in (before, first, last, beyond):
        _wake(s, node)
    removed = s.cost[before, first] + s.cost[last, beyond]
    return removed - s.cost[before, last] - s.cost[first, beyond]


@inner
def _move(s: Search, t1: int, way: int) -> float:
    """Make the first shortening 2-opt or Or-opt move that drops the edge from t1 along `way`.

    In Lin and Kernighan's names, t1-t2, t3-t4 and t5-t6 go, and t2-t3, t4-t5 and t6-t1 come.
    Or-opt here moves a path of any length, in either direction. Gives the gain, or 0.
    """
    cost, t2 = s.cost, _beside(s, t1, way)
    for i in range(s.near.shape[1]):
        t3 = s.near[t2, i]
        g1 = cost[t2, t1] - cost[t2, t3]
        if g1 <= s.tolerance:
            break
        if s.place[t3] < 0 or t3 == _beside(s, t2, way):
            continue
        for side in (-way, way):
            t4 = _beside(s, t3, side)
            opened = g1 + cost[t4, t3]
            if side != way and opened - cost[t1, t4] > s.tolerance:
                return _flip(s, t1, t2, t4)
            for j in range(s.near.shape[1]):
                t5 = s.near[t4, j]
                g2 = opened - cost[t4, t5]
                if g2 <= s.tolerance:
                    break
                if s.place[t5] < 0 or t5 in (t1, t3):
                    continue
                inside = _between(s, t2, t5, t3, way)
                if side != way:
                    t6 = _beside(s, t5, way if inside else -way)
                    if t6 != t4 and g2 + cost[t5, t6] - cost[t1, t6] > s.tolerance:
                        return _flip(s, t1, t2, t4) + _flip(s, t1, t4, t6)
                elif inside:
                    t6 = _beside(s, t5, way)
                    if g2 + cost[t5, t6] - cost[t1, t6] > s.tolerance:
                        return _flip(s, t1, t2, t3) + _flip(s, t1, t3, t6) + _flip(s, t3, t5, t2)
                    t6 = _beside(s, t5, -way)
                    if t5 != t2 and g2 + cost[t5, t6] - cost[t1, t6] > s.tolerance:
                        return _flip(s, t1, t2, t6) + _flip(s, t2, t5, t3)
    return 0.0


@inner
def _shorten(s: Search) -> float:
    """Make moves around the waiting nodes until none gains. Gives the gain."""
    total = 0.0
    while s.counts[WAITING]:
        s.counts[WAITING] -= 1
        node = s.waiting[s.counts[WAITING]]
        s.is_waiting[node] = False
        if s.place[node] >= 0 and s.counts[SIZE] > 3:
            for way in (1, -1):
                total += _move(s, node, way)
    return total


@inner
def _begin(s: Search, start: np.ndarray) -> None:
    _restore(s, start, len(start))
    for node in start:
        _wake(s, node)


@inner
def _wander(s: Search, node: int) -> int:
    """The place in the tour of a random node not far from `node`."""
    for _ in range(_WALK_STEPS + _below(s, _WALK_STEPS)):
        other = s.near[node, _below(s, s.near.shape[1])]
        if s.place[other] >= 0:
            node = other
    return s.place[node]


@inner
def _double_bridge(s: Search) -> float:
    """Cut four edges that lie close, and turn the paths A B C D into A D C B. Gives the gain."""
    i = _below(s, s.counts[SIZE])
    node = s.tour[i]
    j, k, m = _wander(s, node), _wander(s, node), _wander(s, node)
    i, j, k, m = min(i, j), max(i, j), min(k, m), max(k, m)
    i, k, j, m = min(i, k), max(i, k), min(j, m), max(j, m)
    j, k = min(j, k), max(j, k)
    if not i < j < k < m:
        return 0.0
    a, b_end, c_end, d_end = s.tour[i], s.tour[j], s.tour[k], s.tour[m]
    b, c, d = s.tour[i + 1], s.tour[j + 1], s.tour[k + 1]
    gain = _flip(s, a, b, d_end) + _flip(s, a, d_end, d)
    return gain + _flip(s, d_end, c_end, c) + _flip(s, c_end, b_end, b)


@entry
def anneal_tour(s: Search, start: np.ndarray, heats: np.ndarray, best: np.ndarray) -> None:
    """Shorten `start`, then perturb and shorten it once for each heat, and fill `best`.

    A round that adds length x is kept with probability exp(-x / heat).
    """
    _begin(s, start)
    _shorten(s)
    size = _save(s, best)
    _save(s, s.kept)
    above_best = 0.0
    for heat in heats:
        gain = _double_bridge(s) + _shorten(s)
        if gain < heat * np.log(_uniform(s)):
            _restore(s, s.kept, size)
            continue
        _save(s, s.kept)
        above_best -= gain
        if above_best < -s.tolerance:
            above_best = 0.0
            _save(s, best)


@inner
def _detour(s: Search, before: int, node: int, beyond: int) -> float:
    return s.cost[node, before] + s.cost[node, beyond] - s.cost[before, beyond]


@inner
def _insert(s: Search, node: int, before: int) -> float:
    """Gives the length added."""
    beyond = _next(s, before)
    for at in range(s.counts[SIZE], s.place[before] + 1, -1):
        s.tour[at] = s.tour[at - 1]
        s.place[s.tour[at]] = at
    s.place[node] = s.place[before] + 1
    s.tour[s.place[node]] = node
    s.counts[SIZE] += 1
    for changed in (before, node, beyond):
        _wake(s, changed)
    return _detour(s, before, node, beyond)


@inner
def _remove(s: Search, node: int) -> float:
    """Gives the length saved."""
    before, beyond = _previous(s, node), _next(s, node)
    s.counts[SIZE] -= 1
    for at in range(s.place[node], s.counts[SIZE]):
        s.tour[at] = s.tour[at + 1]
        s.place[s.tour[at]] = at
    s.place[node] = -1
    _wake(s, before)
    _wake(s, beyond)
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
            for before, beyond in ((_previous(s, other), other), (other, _next(s, other))):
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
                    appeal *= 0.0 if p.held[node] else 1 + _uniform(s)
                if appeal > most:
                    chosen, most = node, appeal
        if chosen < 0:
            return s.counts[SIZE] > size
        before, beyond = p.after[chosen], _next(s, p.after[chosen])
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
        before, beyond = _previous(s, old), _next(s, old)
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
    while _length(s) > p.budget:
        chosen, least = -1, np.inf
        for at in range(s.counts[SIZE]):
            node = s.tour[at]
            saving = _detour(s, _previous(s, node), node, _next(s, node))
            merit = np.inf if p.held[node] else p.worth[node] / (max(saving, 0.0) + s.tolerance)
            if node and merit <= least:
                chosen, least = node, merit
        _remove(s, chosen)


@inner
def _cut_poorest_path(s: Search, p: Prizes) -> None:
    """Drop the path of least prize whose loss makes the tour fit, if there is one.

    `_trim` never gives up a distant group, since no single node of it saves much.
    """
    excess = _length(s) - p.budget
    least, chosen, count = np.inf, -1, 0
    for at in range(s.counts[SIZE] if excess > 0 else 0):
        node = s.tour[at]
        before = _previous(s, node)
        lost, path, nodes = 0.0, s.cost[before, node], 0
        while node and not p.held[node] and lost + p.worth[node] < least:
            beyond = _next(s, node)
            lost, path, nodes = lost + p.worth[node], path + s.cost[node, beyond], nodes + 1
            if path - s.cost[before, beyond] >= excess:
                least, chosen, count = lost, before, nodes
            node = beyond
    for _ in range(count):
        _remove(s, _next(s, chosen))


@inner
def _perturb_route(s: Search, p: Prizes) -> None:
    """Force a group of nodes in, cut a path out, or reorder. The tour fits afterwards."""
    size, choice = s.counts[SIZE], _uniform(s)
    centre = _below(s, len(s.place))
    if choice < 0.1:
        _double_bridge(s)
    elif s.place[centre] < 0:
        wanted = 1 + int(_uniform(s) ** 2 * _LARGEST_GROUP)
        for i in range(-1, s.near.shape[1]):
            node = centre if i < 0 else s.near[centre, i]
            if wanted and s.place[node] < 0 and p.worth[node] > 0:
                _price_anywhere(s, p, node)
                _insert(s, node, p.after[node])
                p.held[node], wanted = True, wanted - 1
    else:
        for _ in range(1 + int(_uniform(s) ** 2 * min(_LONGEST_CUT, size / 2))):
            node, centre = centre, _next(s, centre)
            if node and s.place[node] >= 0:
                _remove(s, node)
                p.held[node] = True
    _shorten(s)
    if choice > 0.6:
        _cut_poorest_path(s, p)
    _trim(s, p)


@inner
def _settle_route(s: Search, p: Prizes, thorough: bool) -> tuple[float, float]:
    """Shorten, insert and, if thorough, exchange, until nothing helps. Gives prize and length."""
    _shorten(s)
    while True:
        spare = p.budget - _length(s)
        if _fill(s, p, spare, thorough):
            if _shorten(s) == 0 and not thorough:
                break
        elif thorough and _exchange(s, p, spare):
            _shorten(s)
        else:
            break
    for node in range(len(s.place)):
        p.held[node] = False
    # A sum in another order may differ in its last digit.
    _trim(s, p)
    prize = 0.0
    for node in range(len(s.place)):
        prize += p.worth[node] if s.place[node] >= 0 else 0.0
    return prize, _length(s)


@entry
def anneal_route(
    s: Search, p: Prizes, start: np.ndarray, heats: np.ndarray, toll: float, best: np.ndarray
) -> int:
    """As `anneal_tour`, for the most prize within the budget. Gives the size of `best`.

    Rounds are judged by prize less `toll` for each unit of length, since spare length has a use.
    """
    _begin(s, start)
    _shorten(s)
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
            most, shortest, best_size = prize, length, _save(s, best)
        value = prize - toll * length
        if not perturbed or value - kept_value >= heats[turn] * np.log(_uniform(s)):
            kept_value, kept_size = value, _save(s, s.kept)
        else:
            _restore(s, s.kept, kept_size)
    return best_size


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
