"""The cells and tables of one Liberty file, in the project's units."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paretolab.circuit.library.cells import FALL, RISE, Arc, Cell, Input, Output, Table, WireLoad
from paretolab.circuit.library.liberty.selection import pins
from paretolab.circuit.library.liberty.syntax import Group
from paretolab.circuit.library.logic import TRUE, VARIABLES, parse_function
from paretolab.circuit.library.tables import FIRST_OUTPUT
from paretolab.errors import InputError

EDGES = (("rise", RISE), ("fall", FALL))
_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
_SLEW_AXES = ("input_net_transition", "input_transition_time", "constrained_pin_transition")
_LOAD_AXIS, _CLOCK_AXIS = "total_output_net_capacitance", "related_pin_transition"


class LibertyFile:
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
        inputs = tuple(self.input(name, pin) for name, pin in pins(group, "input"))
        names = [pin.name for pin in inputs]
        # An output whose delay is given from the other output comes second.
        own = sorted(pins(group, "output"), key=lambda named: _follows(named[1], names))
        sources = dict(zip(names, range(len(names)), strict=True))
        outputs = tuple(
            self.output(name, pin, names, sources | {own[0][0]: FIRST_OUTPUT} if i else sources)
            for i, (name, pin) in enumerate(own)
        )
        for output in outputs:
            timed = {(arc.pin, arc.to_edge) for arc in output.arcs}
            for pin in range(len(inputs)):
                if _senses(output.function, pin) and not {(pin, RISE), (pin, FALL)} <= timed:
                    return None
        if (area := self.number(group, "area", 0)) <= 0 and inputs:
            return None
        return Cell(group.name, area, self.leakage_mw(group), inputs, outputs)

    def leakage_mw(self, cell: Group) -> float:
        """The mean over the cell's states, of the sum over its supply pins."""
        states: dict[str, dict[str, float]] = defaultdict(dict)
        for part in cell.children("leakage_power"):
            states[part.get("when")][part.get("related_pg_pin")] = self.number(part, "value", 0)
        totals = [sum(rails.values()) for rails in states.values()]
        return self.number(cell, "cell_leakage_power", float(np.mean(totals or [0]))) * self.mw

    def input(self, name: str, pin: Group) -> Input:
        both = self.number(
            pin, "capacitance", self.number(self.library, "default_input_pin_cap", 0)
        )
        rise, fall = (self.number(pin, f"{edge}_capacitance", both) * self.ff for edge, _ in EDGES)
        fanout_load = self.number(self.library, "default_fanout_load", 1)
        return Input(
            name=name,
            capacitance_ff=(rise, fall),
            max_slew_ns=self._limit(pin, "max_transition") * self.ns,
            fanout_load=self.number(pin, "fanout_load", fanout_load),
            energy_fj=self.energy(pin, None),
        )

    def output(self, name: str, pin: Group, inputs: list[str], sources: dict[str, int]) -> Output:
        """Its function is of `inputs`. `sources` has the position of each pin that is timed."""
        try:
            function = parse_function(pin.get("function"), inputs)
        except ValueError as error:
            raise self.error(pin, f"the function of pin {name} cannot be read: {error}") from None
        arcs = [
            arc
            for timing in pin.children("timing")
            for related in timing.get("related_pin").split()
            if related in sources
            for arc in self._arcs(timing, sources[related], function)
        ]
        return Output(
            name=name,
            function=function,
            arcs=tuple(arcs),
            max_load_ff=self._limit(pin, "max_capacitance") * self.ff,
            max_slew_ns=self._limit(pin, "max_transition") * self.ns,
            max_fanout=self._limit(pin, "max_fanout"),
            energy_fj=tuple(self.energy(pin, related) for related in sources),
        )

    def _arcs(self, timing: Group, pin: int, function: int) -> list[Arc]:
        stated = {"positive_unate": [0], "negative_unate": [1], "non_unate": [0, 1]}
        implied = [0, 1] if pin == FIRST_OUTPUT else _senses(function, pin)
        inversions = stated.get(timing.get("timing_sense"), implied)
        arcs = []
        for word, edge in EDGES:
            delay = next(timing.children(f"cell_{word}"), None)
            slew = next(timing.children(f"{word}_transition"), None)
            if delay and slew:
                tables = self.table(delay, self.ns), self.table(slew, self.ns)
                clocked = timing.get("timing_type") == "rising_edge"
                starts = [RISE] if clocked else [edge ^ inverts for inverts in inversions]
                arcs += [Arc(pin, start, edge, *tables) for start in starts]
        return arcs

    def energy(self, pin: Group, related: str | None) -> tuple[Table, ...]:
        """One table for each state and edge, summed over the supply pins."""
        found: dict[tuple[str, ...], Table] = {}
        for i, power in enumerate(pin.children("internal_power")):
            if related is not None and related not in power.get("related_pin").split():
                continue
            state = power.get("when") if power.get("related_pg_pin") else str(i)
            for group in power.groups:
                if group.kind in ("rise_power", "fall_power", "power"):
                    table = self.table(group, self.ff * self.volts**2)
                    if other := found.get(key := (state, power.get("related_pin"), group.kind)):
                        more = other.at(table.slews_ns[:, None], table.loads_ff)
                        table = replace(table, values=table.values + more)
                    found[key] = table
        return tuple(found.values())

    def table(self, group: Group, scale: float) -> Table:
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
        second, second_unit = (
            (_CLOCK_AXIS, self.ns) if _CLOCK_AXIS in variables else (_LOAD_AXIS, self.ff)
        )
        load = next((i for i, v in enumerate(variables) if v == second), None)
        points, offsets = [], []
        for i, unit in ((slew, self.ns), (load, second_unit)):
            if i is None or shape[i] == 1:
                points.append(np.array([0.0, 1.0]))
                offsets.append(np.zeros(2, int))
            else:
                points.append(axes[i] * unit)
                offsets.append(np.arange(shape[i]) * math.prod(shape[i + 1 :]))
        return Table(points[0], points[1], values[offsets[0][:, None] + offsets[1]])


def _follows(output: Group, inputs: list[str]) -> bool:
    related = {pin for arc in output.children("timing") for pin in arc.get("related_pin").split()}
    return not related <= set(inputs)


def _senses(function: int, pin: int) -> list[int]:
    """0 if the output can follow the pin, 1 if it can go against it."""
    low = function & (TRUE ^ VARIABLES[pin])
    high = (function & VARIABLES[pin]) >> (1 << pin)
    return [inverts for inverts, rows in enumerate((high & ~low, low & ~high)) if rows]
