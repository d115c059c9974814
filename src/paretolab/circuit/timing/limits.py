"""Naming the limits on slew, load and fanout that cannot be met, or that a netlist breaks."""

import math
from typing import NamedTuple

import numpy as np

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.library.cells import Cell
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.graph import NONE, Graph
from paretolab.errors import InputError

_REMEDIES = {
    "max_transition": "Set a higher limit with --max-slew (constraints.max_slew_ns)",
    "max_fanout": "Set a higher limit with --max-fanout (constraints.max_fanout)",
    "max_capacitance": "Choose a stronger driver",
}


class Usage(NamedTuple):
    limit: str
    value: float
    allowed: float
    cell: str

    @property
    def share(self) -> float:
        return self.value / self.allowed

    def advice(self) -> str:
        unit = {"max_transition": " ns", "max_capacitance": " fF"}.get(self.limit, "")
        return (
            f"{self.cell} reaches {self.value:.3g}{unit}, where {self.limit} is "
            f"{self.allowed:.3g}{unit}. {_REMEDIES[self.limit]}, lower the load, "
            "or allow more cells."
        )


def check_limits(bench: Bench) -> None:
    """Refuse limits that no netlist could meet, however it is buffered."""
    technology = bench.technology
    library = technology.library
    repeaters = [library.cells[i] for i in [*library.inverters, *library.buffers]]
    lightest = min((cell.inputs[0] for cell in repeaters), key=lambda pin: pin.capacitance_ff[0])
    pin_ff, pin_load = lightest.capacitance_ff[0], lightest.fanout_load
    output_ff = float(technology.cells["capacitance"][bench.boundary.ends, 0, 0].max())
    jobs = [
        ("no cell can drive two others", repeaters, 2, 2 * pin_ff, 2 * pin_load),
        (f"no cell can drive an output's {output_ff:.3g} fF", repeaters, 1, output_ff, 0),
        *(
            ("an input's driver cannot drive one cell", [technology.cell(i)], 1, pin_ff, pin_load)
            for i in np.unique(bench.boundary.drivers)
        ),
    ]
    for problem, cells, sinks, load_ff, fanout in jobs:
        load_ff += technology.wires["capacitance"][sinks]
        best = min((_usage(cell, load_ff, fanout) for cell in cells), key=lambda u: u.share)
        if best.share > 1:
            raise InputError(f"{bench.problem.libraries_and_sdc}: {problem}: {best.advice()}")


def _usage(cell: Cell, load_ff: float, fanout: float) -> Usage:
    output = cell.outputs[0]
    slew_ns = max(float(arc.slew_ns.at(0, load_ff)) for arc in output.arcs)
    usages = (
        Usage("max_transition", slew_ns, output.max_slew_ns or math.inf, cell.name),
        Usage("max_capacitance", load_ff, output.max_load_ff or math.inf, cell.name),
        Usage("max_fanout", fanout, output.max_fanout or math.inf, cell.name),
    )
    return max(usages, key=lambda usage: usage.share)


def worst_usage(g: Graph, technology: Technology) -> Usage:
    """Of a timed graph: the limit that it comes nearest to, or passes furthest."""
    gates, nets, cells = g.gates[g.order[: g.ordered]], g.nets[: g.nets_used], technology.cells
    slews, slew_limits = nets["slew"].max(axis=1), np.full(len(nets), math.inf)
    pins = np.arange(gates["ins"].shape[1]) < cells["inputs"][gates["cell"], None]
    np.minimum.at(slew_limits, gates["ins"][pins], cells["max_pin_slew"][gates["cell"]][pins])
    wires = technology.wire_ff(nets["fanout"])
    rows, outputs = np.nonzero(gates["outs"] != NONE)
    driven, drivers = gates["outs"][rows, outputs], gates["cell"][rows]
    measures = {
        "max_transition": (
            slews,
            np.minimum(cells["max_slew"][drivers, outputs], slew_limits[driven]),
        ),
        "max_capacitance": (nets["load"].max(axis=1) + wires, cells["max_load"][drivers, outputs]),
        "max_fanout": (nets["fanout_load"], cells["max_fanout"][drivers, outputs]),
    }
    usages = []
    for limit, (values, allowed) in measures.items():
        i = np.argmax(values[driven] / allowed)
        usages.append(Usage(limit, values[driven[i]], allowed[i], technology.cell(drivers[i]).name))
    return max(usages, key=lambda usage: usage.share)
