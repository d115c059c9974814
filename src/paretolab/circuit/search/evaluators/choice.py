"""The one interface of all evaluators, and the one that a study's settings name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.netlist.graph import Graph
from paretolab.circuit.search.evaluators.cache import Cache
from paretolab.circuit.search.evaluators.direct import DirectEvaluator
from paretolab.circuit.search.evaluators.synthesis import SynthesisEvaluator
from paretolab.circuit.settings.evaluation import Direct, Synthesis


class Evaluator(Protocol):
    def measure(self, tree: Tree, targets_ns: Sequence[float]) -> np.ndarray:
        """(targets, 2): area in the library's units, and delay in ns."""

    def graph(self, tree: Tree, target_ns: float) -> Graph:
        """The timed netlist behind a measurement. It may be reused by the next call."""


def evaluator_for(bench: Bench, settings: Direct | Synthesis, cache: Path) -> Evaluator:
    if isinstance(settings, Synthesis):
        return SynthesisEvaluator(bench, settings, Cache(cache))
    return DirectEvaluator(bench)
