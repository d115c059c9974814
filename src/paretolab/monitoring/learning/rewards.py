"""The two rewards. Each takes a step in the world, and returns every episode's reward for it."""

import numpy as np

from paretolab.monitoring.constants import SENSING_INTERVAL
from paretolab.monitoring.world.simulation import Sensed, World


def published(world: World, actions: np.ndarray, sensed: Sensed | None = None) -> np.ndarray:
    """Pays for each fall in a target's uncertainty. Losing a target costs nothing."""
    before = world.uncertainty(world.agent.rows)
    world.step(actions, sensed)
    fall = np.maximum(before - world.uncertainty(world.agent.rows), 0)
    return np.asarray(5 * fall.sum(1) - 0.1)


def objective(
    world: World, actions: np.ndarray, unseen_weight: float = 0.0, sensed: Sensed | None = None
) -> np.ndarray:
    """Minus the uncertainty, summed over the distance, so that an episode's sum is its metric.

    `unseen_weight` also charges for the time since the most neglected target was seen.
    """
    agent = world.agent
    cost = np.zeros(len(agent.rows))

    def charge(rows: np.ndarray, seen: np.ndarray) -> None:
        if sensed:
            sensed(rows, seen)
        cost[rows] += world.uncertainty(rows).sum(1) / agent.belief.targets[rows]
        if unseen_weight:
            cost[rows] += unseen_weight * (agent.unseen * agent.present)[rows].max(1)

    world.step(actions, charge)
    return -SENSING_INTERVAL * cost
