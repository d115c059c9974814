"""A mapped netlist at rest, and its way into and out of the kernels' graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.editing import attach_all, sort_gates
from paretolab.circuit.netlist.graph import NONE, PINS, Graph
from paretolab.circuit.timing.static import time_all


@dataclass(frozen=True)
class Netlist:
    """Nets are numbered from 0, the input bits first. Unused pins hold `NONE`."""

    cells: np.ndarray
    """(gates,), as the `Technology` numbers them."""
    ins: np.ndarray
    """(gates, 6)."""
    outs: np.ndarray
    """(gates, 2)."""
    outputs: np.ndarray
    """The net of each output bit."""
    heap_bits: np.ndarray
    """(bits, 4): net, column, whether it is inverted, and whether the final adder takes it."""


@dataclass(frozen=True)
class Timing:
    area: float
    delay_ns: float
    within_limits: bool

    def cost(self, price: float) -> tuple[bool, float]:
        """Orders designs at a price in area per ns, with those past a limit last."""
        return not self.within_limits, self.area + price * self.delay_ns

    def cost_by(self, deadline_ns: float) -> tuple[bool, float, float]:
        """Orders designs by lateness, then by area, with those past a limit last."""
        return not self.within_limits, max(self.delay_ns, deadline_ns), self.area


def empty_graph(technology: Technology) -> Graph:
    g = Graph()
    for field in ("cells", "arcs", "families", "wires"):
        table = getattr(technology, field)
        getattr(g, field)[: len(table)].view(np.uint8)[:] = table.view(np.uint8)
    g.output_cell, g.margin = technology.output_cell, 1
    return g


def load(g: Graph, netlist: Netlist, technology: Technology, starts_ns: np.ndarray) -> None:
    """Replace the graph's contents. `starts_ns` comes from `input_starts`."""
    inputs, outputs = len(starts_ns), len(netlist.outputs)
    sources = max(inputs, int(netlist.outs.max(initial=0)) + 1)
    gates, nets = g.gates[: inputs + len(netlist.cells) + outputs], g.nets[: sources + inputs]
    gates.view(np.uint8)[:] = 0
    nets.view(np.uint8)[:] = 0
    g.gates_used, g.nets_used = len(gates), len(nets)
    gates["port"] = gates["ins"] = gates["outs"] = NONE
    nets["driver"] = nets["first"] = nets["column"] = NONE

    drivers, logic, loads = np.split(gates, [inputs, len(gates) - outputs])
    drivers["cell"] = technology.kernel_cell[technology.driver]
    drivers["port"] = drivers["outs"][:, 0] = np.arange(inputs)
    drivers["ins"][:, 0] = sources + np.arange(inputs)
    nets["arrival"][sources:] = starts_ns
    logic["cell"], logic["ins"], logic["outs"] = netlist.cells, netlist.ins, netlist.outs
    loads["cell"], loads["port"] = technology.output_cell, np.arange(outputs)
    loads["ins"][:, 0] = netlist.outputs
    for i, field in enumerate(("column", "inverted", "final"), start=1):
        nets[field][netlist.heap_bits[:, 0]] = netlist.heap_bits[:, i]
    attach_all(g)
    if sort_gates(g):
        raise ValueError("the netlist has a loop")


def extract(g: Graph) -> Netlist:
    """The netlist in a sorted graph, with its gates in order and its nets numbered afresh."""
    order = g.order[0, : g.ordered]
    cells, ports = g.gates["cell"][order], g.gates["port"][order]
    ins = np.where(np.arange(PINS) < g.cells["inputs"][cells, None], g.gates["ins"][order], NONE)
    outs = np.where(np.arange(2) < g.cells["outputs"][cells, None], g.gates["outs"][order], NONE)
    logic, ends = ports == NONE, outs[:, 0] == NONE
    starts = ~logic & ~ends
    kept = np.concatenate([outs[starts, 0][np.argsort(ports[starts])], outs[logic].ravel()])
    kept = kept[kept != NONE]
    renamed = np.full(g.nets_used + 1, NONE, np.int32)  # the last entry is NONE's
    renamed[kept] = np.arange(len(kept))
    bits = kept[g.nets["column"][kept] != NONE]
    tags = [g.nets[field][bits] for field in ("column", "inverted", "final")]
    return Netlist(
        cells=cells[logic],
        ins=renamed[ins[logic]],
        outs=renamed[outs[logic]],
        outputs=renamed[ins[ends, 0][np.argsort(ports[ends])]],
        heap_bits=np.stack([renamed[bits], *tags], axis=1),
    )


def input_starts(technology: Technology, arrivals_ns: Sequence[float]) -> np.ndarray:
    """(inputs, 2): when each driving cell's own input rises and falls."""
    return np.asarray(np.array(arrivals_ns)[:, None] - technology.intrinsic_ns)


def graph_of(netlist: Netlist, technology: Technology, starts_ns: np.ndarray) -> Graph:
    g = empty_graph(technology)
    load(g, netlist, technology, starts_ns)
    return g


def timing_of(g: Graph) -> Timing:
    area, delay_ns, excess = time_all(g, 0.0)
    return Timing(round(area, 6), delay_ns, excess == 0)
