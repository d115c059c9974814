"""From Liberty groups to a `Library`."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from paretolab.circuit.library.cells import (
    FALL,
    RISE,
    Arc,
    Cell,
    Input,
    Library,
    Output,
    Table,
    WireLoad,
)
from paretolab.circuit.library.logic import NAND, NOR, TRUE, VARIABLES, parse_function
from paretolab.circuit.library.selection import pins, trimmed
from paretolab.circuit.library.syntax import Group, read_liberty
from paretolab.errors import InputError

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
_SLEW_AXES = ("input_net_transition", "input_transition_time")
_LOAD_AXIS = "total_output_net_capacitance"
_EDGES = (("rise", RISE), ("fall", FALL))


def read_library(paths: Sequence[Path], dont_use: Sequence[str] = ()) -> Library:
    return library_of({str(path): trimmed(read_liberty(path), dont_use) for path in paths})


def library_of(files: Mapping[str, Group]) -> Library:
    """One library from trimmed files by their names. The first gives the units and defaults."""
    readers = [_File(source, group) for source, group in files.items()]
    cells: dict[str, Cell] = {}
    for reader in readers:
        for group in reader.library.children("cell"):
            if group.name in cells:
                raise reader.error(group, f"cell {group.name} is defined twice. Give one corner")
            if cell := reader.cell(group):
                cells[cell.name] = cell
    first, top = readers[0], readers[0].library
    library = Library(
        name=top.name,
        cells=tuple(sorted(cells.values(), key=_size)),
        wire_loads={w.name: w for reader in readers[::-1] for w in reader.wire_loads()},
        default_wire_load=top.get("default_wire_load"),
        thresholds=(
            first.number(top, "slew_lower_threshold_pct_rise", 20) / 100,
            first.number(top, "output_threshold_pct_rise", 50) / 100,
            first.number(top, "slew_upper_threshold_pct_rise", 80) / 100,
        ),
        slew_derate=first.number(top, "slew_derate_from_library", 1),
        voltage=first.number(top, "nom_voltage", 1) * first.volts,
        time_unit_ns=first.ns,
        load_unit_ff=first.ff,
    )
    needed = {
        "inverter": library.inverters,
        "buffer": library.buffers,
        "two-input NAND or NOR": library.matches([NAND], 2) or library.matches([NOR], 2),
    }
    if lacking := [name for name, found in needed.items() if not found]:
        raise InputError(
            f"{', '.join(files)}: the library has no usable {' and no '.join(lacking)}. A cell "
            "needs an area, a logic function and NLDM delay tables, and must not be marked "
            "dont_use."
        )
    return library


def _size(cell: Cell) -> tuple[float, float, str]:
    return cell.area, sum(pin.capacitance_ff[RISE] for pin in cell.inputs), cell.name


class _File:
    """One Liberty file with its own units and table templates."""

    def __init__(self, source: str, library: Group) -> None:
        self.source, self.library = source, library
        self.templates = {g.name: g for g in library.groups if g.kind.endswith("_template")}
        self.ns = self._unit("time_unit", library.get("time_unit", "1ns"), "s") / 1e-9
        load_unit = "".join((library.arguments("capacitive_load_unit") or [["1pf"]])[0])
        self.ff = self._unit("capacitive_load_unit", load_unit, "f") / 1e-15
        self.volts = self._unit("voltage_unit", library.get("voltage_unit", "1V"), "v")
        self.mw = self._unit("leakage_power_unit", library.get("leakage_power_unit", "1nW"), "w")
        self.mw /= 1e-3
        resistance = library.get("pulling_resistance_unit", "1kohm")
        self.kohm = self._unit("pulling_resistance_unit", resistance, "ohm") / 1e3

    def error(self, group: Group, problem: str) -> InputError:
        return InputError(f"{self.source}, line {group.line}: {problem}.")

    def _unit(self, name: str, text: str, unit: str) -> float:
        found = re.fullmatch(rf"(\d+\.?\d*)\s*([fpnumk]?){unit}", text.lower())
        if not found or not float(found[1]):
            raise self.error(self.library, f"{name} is '{text}', which is not a unit")
        return float(found[1]) * _PREFIXES[found[2]]

    def _numbers(self, group: Group, name: str, words: Sequence[str]) -> np.ndarray:
        try:
            numbers = np.array(words, dtype=float)
        except ValueError:
            numbers = np.array([math.nan])
        if not np.isfinite(numbers).all():
            raise self.error(group, f"'{name}' of this {group.kind} group is not numeric")
        return numbers

    def number(self, group: Group, name: str, default: float) -> float:
        text = group.get(name)
        return float(self._numbers(group, name, [text])[0]) if text else default

    def _limit(self, pin: Group, name: str) -> float:
        return self.number(pin, name, self.number(self.library, f"default_{name}", math.inf))

    def wire_loads(self) -> list[WireLoad]:
        models = []
        for group in self.library.children("wire_load"):
            rows = [row[:2] for row in group.arguments("fanout_length") if len(row) >= 2]
            points = sorted(self._numbers(group, "fanout_length", row).tolist() for row in rows)
            fanouts, lengths = zip(*(points or [[0.0, 0.0]]), strict=True)
            slope = self.number(group, "slope", 0)
            capacitance = self.number(group, "capacitance", 0) * self.ff
            resistance = self.number(group, "resistance", 0) * self.kohm
            models.append(WireLoad(group.name, fanouts, lengths, slope, capacitance, resistance))
        return models

    def cell(self, group: Group) -> Cell | None:
        """None without an area, or if an input has no delay table to an output that it moves."""
        inputs = tuple(self._input(name, pin) for name, pin in pins(group, "input"))
        names = [pin.name for pin in inputs]
        outputs = tuple(self._output(name, pin, names) for name, pin in pins(group, "output"))
        for output in outputs:
            timed = {(arc.pin, arc.to_edge) for arc in output.arcs}
            for pin in range(len(inputs)):
                if _senses(output.function, pin) and not {(pin, RISE), (pin, FALL)} <= timed:
                    return None
        if (area := self.number(group, "area", 0)) <= 0 and inputs:
            return None
        states = [self.number(state, "value", 0) for state in group.children("leakage_power")]
        leakage = self.number(group, "cell_leakage_power", float(np.mean(states or [0])))
        return Cell(group.name, area, leakage * self.mw, inputs, outputs)

    def _input(self, name: str, pin: Group) -> Input:
        both = self.number(
            pin, "capacitance", self.number(self.library, "default_input_pin_cap", 0)
        )
        rise, fall = (self.number(pin, f"{edge}_capacitance", both) * self.ff for edge, _ in _EDGES)
        fanout_load = self.number(self.library, "default_fanout_load", 1)
        return Input(
            name=name,
            capacitance_ff=(rise, fall),
            max_slew_ns=self._limit(pin, "max_transition") * self.ns,
            fanout_load=self.number(pin, "fanout_load", fanout_load),
            energy_fj=self._energy(pin, None),
        )

    def _output(self, name: str, pin: Group, inputs: list[str]) -> Output:
        try:
            function = parse_function(pin.get("function"), inputs)
        except ValueError as error:
            raise self.error(pin, f"the function of pin {name} cannot be read: {error}") from None
        arcs = [
            arc
            for timing in pin.children("timing")
            for related in timing.get("related_pin").split()
            if related in inputs
            for arc in self._arcs(timing, inputs.index(related), function)
        ]
        return Output(
            name=name,
            function=function,
            arcs=tuple(arcs),
            max_load_ff=self._limit(pin, "max_capacitance") * self.ff,
            max_slew_ns=self._limit(pin, "max_transition") * self.ns,
            max_fanout=self._limit(pin, "max_fanout"),
            energy_fj=tuple(self._energy(pin, related) for related in inputs),
        )

    def _arcs(self, timing: Group, pin: int, function: int) -> list[Arc]:
        stated = {"positive_unate": [0], "negative_unate": [1], "non_unate": [0, 1]}
        inversions = stated.get(timing.get("timing_sense"), _senses(function, pin))
        arcs = []
        for word, edge in _EDGES:
            delay = next(timing.children(f"cell_{word}"), None)
            slew = next(timing.children(f"{word}_transition"), None)
            if delay and slew:
                tables = self._table(delay, self.ns), self._table(slew, self.ns)
                arcs += [Arc(pin, edge ^ inverts, edge, *tables) for inverts in inversions]
        return arcs

    def _energy(self, pin: Group, related: str | None) -> tuple[Table, ...]:
        return tuple(
            self._table(table, self.ff * self.volts**2)
            for power in pin.children("internal_power")
            if related is None or related in power.get("related_pin").split()
            for table in power.groups
            if table.kind in ("rise_power", "fall_power", "power")
        )

    def _table(self, group: Group, scale: float) -> Table:
        template = self.templates.get(group.name, Group("scalar"))
        variables = [v for i in (1, 2, 3) if (v := template.get(f"variable_{i}"))]
        axes = []
        for name in (f"index_{i + 1}" for i in range(len(variables))):
            words = (group.arguments(name) or template.arguments(name) or [[]])[0]
            axes.append(self._numbers(group, name, words))
            if not len(axes[-1]) or (np.diff(axes[-1]) <= 0).any():
                raise self.error(group, f"{name} of this {group.kind} table must rise")
        values = self._numbers(group, "values", (group.arguments("values") or [[]])[0]) * scale
        shape = [len(axis) for axis in axes]
        if len(values) != math.prod(shape):
            expected = f"its template '{group.name}' and indices call for {math.prod(shape)}"
            raise self.error(group, f"this table has {len(values)} values, but {expected}")

        # Any other variable, such as the load on a second output, is taken at its first point.
        slew = next((i for i, v in enumerate(variables) if v in _SLEW_AXES), None)
        load = next((i for i, v in enumerate(variables) if v == _LOAD_AXIS), None)
        points, offsets = [], []
        for i, unit in ((slew, self.ns), (load, self.ff)):
            if i is None or shape[i] == 1:
                points.append(np.array([0.0, 1.0]))
                offsets.append(np.zeros(2, int))
            else:
                points.append(axes[i] * unit)
                offsets.append(np.arange(shape[i]) * math.prod(shape[i + 1 :]))
        return Table(points[0], points[1], values[offsets[0][:, None] + offsets[1]])


def _senses(function: int, pin: int) -> list[int]:
    """0 if the output can follow the pin, 1 if it can go against it."""
    low = function & (TRUE ^ VARIABLES[pin])
    high = (function & VARIABLES[pin]) >> (1 << pin)
    return [inverts for inverts, rows in enumerate((high & ~low, low & ~high)) if rows]
