"""Shortening a tour whose costs are asymmetric, by moves that reverse no path.

The moves are those of Kanellakis and Papadimitriou (1980), with three edges and with four.
"""

import numpy as np

from paretolab.routing.search.kernels.shortening import in_order, judge, wander
from paretolab.routing.search.kernels.tour import (
    SIZE,
    WAITING,
    Search,
    begin,
    below,
    between,
    entry,
    inner,
    predecessor,
    save,
    successor,
    uniform,
    wake,
)


@inner
def _reverse(s: Search, low: int, span: int) -> None:
    size = s.counts[SIZE]
    low, high = low % size, (low + span + size - 1) % size
    for _ in range(span // 2):
        a, b = s.tour[low], s.tour[high]
        s.tour[low], s.tour[high], s.place[b], s.place[a] = b, a, low, high
        low = 0 if low == size - 1 else low + 1
        high = (high if high else size) - 1


@inner
def _exchange(s: Search, a: int, b: int, c: int) -> float:
    """Cut after three nodes that come in this order, and exchange two paths. Gives the gain."""
    size, gain = s.counts[SIZE], 0.0
    for node, other in ((a, b), (b, c), (c, a)):
        gain += s.cost[node, successor(s, node)] - s.cost[node, successor(s, other)]
        wake(s, node)
        wake(s, successor(s, node))
    low = s.place[a]
    first, second = (s.place[b] - low) % size, (s.place[c] - s.place[b]) % size
    third = size - first - second
    # Exchanging any two of the three paths gives the same cycle, so the longest stays.
    if first > max(second, third):
        low, first, second = s.place[b], second, third
    elif second > third:
        low, first, second = s.place[c], third, first
    _reverse(s, low + 1, first + second)
    _reverse(s, low + 1, second)
    _reverse(s, low + 1 + second, first)
    return gain


@inner
def _move(s: Search, a: int) -> float:
    """Make the first shortening exchange that drops the edge from `a`. Gives the gain, or 0."""
    cost, after_a = s.cost, successor(s, a)
    for i in range(s.near.shape[1]):
        after_b = s.near[a, i]
        opened = cost[a, after_a] - cost[a, after_b]
        if opened <= s.tolerance:
            break
        b = predecessor(s, after_b)
        for j in range(s.near.shape[1]):
            after_c = s.near[b, j]
            gain = opened + cost[b, after_b] - cost[b, after_c]
            if gain <= s.tolerance:
                break
            c = predecessor(s, after_c)
            gain += cost[c, after_c] - cost[c, after_a]
            if gain > s.tolerance and c != a and between(s, after_b, c, a, 1):
                return _exchange(s, a, b, c)
    return 0.0


@inner
def _shorten(s: Search) -> float:
    total = 0.0
    while s.counts[WAITING]:
        s.counts[WAITING] -= 1
        node = s.waiting[s.counts[WAITING]]
        s.is_waiting[node] = False
        total += _move(s, node)
    return total


@inner
def _kick(s: Search) -> float:
    """Cut four edges that lie close, and turn the paths A B C D into A D C B. Gives the gain."""
    i = below(s, s.counts[SIZE])
    node = s.tour[i]
    j, k, m = wander(s, node), wander(s, node), wander(s, node)
    if uniform(s) < 0.1:
        j, k = below(s, s.counts[SIZE]), below(s, s.counts[SIZE])
    i, j, k, m = in_order(i, j, k, m)
    if not i < j < k < m:
        return 0.0
    a, b, c, d = s.tour[i], s.tour[j], s.tour[k], s.tour[m]
    return _exchange(s, a, b, c) + _exchange(s, a, b, d)


@entry
def anneal_one_way(s: Search, start: np.ndarray, heats: np.ndarray, best: np.ndarray) -> None:
    """As `anneal_tour`."""
    begin(s, start)
    _shorten(s)
    save(s, best)
    save(s, s.kept)
    above_best = 0.0
    for heat in heats:
        above_best = judge(s, _kick(s) + _shorten(s), heat, above_best, best)
