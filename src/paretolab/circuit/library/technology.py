"""A library under a problem's constraints, as the tables that kernels read."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from paretolab.circuit.library import tables
from paretolab.circuit.library.arcs import arc_records, axis_of, grid_of, merged_arcs, union_of
from paretolab.circuit.library.cells import (
    FALL,
    RISE,
    Capture,
    Cell,
    Input,
    Library,
    Limits,
    WireLoad,
)
from paretolab.circuit.library.flip_flops import choose_uses
from paretolab.circuit.library.limits import limited, tightened
from paretolab.circuit.library.logic import BUFFER, INVERTER, TRUE, VARIABLES, compose
from paretolab.circuit.problem import Constraints
from paretolab.circuit.sdc.reader import Sdc
from paretolab.errors import InputError, suggestion
from paretolab.io.lists import abridged, counted

_LOAD_IN_INVERTERS = 6
_NO_SDC = Sdc()
_UNTIMED_NS = -200.0
"""The delay outside a port whose paths are false."""
_HOLD_BUFFER = re.compile(r"^hb\d|hold", re.IGNORECASE)


class Boundary(NamedTuple):
    """What lies outside a netlist's ports."""

    drivers: np.ndarray
    """The cell that drives each input."""
    starts_ns: np.ndarray
    """(inputs, 2): when that cell's own input rises and falls."""
    slews_ns: np.ndarray
    """Of that cell's input."""
    ends: np.ndarray
    """The cell that stands for what follows each output."""


