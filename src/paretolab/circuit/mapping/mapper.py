"""A tree to a netlist of library cells, in one greedy pass at a given delay weight."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from paretolab.circuit.arithmetic.heap import ZERO, Heap
from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.mapping.building import build_adder, build_tree
from paretolab.circuit.mapping.prefix import fit_prefix
from paretolab.circuit.mapping.products import map_heap
from paretolab.circuit.mapping.toolkit import Toolkit
from paretolab.circuit.netlist.graph import GATE, NET, Graph
from paretolab.circuit.netlist.netlist import load
from paretolab.circuit.timing.incremental import upsize
from paretolab.circuit.timing.static import time_all, weigh_all
from paretolab.errors import InputError


@dataclass(frozen=True)
class Style:
    """Choices in a mapping. The first two are turned off only to measure what they give."""

    greedy_wiring: bool = True
    fitted_adder: bool = True
    """Otherwise the final adder is the fastest for columns that arrive together."""
    prefix_trials: int = 0
    adder_factor: float = 1.0
    prefix_factor: float = 1.0
    """Factors on the delay weight, as the adders' forms and the final adder see it."""


class Mapper:
    def __init__(self, toolkit: Toolkit, heap: Heap, seed: int = 1) -> None:
        self.toolkit, self.heap, self.heights = toolkit, heap, heap.heights
        columns, bits = len(self.heights), int(self.heights.sum())
        self.graph = toolkit.graph(seed)
        self._bits = np.zeros((2, bits), np.int64)
        self._prefix = np.zeros((3, columns, columns), np.int64)
        self._nodes = np.zeros((2, columns, columns), np.int64)
        self._times = np.zeros((3, columns, columns))
        self._products = lru_cache(32)(self._timed_products)

    def map(self, tree: Tree, delay_weight: float, style: Style = Style()) -> Graph:
        """`delay_weight` is in area per ns. The graph is reused by the next call."""
        g, toolkit = self.graph, self.toolkit
        if (columns := tree.staged.shape[2]) != len(self.heights):
            raise InputError(f"a tree has {columns} columns, but the heap has {len(self.heights)}.")
        gates, nets, literals = self._products(delay_weight)
        g.gates.view(np.uint8)[: gates.size], g.nets.view(np.uint8)[: nets.size] = gates, nets
        g.gates_used, g.nets_used = gates.size // GATE.itemsize, nets.size // NET.itemsize

        # The critical paths spread over the adders of a stage, so each bears a share of the weight.
        adders_per_stage = max(tree.staged.sum() / max(tree.stages, 1), 1)
        adder_weight = style.adder_factor * delay_weight / adders_per_stage
        rows = np.zeros((len(self.heights), 2), np.int64)
        build_tree(
            g, literals, self.heights, tree.staged, tree.by_arrival, style.greedy_wiring,
            adder_weight, self._bits, rows,
        )  # fmt: skip

        pairs = np.flatnonzero(rows[:, 1] != ZERO)
        low = int(pairs[0]) if len(pairs) else len(rows)
        ready = np.where(rows >= 0, g.nets["arrival"][rows // 2, 0], 0).max(axis=1)[low:-1]
        sink_ns = toolkit.estimates.ns_per_ff * toolkit.estimates.typical_load_ff / 2.5
        prefix_weight = style.prefix_factor * delay_weight
        if not style.fitted_adder:
            ready, prefix_weight = 0 * ready, 10 * len(ready) * toolkit.unit_area / toolkit.unit_ns
        if len(ready):
            node_ns = max(toolkit.unit_ns - 1.5 * sink_ns, 0.3 * toolkit.unit_ns)
            areas = 1.2 * float(toolkit.aoi21["area"]), 1.1 * toolkit.unit_area
            model = np.array([node_ns, sink_ns, *areas, prefix_weight])
            fit_prefix(g, ready, model, style.prefix_trials, self._prefix, self._times)
        spare = prefix_weight * toolkit.unit_ns < toolkit.unit_area * len(ready)
        build_adder(g, rows, low, self._prefix, spare, self._nodes)

        cost, softness = g.cost, 0.5 * toolkit.unit_ns
        cost.softness, cost.delay_weight = softness, delay_weight
        weigh_all(g, time_all(g, softness)[1])
        upsize(g)
        return g

    def natural_delay_weight(self, tree: Tree) -> float:
        """About where 1% of delay is worth 1% of area."""
        delay_weight = 0.0
        for _ in range(2):
            area, delay_ns, _ = time_all(self.map(tree, delay_weight), 0.0)
            own_ns = delay_ns - self.toolkit.bench.latest_input_ns
            delay_weight = area / max(own_ns, self.toolkit.unit_ns)
        return delay_weight

    def _timed_products(self, delay_weight: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bytes of the gates and nets that make the heap, and the heap's literals."""
        g, bench = self.graph, self.toolkit.bench
        share = 0 if self.toolkit.one_size else delay_weight / self.heap.inputs
        netlist, literals = map_heap(self.heap, bench.technology, self.toolkit.estimates, share)
        load(g, netlist, bench.technology, bench.starts_ns)
        time_all(g, 0.0)
        gates, nets = g.gates[: g.gates_used], g.nets[: g.nets_used]
        return gates.view(np.uint8).copy(), nets.view(np.uint8).copy(), literals
