"""A library's combinational cells, in ns, fF, fJ and mW whatever the file's units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from paretolab.circuit.library.logic import BUFFER, INVERTER, VARIABLES, compose

RISE, FALL = 0, 1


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
    _matches: dict[tuple[int, ...], list[Match]] = field(default_factory=dict, repr=False)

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
