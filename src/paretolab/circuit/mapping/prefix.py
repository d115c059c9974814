"""The final adder's prefix graph, fitted to when its columns arrive.

Node (i, j) covers columns i down to j. It is made of (i, k) and (k - 1, j), where k is
`split[i, j]`; the graph is whatever the carries (i, 0) reach. `model` holds a node's delay, the
delay of each sink, the areas of a node's generate and transmit cells, and the delay weight.
"""

import math

import numpy as np

from paretolab.circuit.compiling import entry, inner
from paretolab.circuit.netlist.chance import below, uniform
from paretolab.circuit.netlist.graph import Graph

NODE_NS, SINK_NS, GENERATE_AREA, TRANSMIT_AREA, DELAY_WEIGHT = range(5)
_DEADLINES = 9


@inner
def count_sinks(split: np.ndarray, sinks: np.ndarray, n: int) -> None:
    for i in range(n):
        for j in range(i + 1):
            sinks[i, j] = j == 0
    for i in range(n - 1, 0, -1):
        for j in range(i):
            if sinks[i, j]:
                sinks[i, split[i, j]] += 1
                sinks[split[i, j] - 1, j] += 1


@inner
def _cost(
    split: np.ndarray, sinks: np.ndarray, times: np.ndarray, ready: np.ndarray, model: np.ndarray
) -> float:
    n = len(ready)
    count_sinks(split, sinks, n)
    area, latest = 0.0, -1e3
    for i in range(n):
        for j in range(i, -1, -1):
            if sinks[i, j]:
                time = ready[i]
                if j < i:
                    time = max(times[i, split[i, j]], times[split[i, j] - 1, j]) + model[NODE_NS]
                    area += model[GENERATE_AREA] + (j > 0) * model[TRANSMIT_AREA]
                # Beyond a few sinks a buffer takes over, and delay grows slowly.
                load = sinks[i, j] if sinks[i, j] <= 4 else 2 * math.sqrt(sinks[i, j])
                times[i, j] = time + load * model[SINK_NS]
        latest = max(latest, times[i, 0])
    softness, paths = 0.2 * model[NODE_NS], 0.0
    for i in range(n):
        paths += math.exp((times[i, 0] - latest) / softness)
    return area + model[DELAY_WEIGHT] * (latest + softness * math.log(paths))


@inner
def _meet(
    split: np.ndarray, required: np.ndarray, earliest: np.ndarray, n: int, due: float, step: float
) -> None:
    """Make each node as much like a ripple as its deadline allows, reusing nodes where it can."""
    for i in range(n):
        for j in range(i + 1):
            required[i, j] = due if j == 0 else math.inf
    for i in range(n - 1, 0, -1):
        for j in range(i):
            if required[i, j] < math.inf:
                limit = max(required[i, j], earliest[i, j]) - step + 1e-9
                best = -1
                for k in range(i, j, -1):
                    shared = (k - 1 == j) or required[k - 1, j] < math.inf
                    if max(earliest[i, k], earliest[k - 1, j]) <= limit and shared > best:
                        best, split[i, j] = shared, k
                k = split[i, j]
                required[i, k] = min(required[i, k], limit)
                required[k - 1, j] = min(required[k - 1, j], limit)


@inner
def _reuse(g: Graph, split: np.ndarray, sinks: np.ndarray, i: int, j: int) -> None:
    """Split a node that is not in the graph yet where its parts most nearly are."""
    best = -1.0
    if not sinks[i, j]:
        for k in range(j + 1, i + 1):
            score = (sinks[i, k] > 0) + (sinks[k - 1, j] > 0) + uniform(g)
            if score > best:
                best, split[i, j] = score, k


@entry
def fit_prefix(
    g: Graph, ready: np.ndarray, model: np.ndarray, trials: int, work: np.ndarray, times: np.ndarray
) -> None:
    """Leave the splits in `work[0]` and the sinks in `work[1]`. Both arrays are (3, n, n).

    The best of a few greedy graphs is then annealed for `trials` moves.
    """
    n, split, sinks, trial_sinks, earliest = len(ready), work[0], work[1], work[2], times[1]
    step = model[NODE_NS] + 2 * model[SINK_NS]
    fastest = ripple = ready[0]
    for i in range(n):
        earliest[i, i] = ready[i]
        for j in range(i - 1, -1, -1):
            earliest[i, j] = math.inf
            for k in range(i, j, -1):
                time = max(earliest[i, k], earliest[k - 1, j]) + step
                if time < earliest[i, j]:
                    earliest[i, j], split[i, j] = time, k
        fastest, ripple = max(fastest, earliest[i, 0]), max(ripple, ready[i]) + step

    cost, best_due = math.inf, ripple
    for i in range(_DEADLINES):
        due = fastest + (ripple - fastest) * (i / (_DEADLINES - 1)) ** 2.5
        _meet(split, times[2], earliest, n, due, step)
        found = _cost(split, sinks, times[0], ready, model)
        if found < cost:
            cost, best_due = found, due
    _meet(split, times[2], earliest, n, best_due, step)
    cost = _cost(split, sinks, times[0], ready, model)

    for trial in range(trials if n > 2 else 0):
        i = j = 0
        while i == j or not sinks[i, j]:
            i = below(g, n)
            j = below(g, i + 1)
        old, k = split[i, j], j + 1 + below(g, i - j)
        if k == old:
            continue
        split[i, j] = k
        _reuse(g, split, sinks, i, k)
        _reuse(g, split, sinks, k - 1, j)
        found = _cost(split, trial_sinks, times[0], ready, model)
        temperature = 0.6 * model[GENERATE_AREA] * (1 - trial / trials)
        if found - cost < -temperature * math.log(uniform(g)):
            cost = found
            sinks, trial_sinks = trial_sinks, sinks
        else:
            split[i, j] = old
    count_sinks(split, work[1], n)
