"""What chooses a search's actions. The two here learn nothing, and need no torch."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paretolab.circuit.search.walk.spaces import Node
from paretolab.circuit.search.walk.steps import Step
from paretolab.storage.checkpoint import State


class Player:
    """Takes any allowed action, and keeps the result."""

    def act(
        self, walks: Sequence[tuple[int, Node]], step: int, rng: np.random.Generator
    ) -> list[int]:
        choices = (np.flatnonzero(node.allowed) for _, node in walks)
        return [int(allowed[rng.integers(len(allowed))]) for allowed in choices]

    def keeps(self, drop: float, progress: float, rng: np.random.Generator) -> bool:
        """Whether a walk stays where a step took it. `progress` is the share of budget spent."""
        return True

    def remember(self, steps: Sequence[Step], from_model: bool) -> None:
        """See what the actions led to."""

    def learn(self, step: int, rng: np.random.Generator) -> dict[str, float]:
        """Called after each step, counted from 1. Returns statistics."""
        return {}

    def values(self, walks: Sequence[tuple[int, Node]]) -> np.ndarray:
        """(walks, actions)."""
        return np.zeros((len(walks), len(walks[0][1].allowed)))

    def novelty(self, nodes: Sequence[Node]) -> np.ndarray:
        return np.zeros(len(nodes))

    def save(self, folder: Path) -> None:
        """Leave what has been learnt in the run's folder."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """Take back what `state` gave."""


class Annealer(Player):
    def __init__(self, temperature: tuple[float, float]) -> None:
        self._first, self._last = temperature

    def keeps(self, drop: float, progress: float, rng: np.random.Generator) -> bool:
        temperature = self._first * (self._last / self._first) ** progress
        return drop >= 0 or rng.random() < math.exp(drop / temperature)
