"""A library's cells, in ns, fF, fJ and mW whatever the file's units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Self

import numpy as np

from paretolab.circuit.library.logic import BUFFER, INVERTER, TRUE, VARIABLES, compose

RISE, FALL = 0, 1
NEVER_NS = -1e3
CONSTANTS = ("1'b0", "1'b1")
"""The names of the cells that stand in where a library has no tie cell. They are assignments."""


@dataclass(frozen=True)
class Table:
    slews_ns: np.ndarray
    loads_ff: np.ndarray
    values: np.ndarray
    """(slews, loads), each axis at least two long."""

    def at(self, slew_ns: np.ndarray | float, load_ff: np.ndarray | float) -> np.ndarray:
        """Bilinear, and linear beyond the table's edges. The arguments broadcast."""
        i, u = _interval(self.slews_ns, slew_ns)
        j, v = _interval(self.loads_ff, load_ff)
        low = self.values[i, j] * (1 - v) + self.values[i, j + 1] * v
        high = self.values[i + 1, j] * (1 - v) + self.values[i + 1, j + 1] * v
        return np.asarray(low * (1 - u) + high * u)


def _interval(axis: np.ndarray, x: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    i = np.asarray(axis[1:-1].searchsorted(x, side="right"))
    return i, (x - axis[i]) / (axis[i + 1] - axis[i])


@dataclass(frozen=True)
class Arc:
    pin: int
    """An input's position, or `FIRST_OUTPUT`."""
    from_edge: int
    to_edge: int
    delay_ns: Table
    slew_ns: Table


@dataclass(frozen=True)
class Input:
    name: str
    capacitance_ff: tuple[float, float]
    """Rising and falling."""
    max_slew_ns: float
    fanout_load: float
    energy_fj: tuple[Table, ...]
    """Spent inside the cell when this pin alone switches; one table for each edge and state."""


@dataclass(frozen=True)
class Output:
    name: str
    function: int
    arcs: tuple[Arc, ...]
    max_load_ff: float
    max_slew_ns: float
    max_fanout: float
    energy_fj: tuple[tuple[Table, ...], ...]
    """For each input, what is spent inside the cell when that input switches this output."""


@dataclass(frozen=True)
class Cell:
    name: str
    area: float
    leakage_mw: float
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]

    @property
    def functions(self) -> tuple[int, ...]:
        return tuple(output.function for output in self.outputs)


@dataclass(frozen=True)
class Capture:
    """A flip-flop's data pin, or one of its asynchronous control pins."""

    pin: Input
    setups: tuple[tuple[Table, ...], ...]
    """By edge: setup or recovery times, over the pin's slew and the clock's."""
    active_low: bool = False
    forces: int = 0
    """A control pin acts as if this value had been clocked in."""

    def setup_ns(self, slew_ns: np.ndarray | float, clock_slew_ns: float) -> np.ndarray:
        never = np.full(np.shape(slew_ns), NEVER_NS)
        times = ([never, *(t.at(slew_ns, clock_slew_ns) for t in own)] for own in self.setups)
        return np.array([np.max(own, axis=0) for own in times])


@dataclass(frozen=True)
class FlipFlop:
    """One that is clocked on the rising edge, with no scan or enable pin."""

    cell: Cell
    """Its only input is the clock. An output's function is of the value that was clocked in."""
    data: Capture
    controls: tuple[Capture, ...]
    state_inverted: bool
    """Whether the library's own state variable is the complement of that value."""


@dataclass(frozen=True)
class Limits:
    """None where there is no limit."""

    slew_ns: float | None = None
    fanout: float | None = None
    load_ff: float | None = None


@dataclass(frozen=True)
class WireLoad:
    """A net's wire, estimated from its number of sinks."""

    name: str
    fanouts: tuple[float, ...]
    lengths: tuple[float, ...]
    slope: float
    capacitance_ff: float
    resistance_kohm: float

    def length(self, fanout: np.ndarray) -> np.ndarray:
        first, last = self.fanouts[0], self.fanouts[-1]
        beyond = np.maximum(fanout - last, 0) + np.minimum(fanout - first, 0)
        length = np.interp(fanout, self.fanouts, self.lengths) + self.slope * beyond
        return np.asarray(np.where(fanout > 0, np.maximum(length, 0), 0))


@dataclass(frozen=True)
class Match:
    """A cell that computes some wanted functions."""

    cell: int
    arguments: tuple[int, ...]
    """For each of the cell's inputs, which argument of the functions it takes."""
    outputs: tuple[int, ...]
    """For each function, the cell's output that gives it."""


@dataclass(frozen=True)
class Library:
    name: str
    cells: tuple[Cell, ...]
    """Smallest first."""
    wire_loads: dict[str, WireLoad]
    default_wire_load: str
    thresholds: tuple[float, float, float]
    """Where a slew starts, a delay is taken and a slew ends, as shares of the swing."""
    slew_derate: float
    voltage: float
    time_unit_ns: float
    load_unit_ff: float
    flip_flops: tuple[FlipFlop, ...] = ()
    outside: tuple[Cell, ...] = ()
    """Buffers and inverters that a netlist may not use. They can still drive its inputs."""
    _matches: dict[tuple[int, ...], list[Match]] = field(
        default_factory=dict, repr=False, init=False
    )

    def with_constants(self) -> Self:
        """With a stand-in for each tie cell that it lacks."""
        known = {cell.functions for cell in self.cells if not cell.inputs}
        added = [
            Cell(name, 0, 0, (), (Output("", function, (), 0, 0, 0, ()),))
            for name, function in zip(CONSTANTS, (0, TRUE), strict=True)
            if (function,) not in known
        ]
        return replace(self, cells=(*self.cells, *added))

    def matches(self, functions: Sequence[int], inputs: int) -> list[Match]:
        """The cells that compute `functions` under some order of their pins, smallest first."""
        key = (inputs, *functions)
        if key not in self._matches:
            found = (_match(i, cell, functions, inputs) for i, cell in enumerate(self.cells))
            self._matches[key] = [match for match in found if match]
        return self._matches[key]

    @property
    def inverters(self) -> list[int]:
        return [match.cell for match in self.matches([INVERTER], 1)]

    @property
    def buffers(self) -> list[int]:
        return [match.cell for match in self.matches([BUFFER], 1)]


def _match(index: int, cell: Cell, functions: Sequence[int], inputs: int) -> Match | None:
    ones = sorted(function.bit_count() for function in functions)
    if len(cell.inputs) != inputs or sorted(f.bit_count() for f in cell.functions) != ones:
        return None
    for order in permutations(range(inputs)):
        computed = [compose(f, [VARIABLES[i] for i in order]) for f in cell.functions]
        if sorted(computed) == sorted(functions):
            return Match(index, order, tuple(computed.index(f) for f in functions))
    return None
