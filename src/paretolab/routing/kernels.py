"""The decoder's inner loops, compiled for a CPU, where torch spends its time on tiny operations.

`Tables.outputs` and `rollouts.play` say what they compute, and do the same in torch for a GPU.
`factors` is the exponential of `Tables.glimpse`, so that a glimpse needs none of its own.
A kind of problem may call `decide` from a compiled loop of its own, so this lies below the kinds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretolab.compiling import Compiler

Floats = NDArray[np.float32]
Whole = NDArray[np.int64]
Mask = NDArray[np.bool_]

BUDGET_LEVELS = 48
"""The decoder knows the share of the budget that is left to this many levels."""

_ZERO, _ONE = np.float32(0), np.float32(1)
_exact, _sums_in_any_order = Compiler(), Compiler(fastmath=("reassoc", "contract", "nsz"))


@_sums_in_any_order
def _attend(factors: Floats, rows: Whole, allowed: Mask, weights: Floats) -> None:
    """For one instance, fill `weights`, (states, heads, nodes)."""
    states, heads, nodes = weights.shape
    mask = np.empty(nodes, np.float32)
    for state in range(states):
        here, goal = np.uint64(rows[state, 0]), np.uint64(rows[state, 1])
        for node in range(nodes):
            mask[node] = allowed[state, node]
        for head in range(heads):
            total = _ZERO
            for node in range(nodes):
                weight = factors[here, head, node] * factors[goal, head, node] * mask[node]
                weights[state, head, node] = weight
                total += weight
            scale = _ONE / total
            for node in range(nodes):
                weights[state, head, node] *= scale


@_sums_in_any_order
def _read(weights: Floats, values: Floats, direct: Floats, rows: Whole, out: Floats) -> None:
    np.dot(weights.reshape(len(weights), -1), values, out)
    for state in range(len(out)):
        here, goal = np.uint64(rows[state, 0]), np.uint64(rows[state, 1])
        for column in range(out.shape[1]):
            out[state, column] += direct[here, column] + direct[goal, column]


@_exact
def forward(factors: Floats, values: Floats, direct: Floats, rows: Whole, allowed: Mask) -> Floats:
    count, states, nodes = allowed.shape
    out = np.empty((count, states, values.shape[2]), np.float32)
    weights = np.empty((states, factors.shape[2], nodes), np.float32)
    for i in range(count):
        _attend(factors[i], rows[i], allowed[i], weights)
        _read(weights, values[i], direct[i], rows[i], out[i])
    return out


@_sums_in_any_order
def backward(
    factors: Floats, values: Floats, rows: Whole, allowed: Mask, d_out: Floats
) -> tuple[Floats, Floats, Floats]:
    """The gradients of the tables `glimpse`, `values` and `direct`."""
    count, states, columns = d_out.shape
    _, places, heads, nodes = factors.shape
    d_glimpse, d_values = np.zeros_like(factors), np.empty_like(values)
    d_direct = np.zeros((count, places, columns), np.float32)
    weights = np.empty((states, heads, nodes), np.float32)
    d_weights = np.empty_like(weights)
    for i in range(count):
        _attend(factors[i], rows[i], allowed[i], weights)
        np.dot(weights.reshape(states, -1).T, d_out[i], d_values[i])
        np.dot(d_out[i], values[i].T, d_weights.reshape(states, -1))
        for state in range(states):
            for head in range(heads):
                mean = _ZERO
                for node in range(nodes):
                    mean += weights[state, head, node] * d_weights[state, head, node]
                for node in range(nodes):
                    centred = d_weights[state, head, node] - mean
                    d_weights[state, head, node] = weights[state, head, node] * centred
        _add_rows(d_weights.reshape(states, -1), rows[i], d_glimpse[i].reshape(places, -1))
        _add_rows(d_out[i], rows[i], d_direct[i])
    return d_glimpse, d_values, d_direct


@_sums_in_any_order
def _add_rows(terms: Floats, rows: Whole, table: Floats) -> None:
    for state in range(len(terms)):
        for which in range(2):
            row = np.uint64(rows[state, which])
            for column in range(terms.shape[1]):
                table[row, column] += terms[state, column]


@_exact
def _choose(
    scores: Floats, allowed: Mask, sums: Floats, clip: float, temperature: float, draw: float
) -> int:
    """The best allowed node if `draw` is over 1, and else the one at that quantile."""
    best, top = -1, np.float32(-np.inf)
    for node in range(len(allowed)):
        if allowed[node] and (best < 0 or scores[node] > top):
            best, top = node, scores[node]
    if draw > 1:
        return best
    total, limit, sharpness = _ZERO, np.float32(clip), np.float32(1 / temperature)
    top = limit * math.tanh(top) if clip else top
    for node in range(len(allowed)):
        if allowed[node]:
            score = limit * math.tanh(scores[node]) if clip else scores[node]
            total += math.exp((score - top) * sharpness)
        sums[node] = total
    for node in range(len(allowed)):
        if sums[node] >= draw * total and allowed[node]:
            return node
    return best


class Play(NamedTuple):
    """A batch of episodes under way. Most arrays start with (instances, rollouts)."""

    tables: tuple[Floats, Floats, Floats]
    has_budget: bool
    budget: Floats
    clip: float
    temperature: float
    draws: Floats
    first_moves: Whole
    state: tuple[np.ndarray, ...]
    """What is seen of `State`, which the environment keeps up to date."""
    history: tuple[np.ndarray, ...]
    """The same before each step, for as many steps as it has."""
    actions: Whole
    rewards: Floats
    discount: Floats
    """These three start as 0, and have an axis of steps. The environment fills the last two."""
    scratch: tuple[Whole, Floats, Floats, Floats]


def scratch(factors: Floats, values: Floats, rollouts: int) -> tuple[Whole, Floats, Floats, Floats]:
    heads, nodes = factors.shape[2:]
    shapes = (nodes,), (rollouts, heads, nodes), (rollouts, values.shape[2])
    sums, weights, scores = (np.empty(shape, np.float32) for shape in shapes)
    return np.empty((rollouts, 2), np.int64), sums, weights, scores


@_exact
def decide(play: Play, i: int, step: int) -> bool:
    """Record instance i's state, and choose its actions. False once all its episodes are done."""
    current, first, remaining, allowed = play.state
    currents, firsts, remainders, masks = play.history
    rows, sums, weights, scores = play.scratch
    actions, discount, draws = play.actions, play.discount, play.draws
    _, rollouts, nodes = allowed.shape
    going = step == 0
    for r in range(rollouts):
        going |= discount[i, r, step - 1] > 0
        if step < currents.shape[2]:
            currents[i, r, step], firsts[i, r, step] = current[i, r], first[i, r]
            remainders[i, r, step] = remaining[i, r]
            kept, mask = masks[i, r, step], allowed[i, r]
            for node in range(nodes):
                kept[node] = mask[node]
    if not going:
        return False
    for r in range(rollouts):
        goal = first[i, r]
        if play.has_budget:
            share = remaining[i, r] / max(play.budget[i], np.float32(1e-9))
            goal = min(max(int(share * np.float32(BUDGET_LEVELS)), 0), BUDGET_LEVELS - 1)
        rows[r, 0], rows[r, 1] = current[i, r], nodes + 1 + goal
    factors, values, direct = play.tables
    _attend(factors[i], rows, allowed[i], weights)
    _read(weights, values[i], direct[i], rows, scores)
    for r in range(rollouts):
        move = -1 if step else play.first_moves[i, r]
        if move < 0:
            draw = draws[i, r, step]
            move = _choose(scores[r], allowed[i, r], sums, play.clip, play.temperature, draw)
        actions[i, r, step] = move
    return True


@_exact
def decide_all(play: Play, step: int) -> None:
    """An instance whose episodes are all done takes the moves that are allowed."""
    allowed = play.state[3]
    for i in range(len(allowed)):
        if not decide(play, i, step):
            for r in range(allowed.shape[1]):
                play.actions[i, r, step] = allowed[i, r].argmax()