class Technology:
    """Kernels number cells by family. `library_cell` and `kernel_cell` translate.

    The cells of ports follow, from `output_cell` on: ends, which have no output, and then drivers
    and the flip-flops' launching halves. What `constraints` say takes precedence over `sdc`.
    """

    def __init__(self, library: Library, constraints: Constraints, sdc: Sdc = _NO_SDC) -> None:
        self.sdc = sdc = replace(
            sdc,
            drivers={} if constraints.driver else sdc.drivers,
            loads_ff=sdc.loads_ff if constraints.load_ff is None else {},
        )
        self.overrides = Limits(constraints.max_slew_ns, constraints.max_fanout)
        ceilings = Limits(sdc.max_slew_ns, sdc.max_fanout, sdc.max_load_ff)
        self.limits = Limits(
            self.overrides.slew_ns or ceilings.slew_ns,
            self.overrides.fanout or ceilings.fanout,
            ceilings.load_ff,
        )
        self.library = library = limited(library, self.overrides, ceilings).with_constants()
        self.driver = _driver(library, constraints.driver or sdc.driver)
        self.wire_load_name = constraints.wire_load or sdc.wire_load
        self.wire_load = _wire_load(library, self.wire_load_name)
        self.inverter_ff = library.cells[library.inverters[0]].inputs[0].capacitance_ff[RISE]
        default_ff = float(f"{_LOAD_IN_INVERTERS * self.inverter_ff:.2g}")
        given_ff = constraints.load_ff, sdc.load_ff, default_ff
        self.load_ff = next(load_ff for load_ff in given_ff if load_ff is not None)
        constants = [(i, cell.functions) for i, cell in enumerate(library.cells) if not cell.inputs]
        self.ties = [next(i for i, own in constants if own == (value,)) for value in (0, TRUE)]
        """The library's cells that give 0 and 1."""
        self.flip_flops = choose_uses(library, 3 * self.inverter_ff)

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
        self._cells: dict[int, Cell] = {
            i: library.cells[own] for i, own in enumerate(self.library_cell.tolist())
        }
        self._number_ports()
        self.cells["family"][: self.output_cell] = np.repeat(
            np.arange(len(families)), self.families["count"]
        )
        self.arcs = self._fill_cells()

    def _number_ports(self) -> None:
        sdc, numbers = self.sdc, count(self.output_cell)
        named = map(self._end_of, ["", *sdc.loads_ff, *sdc.output_delays_ns, *sdc.untimed])
        self._ends = dict(zip(dict.fromkeys(named), numbers, strict=False))
        self._captures = {
            key: [next(numbers) for _ in use.captures] for key, use in self.flip_flops.items()
        }
        self.launches = dict(zip(self.flip_flops, numbers, strict=False))
        self._cells |= {self.launches[key]: use.launch for key, use in self.flip_flops.items()}
        names = dict.fromkeys([self.driver.name, *sdc.drivers.values()])
        self._drivers = dict(zip(names, numbers, strict=False))
        on_inputs = Limits(*sdc.input_limits)
        for name, index in self._drivers.items():
            self._cells[index] = replace(tightened(_driver(self.library, name), on_inputs), area=0)

        self.cells = np.zeros(next(numbers), tables.CELL)
        self.cells["max_pin_slew"], self.cells["flip_flop"] = math.inf, -1
        self.cells["flip_flop"][list(self.launches.values())] = list(self.launches)
        for (load_ff, outside_ns), index in self._ends.items():
            record = self.cells[index]
            record["inputs"], record["capacitance"][0] = 1, _exact(load_ff)
            record["fanout_load"][0] = bool(self.limits.fanout)
            record["max_pin_slew"][0] = sdc.output_slew_ns or math.inf
            record["slews"][0] = axis_of(np.array([0.0, 1.0]))
            record["setup"] = outside_ns + sdc.uncertainty_ns
        for key, use in self.flip_flops.items():
            for capture, index in zip(use.captures, self._captures[key], strict=True):
                self._fill_capture(self.cells[index], capture)

    def _fill_capture(self, record: np.void, capture: Capture) -> None:
        record["inputs"] = 1
        _fill_pin(record, 0, capture.pin)
        slews = union_of([table.slews_ns for own in capture.setups for table in own])
        record["slews"][0] = axis_of(slews)
        setup_ns = capture.setup_ns(slews, self.sdc.clock_slew_ns)
        record["setup"][:, : len(slews)] = setup_ns + self.sdc.uncertainty_ns

    def _end_of(self, bit: str) -> tuple[float, float]:
        outside_ns = (
            _UNTIMED_NS if bit in self.sdc.untimed else self.sdc.output_delays_ns.get(bit, 0.0)
        )
        return self.sdc.loads_ff.get(bit, self.load_ff), outside_ns

    def describe(self) -> str:
        """The constraints in force, whose defaults depend on which cells are usable."""
        wires = f"the wire-load model {self.wire_load.name}" if self.wire_load else "no wire load"
        drivers = _on_ports(self.driver.name, self.sdc.drivers.values(), "input")
        own_loads = (f"{ff:g} fF" for ff in self.sdc.loads_ff.values())
        loads = _on_ports(f"{self.load_ff:g} fF", own_loads, "output")
        return f"Timed with {drivers}, {loads}, and {wires}."

    def cell(self, index: int) -> Cell:
        return self._cells[int(index)]

    def wire_ff(self, fanout: np.ndarray | int) -> np.ndarray:
        return self.wires["capacitance"][np.minimum(fanout, tables.MAX_FANOUT)]

    def family_of(self, library_cell: int) -> int:
        return int(self.cells["family"][self.kernel_cell[library_cell]])

    def captures(self, flip_flops: Iterable[int]) -> list[int]:
        """The ends that these flip-flops' pins are, in turn."""
        return [end for use in flip_flops for end in self._captures[use]]

    def boundary(self, arrivals_ns: Mapping[str, float], outputs: Sequence[str]) -> Boundary:
        """Both are by the bits' names. A port's arrival includes its driver's unloaded delay."""

        @cache
        def unloaded_ns(driver: int, slew_ns: float) -> list[float]:
            arcs = self.cell(driver).outputs[0].arcs
            return [
                max(float(arc.delay_ns.at(slew_ns, 0)) for arc in arcs if arc.from_edge == edge)
                for edge in (RISE, FALL)
            ]

        sdc = self.sdc
        drivers = [self._drivers[sdc.drivers.get(bit, self.driver.name)] for bit in arrivals_ns]
        slews_ns = [sdc.input_slews_ns.get(bit, 0.0) for bit in arrivals_ns]
        times_ns = [_UNTIMED_NS if bit in sdc.untimed else ns for bit, ns in arrivals_ns.items()]
        early_ns = np.reshape(list(map(unloaded_ns, drivers, slews_ns)), (-1, 2))
        return Boundary(
            drivers=np.array(drivers, int),
            starts_ns=np.array(times_ns)[:, None] - early_ns,
            slews_ns=np.array(slews_ns),
            ends=np.array([self._ends[self._end_of(bit)] for bit in outputs], int),
        )

    def _fill_cells(self) -> np.ndarray:
        arcs: list[tuple[int, int, np.ndarray]] = []
        for index, cell in self._cells.items():
            record = self.cells[index]
            record["area"] = cell.area
            record["inputs"], record["outputs"] = len(cell.inputs), len(cell.outputs)
            for i, pin in enumerate(cell.inputs):
                _fill_pin(record, i, pin)
            for i, j in combinations(range(len(cell.inputs)), 2):
                if _symmetric(cell, i, j):
                    record["symmetric"][i] |= 1 << j
                    record["symmetric"][j] |= 1 << i
            record["first_arc"] = len(arcs)
            for o, output in enumerate(cell.outputs):
                record["function"][o] = signed(output.function)
                record["max_load"][o] = output.max_load_ff or math.inf
                record["max_slew"][o] = output.max_slew_ns or math.inf
                record["max_fanout"][o] = output.max_fanout or math.inf
                slews, loads = grid_of(output)
                record["slews"][o], record["loads"][o] = axis_of(slews), axis_of(loads)
                for edge in (RISE, FALL):
                    arcs += merged_arcs(output, edge, slews, loads)
                    record["first_arc"][2 * o + edge + 1 :] = len(arcs)

        if len(self.cells) > tables.MAX_CELLS + 1 or len(arcs) > tables.MAX_ARCS:
            raise InputError(
                f"{self.library.name} has more than {tables.MAX_CELLS} usable cells or "
                f"{tables.MAX_ARCS} timing arcs. Leave some cells out with dont_use."
            )
        return arc_records(arcs, self.library, bool(self.wires["resistance"].any()))


