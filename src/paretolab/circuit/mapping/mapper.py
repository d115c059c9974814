"""A tree to a netlist of library cells, in one greedy pass at a given price of delay."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from paretolab.circuit.arithmetic.heap import Heap
from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.mapping.building import build_adder, build_tree
from paretolab.circuit.mapping.forms import forms_of
from paretolab.circuit.mapping.prefix import fit_prefix
from paretolab.circuit.mapping.products import map_heap
from paretolab.circuit.mapping.sketch import Estimates
from paretolab.circuit.mapping.stamping import ZERO
from paretolab.circuit.netlist import graph as layout
from paretolab.circuit.netlist.graph import Graph
from paretolab.circuit.netlist.netlist import empty_graph, load
from paretolab.circuit.timing.incremental import upsize
from paretolab.circuit.timing.static import time_all, weigh_all


class Toolkit:
    """What mapping and refinement know about a library. It can be shared between threads.

    With `one_size`, gates keep their smallest cell and nets get buffers only to meet the limits.
    """

    def __init__(self, bench: Bench, one_size: bool = False) -> None:
        self.bench, self.one_size = bench, one_size
        technology = bench.technology
        self.estimates = Estimates(technology)
        self.forms, self.first_form = forms_of(technology, self.estimates)
        nand, self.aoi21 = self.form(layout.JOB_NAND), self.form(layout.JOB_AOI21)
        self.unit_area = float(nand["area"]) or 1.0
        self.unit_ns = float(self.aoi21["delay"][:, 0].mean())
        """The units are one small gate's, so that settings hold for any library."""

    def form(self, job: int) -> np.ndarray:
        return np.asarray(self.forms[self.first_form[job]])

    def graph(self, seed: int = 1) -> Graph:
        technology = self.bench.technology
        g = empty_graph(technology)
        g.forms[: len(self.forms)] = self.forms
        if self.one_size:
            g.families["count"] = 1
        g.first_form = self.first_form
        g.inverter = technology.family_of(technology.library.inverters[0])
        g.buffer = technology.family_of(technology.library.buffers[0])
        g.random = seed | 1
        g.penalty = 100 * self.unit_area
        return g


@dataclass(frozen=True)
class Style:
    """Choices in a mapping. The first two are turned off only to measure what they give."""

    greedy_wiring: bool = True
    fitted_adder: bool = True
    """Otherwise the final adder is the fastest for columns that arrive together."""
    prefix_trials: int = 0
    adder_price: float = 1.0
    prefix_price: float = 1.0
    """Factors on the price, as the adders' forms and the final adder see it."""


class Mapper:
    def __init__(self, toolkit: Toolkit, heap: Heap, seed: int = 1) -> None:
        self.toolkit, self.heap, self.heights = toolkit, heap, heap.heights
        columns, bits = len(self.heights), int(self.heights.sum())
        self.graph = toolkit.graph(seed)
        self._bits = np.zeros((2, bits + 16 * columns), np.int64)
        self._prefix = np.zeros((3, columns, columns), np.int64)
        self._nodes = np.zeros((2, columns, columns), np.int64)
        self._times = np.zeros((3, columns, columns))
        self._products = lru_cache(32)(self._timed_products)

    def map(self, tree: Tree, price: float, style: Style = Style()) -> Graph:
        """`price` is in area per ns. The graph is reused by the next call."""
        g, toolkit = self.graph, self.toolkit
        gates, nets, literals = self._products(price)
        g.gates.view(np.uint8)[: gates.size], g.nets.view(np.uint8)[: nets.size] = gates, nets
        g.gates_used = gates.size // layout.GATE.itemsize
        g.nets_used = nets.size // layout.NET.itemsize

        # The critical paths spread over the adders of a stage, so each bears a share of the price.
        adders_per_stage = max(tree.staged.sum() / max(tree.stages, 1), 1)
        adder_price = style.adder_price * price / adders_per_stage
        rows = np.zeros((len(self.heights), 2), np.int64)
        build_tree(
            g, literals, self.heights, tree.staged, tree.by_arrival, style.greedy_wiring,
            adder_price, self._bits, rows,
        )  # fmt: skip

        pairs = np.flatnonzero(rows[:, 1] != ZERO)
        low = int(pairs[0]) if len(pairs) else len(rows)
        ready = np.where(rows >= 0, g.nets["arrival"][rows >> 1, 0], 0).max(axis=1)[low:-1]
        sink_ns = toolkit.estimates.ns_per_ff * toolkit.estimates.typical_load_ff / 2.5
        prefix_price = style.prefix_price * price
        if not style.fitted_adder:
            ready, prefix_price = 0 * ready, 10 * len(ready) * toolkit.unit_area / toolkit.unit_ns
        if len(ready):
            node_ns = max(toolkit.unit_ns - 1.5 * sink_ns, 0.3 * toolkit.unit_ns)
            areas = 1.2 * float(toolkit.aoi21["area"]), 1.1 * toolkit.unit_area
            model = np.array([node_ns, sink_ns, *areas, prefix_price])
            fit_prefix(g, ready, model, style.prefix_trials, self._prefix, self._times)
        spare = prefix_price * toolkit.unit_ns < toolkit.unit_area * len(ready)
        build_adder(g, rows, low, self._prefix, spare, self._nodes)

        g.softness, g.price = 0.5 * toolkit.unit_ns, price
        weigh_all(g, time_all(g, g.softness)[1])
        upsize(g)
        return g

    def natural_price(self, tree: Tree) -> float:
        """About where 1% of delay is worth 1% of area."""
        price = 0.0
        for _ in range(2):
            area, delay_ns, _ = time_all(self.map(tree, price), 0.0)
            price = area / max(delay_ns - self.toolkit.bench.latest_input_ns, self.toolkit.unit_ns)
        return price

    def _timed_products(self, price: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bytes of the gates and nets that make the heap, and the heap's literals."""
        g, bench = self.graph, self.toolkit.bench
        share = 0 if self.toolkit.one_size else price / self.heap.inputs
        netlist, literals = map_heap(self.heap, bench.technology, self.toolkit.estimates, share)
        load(g, netlist, bench.technology, bench.starts_ns)
        time_all(g, 0.0)
        gates, nets = g.gates[: g.gates_used], g.nets[: g.nets_used]
        return gates.view(np.uint8).copy(), nets.view(np.uint8).copy(), literals
