"""Every tree that a run has really evaluated."""

from pathlib import Path
from typing import Self

import numpy as np

from paretolab.analysis.fronts import hypervolume, on_front
from paretolab.circuit.baselines import Baselines
from paretolab.circuit.bench import Bench
from paretolab.circuit.evaluators.choice import Evaluator, evaluator_for
from paretolab.circuit.settings import Direct, Synthesis
from paretolab.circuit.stored import read_record, write_record
from paretolab.circuit.tree import Tree
from paretolab.study.checkpoint import State
from paretolab.study.context import Context

TREES_FILE = "trees.json"
_STORED_TREES = 100
TOTAL_WEIGHT = 5


class Archive:
    """Its length is the budget spent: the distinct trees asked for, whether cached or not."""

    def __init__(self, bench: Bench, evaluator: Evaluator, baselines: Baselines) -> None:
        self.bench, self.evaluator, self.baselines = bench, evaluator, baselines
        self.entries: dict[bytes, tuple[Tree, np.ndarray]] = {}
        self._wallace = np.mean(baselines.wallace, axis=0)

    @classmethod
    def open(cls, bench: Bench, settings: Direct | Synthesis, context: Context) -> Self:
        evaluator = evaluator_for(bench, settings, context.cache)
        return cls(bench, evaluator, Baselines.read(context.datasets["baselines"]))

    def __len__(self) -> int:
        return len(self.entries)

    def measure(self, tree: Tree) -> np.ndarray:
        """(targets, 2): area and delay."""
        key = tree.key
        if key not in self.entries:
            self.entries[key] = tree, self.evaluator.measure(tree, self.baselines.targets_ns)
        return self.entries[key][1]

    def cost(self, tree: Tree, area_weight: float) -> float:
        """100 * the weighted sum of mean area and mean delay, each relative to Wallace's."""
        area, delay = self.measure(tree).mean(axis=0) / self._wallace
        return float(100 * (area_weight * area + (TOTAL_WEIGHT - area_weight) * delay))

    def points(self) -> np.ndarray:
        """(trees, targets, 2)."""
        return np.array([measured for _, measured in self.entries.values()])

    def hypervolume(self) -> float:
        reference = self.baselines.reference
        return hypervolume(self.points().reshape(-1, 2), [reference["area"], reference["delay"]])

    def write(self, folder: Path, area_weight: float) -> Tree:
        """Store the trees on the front and the cheapest others, best first, and return the best."""
        entries, points = list(self.entries.values()), self.points()
        in_front = on_front(points.reshape(-1, 2)).reshape(points.shape[:2]).any(axis=1)
        costs = np.array([self.cost(tree, area_weight) for tree, _ in entries])
        order = np.lexsort((costs, ~in_front, costs > costs.min()))
        trees = [
            {"cost": costs[i], "points": entries[i][1].tolist(), **entries[i][0].as_json()}
            for i in order[: max(_STORED_TREES, in_front.sum() + 1)]
        ]
        write_record(folder / TREES_FILE, {"evaluations": len(self), "trees": trees})
        return entries[int(order[0])][0]

    def state(self) -> State:
        entries = list(self.entries.values())
        return {
            "keys": np.frombuffer(b"".join(self.entries), np.uint8),
            "stages": np.array([tree.stages for tree, _ in entries]),
            "points": self.points(),
        }

    def restore(self, state: State) -> None:
        columns = len(self.bench.heap.columns)
        keys = np.split(state["keys"], np.cumsum(2 * state["stages"] * columns + 1)[:-1])
        trees = [Tree.from_key(key.tobytes(), columns) for key in keys]
        self.entries = {t.key: (t, p) for t, p in zip(trees, state["points"], strict=True)}


def read_trees(folder: Path, columns: int) -> tuple[int, list[tuple[Tree, float, np.ndarray]]]:
    """A run's number of evaluations, and its stored trees with their costs and points."""
    record = read_record(folder / TREES_FILE)
    trees = [
        (Tree.from_json(t, columns), t["cost"], np.array(t["points"])) for t in record["trees"]
    ]
    return record["evaluations"], trees
