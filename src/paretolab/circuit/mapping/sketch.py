"""Logic written by function and turned into a library's cells, whichever ones it has."""

from collections.abc import Sequence

import numpy as np

from paretolab.circuit.library import logic
from paretolab.circuit.library.cells import Arc, Cell
from paretolab.circuit.library.logic import TRUE
from paretolab.circuit.library.tables import FIRST_OUTPUT
from paretolab.circuit.library.technology import Technology


class Sketch:
    """Signals are the arguments, then each gate's outputs in turn. Cells are the smallest."""

    def __init__(self, technology: Technology, arguments: int) -> None:
        self.technology = technology
        self.signals = arguments
        self.gates: list[tuple[int, list[int], list[int]]] = []
        """Each gate's cell in the library, its input signals and its output signals."""

    def add(self, cell: int, ins: Sequence[int]) -> list[int]:
        outputs = len(self.technology.library.cells[cell].outputs)
        outs = list(range(self.signals, self.signals + outputs))
        self.signals += outputs
        self.gates.append((cell, list(ins), outs))
        return outs

    def cell(self, functions: Sequence[int], *arguments: int) -> list[int]:
        """One cell's outputs, or nothing if the library has no cell with these functions."""
        for match in self.technology.library.matches(functions, len(arguments))[:1]:
            outs = self.add(match.cell, [arguments[i] for i in match.arguments])
            return [outs[i] for i in match.outputs]
        return []

    def invert(self, x: int) -> int:
        return self.cell([logic.INVERTER], x)[0]

    def _directly(self, function: int, *arguments: int) -> int | None:
        if found := self.cell([function], *arguments):
            return found[0]
        if found := self.cell([TRUE ^ function], *arguments):
            return self.invert(found[0])
        return None

    def aoi(self, *cubes: Sequence[int], dual: bool = False) -> int:
        """NOT of an OR of ANDs. With `dual`, NOT of an AND of ORs."""
        function = logic.and_or_invert([len(cube) for cube in cubes])
        arguments = [x for cube in cubes for x in cube]
        found = self._directly(logic.dual(function) if dual else function, *arguments)
        if found is not None:
            return found
        if len(arguments) == 2:  # a library has NAND or NOR, and each is the other's dual
            inverted = ([self.invert(x) for x in cube] for cube in cubes)
            return self.invert(self.aoi(*inverted, dual=not dual))
        if len(cubes) == 1:
            head = self.invert(self.aoi(arguments[:-1], dual=dual))
            return self.aoi([head, arguments[-1]], dual=dual)
        halves = [self.aoi(*cubes[:-1], dual=dual), self.aoi(cubes[-1], dual=dual)]
        return self.invert(self.aoi(halves, dual=dual))

    def xor(self, a: int, b: int, inverted: bool = False) -> int:
        found = self._directly(logic.XNOR if inverted else logic.XOR, a, b)
        if found is not None:
            return found
        dual = not self.technology.library.matches([logic.NAND], 2)
        both = self.aoi([a, b], dual=dual)
        either = self.aoi([self.aoi([x, both], dual=dual) for x in (a, b)], dual=dual)
        return either if inverted == dual else self.invert(either)


class Estimates:
    """Delays that need no netlist around them: each cell at a typical input slew."""

    def __init__(self, technology: Technology) -> None:
        self.technology = technology
        self.typical_load_ff = 2.5 * technology.inverter_ff + self.wire_ff(2)
        self.inverter = technology.library.cells[technology.library.inverters[0]]
        slew_ns = 0.0
        for _ in range(3):
            slews = [
                a.slew_ns.at(slew_ns, self.typical_load_ff) for a in _arcs(self.inverter, 0, 0)
            ]
            slew_ns = 1.5 * float(np.mean(slews))
        self.slew_ns = slew_ns
        self._lines: dict[tuple[str, str, int], tuple[float, float]] = {}

    def wire_ff(self, fanout: int) -> float:
        return float(self.technology.wire_ff(fanout))

    def _line(self, cell: Cell, output: int, pin: int) -> tuple[float, float]:
        if (key := (cell.name, cell.outputs[output].name, pin)) not in self._lines:
            self._lines[key] = self._fitted_line(cell, output, pin)
        return self._lines[key]

    def _fitted_line(self, cell: Cell, output: int, pin: int) -> tuple[float, float]:
        loads = np.array([0.5, 3]) * self.typical_load_ff
        arcs = _arcs(cell, output, pin)
        # A slow edge also delays the next gate, by about a fifth of its slew.
        times = [
            a.delay_ns.at(self.slew_ns, loads)
            + 0.2 * (a.slew_ns.at(self.slew_ns, loads) - self.slew_ns)
            for a in arcs
        ]
        if not times:
            return -np.inf, 0.0
        low, high = (np.mean(times, axis=0) + np.max(times, axis=0)) / 2
        slope = (high - low) / (loads[1] - loads[0])
        return float(low - slope * loads[0]), float(slope)

    def delay_ns(self, cell: Cell, output: int, pin: int, load_ff: float) -> float:
        intercept, slope = self._line(cell, output, pin)
        delay_ns = intercept + slope * load_ff
        if output and pin != FIRST_OUTPUT:
            first_ns = self.delay_ns(cell, 0, pin, self.typical_load_ff)
            return max(delay_ns, first_ns + self.delay_ns(cell, output, FIRST_OUTPUT, load_ff))
        return delay_ns

    @property
    def ns_per_ff(self) -> float:
        """Of a typical driver."""
        return 1.6 * self._line(self.inverter, 0, 0)[1]


def _arcs(cell: Cell, output: int, pin: int) -> list[Arc]:
    return [arc for arc in cell.outputs[output].arcs if arc.pin == pin]