def signed(table: int) -> int:
    """A truth table as the 64-bit signed integer that kernels use."""
    return table - (TRUE + 1) * (table >> 63)


def _on_ports(default: str, by_bit: Iterable[str], side: str) -> str:
    counts = Counter(own for own in by_bit if own != default).most_common()
    named = abridged((f"{own} on {counted(n, f'{side} bit')}" for own, n in counts), 4)
    return f"{named} and {default} on any other" if counts else f"{default} on each {side}"


def _exact(value: float) -> float:
    return round(value * 2**20) / 2**20


def _fill_pin(record: np.void, position: int, pin: Input) -> None:
    record["capacitance"][position] = [_exact(c) for c in pin.capacitance_ff]
    record["fanout_load"][position] = _exact(pin.fanout_load)
    record["max_pin_slew"][position] = pin.max_slew_ns or math.inf


def _symmetric(cell: Cell, i: int, j: int) -> bool:
    swapped = list(VARIABLES[: len(cell.inputs)])
    swapped[i], swapped[j] = swapped[j], swapped[i]
    return all(compose(function, swapped) == function for function in cell.functions)


def _driver(library: Library, name: str | None) -> Cell:
    if name is None:
        buffers = (library.cells[index] for index in library.buffers)
        return min(buffers, key=lambda cell: bool(_HOLD_BUFFER.search(cell.name)))
    known = {
        cell.name: cell
        for cell in (*library.outside, *library.cells)
        if len(cell.inputs) == 1 and cell.functions in ((BUFFER,), (INVERTER,))
    }
    if name not in known:
        raise InputError(
            f"the driver '{name}' is not a buffer or an inverter of {library.name}. "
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
