"""A library under a problem's constraints, as the tables that kernels read."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from paretolab.circuit.library import tables
from paretolab.circuit.library.cells import FALL, RISE, Cell, Library, Output, WireLoad
from paretolab.circuit.library.logic import TRUE, VARIABLES, compose
from paretolab.circuit.library.waveform import behind_wire
from paretolab.circuit.problem import Constraints
from paretolab.errors import InputError, suggestion

_LOAD_IN_INVERTERS = 6


class Technology:
    """Kernels number cells by family. `library_cell` and `kernel_cell` translate."""

    def __init__(self, library: Library, constraints: Constraints) -> None:
        self.library = library
        self.driver = _driver(library, constraints.driver)
        self.wire_load = _wire_load(library, constraints.wire_load)
        self.inverter_ff = library.cells[library.inverters[0]].inputs[0].capacitance_ff[RISE]
        default_ff = float(f"{_LOAD_IN_INVERTERS * self.inverter_ff:.2g}")
        self.load_ff = default_ff if constraints.load_ff is None else constraints.load_ff

        self.wires = np.zeros(tables.MAX_FANOUT + 1, tables.WIRE)
        if self.wire_load:
            fanout = np.arange(tables.MAX_FANOUT + 1)
            length = self.wire_load.length(fanout)
            self.wires["capacitance"] = length * self.wire_load.capacitance_ff
            branch_kohm = length * self.wire_load.resistance_kohm / np.maximum(fanout, 1)
            self.wires["resistance"] = branch_kohm / 1000

        families = defaultdict(list)
        for index, cell in enumerate(library.cells):
            families[len(cell.inputs), cell.functions].append(index)
        self.library_cell = np.concatenate(list(families.values()))
        self.kernel_cell = np.argsort(self.library_cell)
        self.families = np.zeros(len(families), tables.FAMILY)
        self.families["count"] = [len(members) for members in families.values()]
        self.families["first"] = np.cumsum(self.families["count"]) - self.families["count"]

        self.output_cell = len(library.cells)
        self.cells = np.zeros(len(library.cells) + 1, tables.CELL)
        self.cells["family"][:-1] = np.repeat(np.arange(len(families)), self.families["count"])
        self.cells["inputs"][-1] = 1
        self.cells["capacitance"][-1, 0] = _exact(self.load_ff)
        self.arcs = self._fill_cells()

    def describe(self) -> str:
        """The constraints in force, whose defaults depend on which cells are usable."""
        wires = f"the wire-load model {self.wire_load.name}" if self.wire_load else "no wire load"
        driver = self.library.cells[self.driver].name
        return (
            f"Timed with {driver} on each input, {self.load_ff:g} fF on each output, and {wires}."
        )

    def cell(self, index: int) -> Cell:
        return self.library.cells[int(self.library_cell[index])]

    def family_of(self, library_cell: int) -> int:
        return int(self.cells["family"][self.kernel_cell[library_cell]])

    def input_starts(self, arrivals_ns: Sequence[float]) -> np.ndarray:
        """(inputs, 2): when each driving cell's own input rises and falls.

        A port's arrival includes the driver's delay without a load.
        """
        arcs = self.library.cells[self.driver].outputs[0].arcs
        unloaded = [
            max(a.delay_ns.at(0, 0) for a in arcs if a.from_edge == edge) for edge in (RISE, FALL)
        ]
        return np.asarray(np.array(arrivals_ns)[:, None] - np.array(unloaded))

    def _fill_cells(self) -> np.ndarray:
        slew_limits = [pin.max_slew_ns for cell in self.library.cells for pin in cell.inputs]
        arcs: list[tuple[int, int, np.ndarray]] = []
        for index in range(self.output_cell):
            cell, record = self.cell(index), self.cells[index]
            record["area"] = cell.area
            record["inputs"], record["outputs"] = len(cell.inputs), len(cell.outputs)
            for i, pin in enumerate(cell.inputs):
                record["capacitance"][i] = [_exact(c) for c in pin.capacitance_ff]
                record["fanout_load"][i] = _exact(pin.fanout_load)
            for i, j in combinations(range(len(cell.inputs)), 2):
                if _symmetric(cell, i, j):
                    record["symmetric"][i] |= 1 << j
                    record["symmetric"][j] |= 1 << i
            record["first_arc"] = len(arcs)
            for o, output in enumerate(cell.outputs):
                record["function"][o] = signed(output.function)
                record["max_load"][o] = output.max_load_ff or math.inf
                record["max_slew"][o] = min(output.max_slew_ns, *slew_limits) or math.inf
                record["max_fanout"][o] = output.max_fanout or math.inf
                slews, loads = _grid(output)
                record["slews"][o], record["loads"][o] = _axis(slews), _axis(loads)
                for edge in (RISE, FALL):
                    arcs += _merged_arcs(output, edge, slews, loads)
                    record["first_arc"][2 * o + edge + 1 :] = len(arcs)

        if self.output_cell > tables.MAX_CELLS or len(arcs) > tables.MAX_ARCS:
            raise InputError(
                f"{self.library.name} has more than {tables.MAX_CELLS} usable cells or "
                f"{tables.MAX_ARCS} timing arcs. Leave some cells out with dont_use."
            )
        records = np.zeros(len(arcs), tables.ARC)
        grids = np.zeros((len(arcs), tables.GRID, tables.GRID, 3))
        for i, (pin_index, from_edge, table) in enumerate(arcs):
            records["pin"][i], records["from_edge"][i] = pin_index, from_edge
            grids[i, : table.shape[0], : table.shape[1]] = table
        delay, slew, pole = np.moveaxis(grids, -1, 0)
        delay_per_wire = slew_per_wire = np.zeros_like(slew)
        if self.wires["resistance"].any():
            derate, thresholds = self.library.slew_derate, self.library.thresholds
            pole_ns = -math.log(thresholds[1]) * pole
            measured = np.maximum(slew * derate, 1e-6)
            slew, delay_per_wire, slew_per_wire = behind_wire(measured, pole_ns, thresholds)
            slew, slew_per_wire = slew / derate, slew_per_wire / derate
            # Timing adds each branch's Elmore delay whole.
            delay_per_wire = delay_per_wire - 1
        records["table"] = np.stack([delay, slew, delay_per_wire, slew_per_wire], axis=-1)
        return records


def signed(table: int) -> int:
    """A truth table as the 64-bit signed integer that kernels use."""
    return table - (TRUE + 1) * (table >> 63)


def _exact(value: float) -> float:
    return round(value * 2**20) / 2**20


def _symmetric(cell: Cell, i: int, j: int) -> bool:
    swapped = list(VARIABLES[: len(cell.inputs)])
    swapped[i], swapped[j] = swapped[j], swapped[i]
    return all(compose(function, swapped) == function for function in cell.functions)


def _grid(output: Output) -> tuple[np.ndarray, np.ndarray]:
    """Slews and loads at which to tabulate all of an output's arcs: their own, where they fit."""
    grids = [table for arc in output.arcs for table in (arc.delay_ns, arc.slew_ns)]

    def union(axes: list[np.ndarray]) -> np.ndarray:
        points = np.unique(np.concatenate(axes or [np.array([0.0, 1.0])]).astype(np.float32))
        kept = np.linspace(0, len(points) - 1, min(len(points), tables.GRID)).round().astype(int)
        return np.asarray(points[kept], float)

    return union([t.slews_ns for t in grids]), union([t.loads_ff for t in grids])


