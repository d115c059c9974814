"""A method added from outside the package: take each action as often as the expert does."""

import json
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat

from paretolab import Context
from paretolab.offline.methods import OfflineMethod
from paretolab.offline.policy import Policy


class Habit(OfflineMethod):
    datasets = ("expert",)

    smoothing: PositiveFloat = 1.0
    """Added to each action's count."""

    def train(self, study: object, context: Context) -> None:
        from paretolab.offline.datasets import load

        expert = load("expert", context.datasets)
        counts = np.bincount(expert.action, minlength=expert.action_count) + self.smoothing
        (context.folder / "counts.json").write_text(json.dumps(counts.tolist()))

    def policy(self, trained: Path) -> Policy:
        return HabitPolicy(np.array(json.loads((trained / "counts.json").read_text())))


class HabitPolicy(Policy):
    def __init__(self, counts: np.ndarray) -> None:
        self.counts = counts

    def probabilities(self, obs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        weights = allowed * self.counts
        return weights / weights.sum(axis=1, keepdims=True)
