"""What every evaluator offers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.export.candidate import Candidate
from paretolab.circuit.netlist.graph import Graph
from paretolab.circuit.optimisation.refinement import Start
from paretolab.circuit.settings.evaluation import ParetoSettings
from paretolab.study.context import Context

AT_ONCE_NS, NO_HURRY_NS = 1e-3, 1e3
"""Targets that no design meets, and that every design does."""


class Evaluator(Protocol):
    def measure(self, tree: Tree, targets_ns: Sequence[float]) -> np.ndarray:
        """(targets, 2): area in the library's units, and delay in ns."""

    def graph(self, tree: Tree, target_ns: float) -> Graph:
        """The timed netlist behind a measurement. It may be reused by the next call."""

    def candidates(
        self, starts: Sequence[Start], settings: ParetoSettings, context: Context
    ) -> list[Candidate]:
        """Netlists over the whole range of delays, for the Pareto test. The best start is first."""