def _axis(points: np.ndarray) -> np.ndarray:
    axis = np.full((3, tables.GRID), math.inf)
    axis[tables.POINTS, : len(points)] = points
    axis[tables.BREAKS, : len(points) - 2] = points[1:-1]
    axis[tables.PER_STEP, : len(points) - 1] = 1 / np.diff(points)
    return axis


def _merged_arcs(
    output: Output, edge: int, slews: np.ndarray, loads: np.ndarray
) -> list[tuple[int, int, np.ndarray]]:
    """For each pin and edge, the worst over the other pins' states of delay, slew and R * C."""
    grids = defaultdict(list)
    for arc in output.arcs:
        if arc.to_edge == edge:
            delay = arc.delay_ns.at(slews[:, None], loads)
            pole = np.abs(np.gradient(delay, loads, axis=1)) * loads
            table = np.stack([delay, arc.slew_ns.at(slews[:, None], loads), pole], axis=-1)
            grids[arc.pin, arc.from_edge].append(table)
    return [(pin, start, np.max(found, axis=0)) for (pin, start), found in grids.items()]


def _driver(library: Library, name: str | None) -> int:
    if name is None:
        return library.buffers[0]
    known = {library.cells[index].name: index for index in library.buffers}
    if name not in known:
        raise InputError(
            f"the driver '{name}' is not a usable buffer of {library.name}. "
            + suggestion(name, known)
        )
    return known[name]


def _wire_load(library: Library, name: str | None) -> WireLoad | None:
    if name is None:
        return library.wire_loads.get(library.default_wire_load)
    if name not in library.wire_loads and name != "none":
        raise InputError(
            f"{library.name} has no wire-load model '{name}'. "
            + suggestion(name, [*library.wire_loads, "none"])
        )
    return library.wire_loads.get(name)
