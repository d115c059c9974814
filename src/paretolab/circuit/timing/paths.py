"""The critical path of a netlist."""

from typing import NamedTuple

import numpy as np

from paretolab.circuit.library.tables import FIRST_OUTPUT
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.graph import NONE, Graph


class PathStep(NamedTuple):
    gate: int
    output: int
    edge: int
    arrival_ns: float
    slew_ns: float
    fanout: int


def critical_path(g: Graph, technology: Technology) -> tuple[list[PathStep], int]:
    """Of a timed graph: its steps from a port's gate on, and the position of its endpoint."""
    gates, nets, cells = g.gates, g.nets, technology.cells

    def lateness(index: int, edge: int) -> float:
        net, cell = nets[gates["ins"][index, 0]], cells[gates["cell"][index]]
        axis = cell["slews"][0, 0][np.isfinite(cell["slews"][0, 0])]
        setup_ns = np.interp(net["slew"][edge], axis, cell["setup"][edge, : len(axis)])
        return float(net["arrival"][edge] + setup_ns)

    order = g.order[: g.ordered]
    ends = order[gates["outs"][order, 0] == NONE].tolist()
    end, edge = max(((i, edge) for i in ends for edge in (0, 1)), key=lambda at: lateness(*at))
    at, steps = int(gates["ins"][end, 0]), []
    while True:
        net = nets[at]
        gate = gates[net["driver"]]
        output = int(gate["outs"][0] != at)
        times = float(net["arrival"][edge]), float(net["slew"][edge])
        steps.append(PathStep(int(net["driver"]), output, edge, *times, int(net["fanout"])))
        arcs = [a for a in technology.cell(gate["cell"]).outputs[output].arcs if a.to_edge == edge]
        if gate["port"] != NONE or not arcs:
            return steps[::-1], int(gates["port"][end])
        wire_ff = technology.wire_ff(net["fanout"])
        ways = []
        for arc in arcs:
            source = int(gate["outs"][0] if arc.pin == FIRST_OUTPUT else gate["ins"][arc.pin])
            arrival_ns, slew_ns = (nets[key][source, arc.from_edge] for key in ("arrival", "slew"))
            delay_ns = arc.delay_ns.at(slew_ns, net["load"][edge] + wire_ff)
            ways.append((float(arrival_ns + delay_ns), source, arc.from_edge))
        _, at, edge = max(ways)
