"""The default evaluator: one greedy mapping onto cells, timed in process."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from paretolab.circuit.arithmetic.tree import Tree, wallace
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.mapping.mapper import Mapper, Toolkit
from paretolab.circuit.netlist.graph import Graph
from paretolab.circuit.netlist.netlist import timing_of

_RELATIVE_PRICES = np.geomspace(0.02, 10, 19)


class DirectEvaluator:
    """A target sets the price of delay, to the one at which Wallace's tree meets it most cheaply.

    A better tree is then smaller or faster at that price. Mapping takes less time than a look into
    the cache on disk would, so nothing is stored.
    """

    def __init__(self, bench: Bench) -> None:
        self.toolkit = Toolkit(bench)
        self.mapper = Mapper(self.toolkit, bench.heap)

    def measure(self, tree: Tree, targets_ns: Sequence[float]) -> np.ndarray:
        """(targets, 2): area and delay."""
        return np.array([self._at(tree, self.price_for(target)) for target in targets_ns])

    def graph(self, tree: Tree, target_ns: float) -> Graph:
        g = self.mapper.map(tree, self.price_for(target_ns))
        timing_of(g)
        return g

    def price_for(self, target_ns: float) -> float:
        prices, areas, delays = self._ladder
        return float(prices[np.lexsort((areas, np.maximum(delays, target_ns)))[0]])

    @cached_property
    def _ladder(self) -> np.ndarray:
        tree = wallace(self.mapper.heights)
        prices = self.mapper.natural_price(tree) * _RELATIVE_PRICES
        return np.array([(price, *self._at(tree, price)) for price in prices.tolist()]).T

    def _at(self, tree: Tree, price: float) -> tuple[float, float]:
        timing = timing_of(self.mapper.map(tree, price))
        return timing.area, timing.delay_ns
