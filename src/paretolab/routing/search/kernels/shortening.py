"""Shortening a tour by 2-opt and Or-opt, and annealing it with double bridges."""

import numpy as np

from paretolab.routing.search.kernels.tour import (
    SIZE,
    WAITING,
    Search,
    begin,
    below,
    beside,
    between,
    entry,
    inner,
    predecessor,
    restore,
    save,
    successor,
    uniform,
    wake,
)

_WALK_STEPS = 12


@inner
def _flip(s: Search, before: int, first: int, last: int) -> float:
    """Reverse the path from `first` to `last` that leads away from `before`. Gives the gain."""
    size = s.counts[SIZE]
    if successor(s, before) == first:
        low, high, beyond = s.place[first], s.place[last], successor(s, last)
    else:
        low, high, beyond = s.place[last], s.place[first], predecessor(s, last)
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
        wake(s, node)
    removed = s.cost[before, first] + s.cost[last, beyond]
    return removed - s.cost[before, last] - s.cost[first, beyond]


@inner
def _move(s: Search, t1: int, way: int) -> float:
    """Make the first shortening 2-opt or Or-opt move that drops the edge from t1 along `way`.

    In Lin and Kernighan's names, t1-t2, t3-t4 and t5-t6 go, and t2-t3, t4-t5 and t6-t1 come.
    Or-opt here moves a path of any length, in either direction. Gives the gain, or 0.
    """
    cost, t2 = s.cost, beside(s, t1, way)
    for i in range(s.near.shape[1]):
        t3 = s.near[t2, i]
        g1 = cost[t2, t1] - cost[t2, t3]
        if g1 <= s.tolerance:
            break
        if s.place[t3] < 0 or t3 == beside(s, t2, way):
            continue
        for side in (-way, way):
            t4 = beside(s, t3, side)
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
                inside = between(s, t2, t5, t3, way)
                if side != way:
                    t6 = beside(s, t5, way if inside else -way)
                    if t6 != t4 and g2 + cost[t5, t6] - cost[t1, t6] > s.tolerance:
                        return _flip(s, t1, t2, t4) + _flip(s, t1, t4, t6)
                elif inside:
                    t6 = beside(s, t5, way)
                    if g2 + cost[t5, t6] - cost[t1, t6] > s.tolerance:
                        return _flip(s, t1, t2, t3) + _flip(s, t1, t3, t6) + _flip(s, t3, t5, t2)
                    t6 = beside(s, t5, -way)
                    if t5 != t2 and g2 + cost[t5, t6] - cost[t1, t6] > s.tolerance:
                        return _flip(s, t1, t2, t6) + _flip(s, t2, t5, t3)
    return 0.0


@inner
def shorten(s: Search) -> float:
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
def wander(s: Search, node: int) -> int:
    """The place in the tour of a random node not far from `node`."""
    for _ in range(_WALK_STEPS + below(s, _WALK_STEPS)):
        other = s.near[node, below(s, s.near.shape[1])]
        if s.place[other] >= 0:
            node = other
    return s.place[node]


@inner
def in_order(i: int, j: int, k: int, m: int) -> tuple[int, int, int, int]:
    i, j, k, m = min(i, j), max(i, j), min(k, m), max(k, m)
    i, k, j, m = min(i, k), max(i, k), min(j, m), max(j, m)
    return i, min(j, k), max(j, k), m


@inner
def double_bridge(s: Search) -> float:
    """Cut four edges that lie close, and turn the paths A B C D into A D C B. Gives the gain."""
    i = below(s, s.counts[SIZE])
    node = s.tour[i]
    i, j, k, m = in_order(i, wander(s, node), wander(s, node), wander(s, node))
    if not i < j < k < m:
        return 0.0
    a, b_end, c_end, d_end = s.tour[i], s.tour[j], s.tour[k], s.tour[m]
    b, c, d = s.tour[i + 1], s.tour[j + 1], s.tour[k + 1]
    gain = _flip(s, a, b, d_end) + _flip(s, a, d_end, d)
    return gain + _flip(s, d_end, c_end, c) + _flip(s, c_end, b_end, b)


@inner
def judge(s: Search, gain: float, heat: float, above_best: float, best: np.ndarray) -> float:
    """Keep a round's tour or go back. Gives how much longer the kept tour is than `best`."""
    if gain < heat * np.log(uniform(s)):
        restore(s, s.kept, s.counts[SIZE])
        return above_best
    save(s, s.kept)
    if above_best - gain >= -s.tolerance:
        return above_best - gain
    save(s, best)
    return 0.0


@entry
def anneal_tour(s: Search, start: np.ndarray, heats: np.ndarray, best: np.ndarray) -> None:
    """Shorten `start`, then perturb and shorten it once for each heat, and fill `best`.

    A round that adds length x is kept with probability exp(-x / heat).
    """
    begin(s, start)
    shorten(s)
    save(s, best)
    save(s, s.kept)
    above_best = 0.0
    for heat in heats:
        above_best = judge(s, double_bridge(s) + shorten(s), heat, above_best, best)
