"""What an extended network sees as well: the teammates, and where unknown targets may be."""

import numpy as np

from paretolab.monitoring.learning.attended import MOST_ATTENDED_IF_EXTENDED
from paretolab.monitoring.planning.claims import first_there, travel_times
from paretolab.monitoring.planning.edges import Edges
from paretolab.monitoring.planning.stations import attraction
from paretolab.monitoring.planning.unknown import unknown
from paretolab.monitoring.world.knowledge import Knowledge

TEAM_FEATURES, SWEEP_FEATURES, SEARCH_FEATURES, GOAL_FEATURES = 5, 3, 14, 4
_FARTHEST = 1.5
_REACHES = 0.15, 0.6
"""What is this much farther from a node pulls e times less."""


def team_features(agent: Knowledge, view: np.ndarray) -> list[np.ndarray]:
    """Each broadcasts to (episodes, view). All are 0 for a lone agent."""
    if agent.capacity.agents == 1:
        return [np.zeros(1)] * TEAM_FEATURES
    times = _teammates_times(agent, view)
    soonest = np.minimum(times.min(1), _FARTHEST)
    return [
        3 * np.exp(-times / 0.15).sum(1),
        2 * np.exp(-times / 0.5).sum(1),
        np.clip(10 * (soonest - soonest[:, :1]), -3, 3),
        2 * (1 - first_there(agent, view)),
        np.log(agent.active.sum(1, keepdims=True).clip(1)),
    ]


def sweep_features(agent: Knowledge, view: np.ndarray) -> list[np.ndarray]:
    """How lately each node was searched. All are 0 where every target is known."""
    if not agent.conditions.come_and_go:
        return [np.zeros(1)] * SWEEP_FEATURES
    points, time = np.take_along_axis(agent.points, view, 1), agent.time[:, None]
    std = agent.belief.predict(agent.rows, points, time, agent.belief.targets[:, None])[1][:, 0]
    age = time - np.take_along_axis(agent.swept, view, 1)
    return [2 * (1 - std), 2 * np.exp(-age / 3), 2 * np.exp(-age / 20)]


def search_features(agent: Knowledge, view: np.ndarray) -> list[np.ndarray]:
    """Each is (episodes, view): what lies beyond the view and the attended targets, as the planner
    pictures it. All are 0 on a small site with few targets that are all known."""
    features = np.zeros((SEARCH_FEATURES, *view.shape))
    extent, crowded = agent.conditions.extent, agent.belief.targets > MOST_ATTENDED_IF_EXTENDED
    wide = max(extent.real, extent.imag) > 1
    if not len(rows := np.flatnonzero(crowded | wide | agent.conditions.come_and_go)):
        return list(features)
    expected = agent.particle_filter.expected(agent.rows, agent.time)
    there = agent.particle_filter.still_there(agent.rows, agent.time)
    due = there * agent.unseen / (agent.unseen + 3)
    nodes = np.broadcast_to(np.arange(agent.capacity.nodes), agent.points.shape)
    times, own = travel_times(agent, nodes), first_there(agent, nodes)
    for row in rows.tolist():
        edges, known = Edges.of(agent, row), slice(agent.belief.targets[row])
        count = len(edges.points)
        near, hidden, share = view[row, :count], unknown(agent, row, edges), own[row, :count]
        nearest = np.abs(expected[row, known, None] - edges.points).argmin(1)
        targets = np.bincount(nearest, there[row, known], count) + hidden.at_node
        station = attraction(edges, targets, times[row, :, :count], agent.deciding[row])
        prizes = share * np.stack([hidden.at_node, np.bincount(nearest, due[row, known], count)])
        scale = max(edges.usual / 0.1, 1)  # a coarse roadmap's next nodes are farther off
        pulls = [prizes @ np.exp(-edges.distances[near].T / (r * scale)) for r in _REACHES]
        degree = edges.degrees[near[0]]
        revealed = hidden.on_edge * share[edges.ends] / np.maximum(edges.lengths, 1e-9)
        first = np.zeros(len(near))
        first[1 : degree + 1] = revealed[near[0], :degree]
        lengths = np.abs(edges.points[near] - edges.points[near[0]])
        slopes = [
            (values - values[0]) / np.maximum(lengths, 1e-9)
            for values in (station[near], *pulls[0], *pulls[1])
        ]
        features[:, row, : len(near)] = [
            part for values in (first, revealed[near].max(1), *slopes) for part in _compared(values)
        ]
    return list(features)


def _compared(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Against the largest in view, whatever the site's scale, and as they are."""
    return 2 * values / (np.abs(values).max() + 1e-9), np.arcsinh(2 * values)


def goal_features(agent: Knowledge, goals: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    """Each is (episodes, targets): whose they are to visit."""
    soonest = _teammates_times(agent, goals).min(1)
    return [2 * (1 - shares), 3 * np.exp(-soonest / 0.3), 2 * (1 - first_there(agent, goals))]


def _teammates_times(agent: Knowledge, nodes: np.ndarray) -> np.ndarray:
    """(episodes, agents, nodes): how soon each of the others can be there."""
    others = np.arange(agent.capacity.agents) != agent.deciding[:, None]
    return np.where(others[..., None], travel_times(agent, nodes), np.inf)
