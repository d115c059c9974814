"""A planner that looks several visits ahead, and values each of the current node's edges."""

from dataclasses import dataclass

import numpy as np

from paretolab.monitoring.compiling import compiled
from paretolab.monitoring.knowledge import Knowledge
from paretolab.monitoring.prospects import prospects
from paretolab.monitoring.watcher import Watcher

_MOST_PLANNED = 8
"""Plans cover this many of the most promising targets, which bounds the search."""
_DISCOUNT_RATE = 0.9
_RIPENING = 4.0
"""After this time unseen, a visit has half of its greatest worth."""
_DOUBT = 0.25
"""A visit's worth goes by this power of its chance. It is below 1 because a miss there is usually
followed by a sighting nearby."""
_VISIT_TIME = 0.03
_GRAZE_WEIGHT = 0.05


@dataclass
class LookAhead(Watcher):
    """A visit is worth more the longer its target has gone unseen, and less the later it comes.

    An edge is worth the best order of visits that starts with it, and what its misses would add
    to the Gaussian processes at the targets' borders.
    """

    depth: int = 4
    unseen_weight: float = 0.0

    def act(self, agent: Knowledge) -> np.ndarray:
        return np.asarray(self.values(agent).argmax(1))

    def values(self, agent: Knowledge) -> np.ndarray:
        """(episodes, actions), and minus infinity where there is no edge."""
        view, rows, unseen = agent.view(), agent.rows[:, None], agent.unseen
        seen = prospects(agent, view)
        first = agent.distances[rows, agent.node[:, None], seen.goal]
        # Without the charge for doubt, which lowers a visit's worth here and delays nothing.
        ways = seen.way[:, 1:] - seen.way[:, :1] + first[:, None] + _VISIT_TIME
        legs = agent.distances[rows[..., None], seen.goal[..., None], seen.goal[:, None]]
        odds = seen.chance**_DOUBT
        promise = odds * np.exp(-_DISCOUNT_RATE * first) * (0.1 + unseen)
        planned = np.argsort(-promise, 1, kind="stable")[:, :_MOST_PLANNED].copy()
        counts = np.minimum(agent.belief.targets, _MOST_PLANNED)
        values = np.zeros(ways.shape[:2])
        _value_edges(
            *(planned, counts, first, legs + _VISIT_TIME, unseen, odds, ways),
            *(seen.catch[:, 1:].copy(), self.depth, self.unseen_weight, values),
        )
        ends = np.take_along_axis(agent.points, view[:, 1:], 1)
        values *= np.exp(-_DISCOUNT_RATE * np.abs(ends - agent.position[:, None]))
        deviation = agent.belief.predict(agent.rows, ends, agent.time[:, None])[1]
        values += _GRAZE_WEIGHT * np.einsum("bjt,btj->bj", seen.graze[:, 1:], deviation**2)
        return np.where(agent.allowed, values, -np.inf)


@compiled
def _worth(unseen: float, unseen_weight: float) -> float:
    return unseen / (unseen + _RIPENING) + unseen_weight * unseen


@compiled
def _value_edges(
    planned: np.ndarray,
    counts: np.ndarray,
    first: np.ndarray,
    legs: np.ndarray,
    unseen: np.ndarray,
    odds: np.ndarray,
    ways: np.ndarray,
    catch: np.ndarray,
    depth: int,
    unseen_weight: float,
    values: np.ndarray,
) -> None:
    """Search the orders of visits depth first, then put each edge before each best order."""
    order, when = np.zeros(depth + 1, np.int64), np.zeros(depth + 1)
    gathered, discount = np.zeros(depth + 1), np.zeros(depth + 1)
    for row in range(len(values)):
        count, own = counts[row], planned[row]
        fading = np.exp(-_DISCOUNT_RATE * legs[row])
        nearing = np.exp(-_DISCOUNT_RATE * ways[row])
        for a in range(count):
            for b in range(count):
                if a == b and count > 1:
                    continue
                i, k = own[a], own[b]
                now = _worth(unseen[row, i] + first[row, i], unseen_weight)
                when[1] = first[row, i] + legs[row, i, k]
                later = odds[row, k] * _worth(unseen[row, k] + when[1], unseen_weight)
                order[0], order[1], order[2] = a, b, -1
                gathered[1], discount[1], level = later, 1.0, 2
                while 2 <= level < depth:
                    order[level] += 1
                    if order[level] == count:
                        level -= 1
                        continue
                    repeated = False
                    for earlier in range(level):
                        repeated |= order[earlier] == order[level]
                    if repeated:
                        continue
                    source, end = own[order[level - 1]], own[order[level]]
                    when[level] = when[level - 1] + legs[row, source, end]
                    discount[level] = discount[level - 1] * fading[source, end]
                    worth = _worth(unseen[row, end] + when[level], unseen_weight)
                    gathered[level] = gathered[level - 1] + discount[level] * odds[row, end] * worth
                    later = max(later, gathered[level])
                    if level + 1 < depth:
                        level += 1
                        order[level] = -1
                if count == 1:
                    later = 0.0
                for j in range(values.shape[1]):
                    found = now + nearing[j, k] * later
                    missed = nearing[j, i] * (odds[row, i] * now + fading[i, k] * later)
                    chance = catch[row, j, i]
                    values[row, j] = max(values[row, j], chance * found + (1 - chance) * missed)
