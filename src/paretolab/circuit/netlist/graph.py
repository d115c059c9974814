"""The records that kernels work on.

Ports are gates too. An input is its driving cell, fed by a net that nothing drives; an output is a
cell with one pin and no outputs. A pin's id is `PIN_STRIDE * gate + pin`, and the sinks of a net
are a doubly linked list of those ids.
"""

import mmap
from typing import Any, Self

import numpy as np
from numba import from_dtype
from numba.extending import typeof_impl

NONE = -1
PINS = 6
PIN_STRIDE = 8
GRID = 16
MAX_GATES = 1 << 18
MAX_NETS = 2 * MAX_GATES
MAX_CELLS = 4095
MAX_ARCS = 1 << 16
MAX_FANOUT = 511
MAX_FORMS = 4096
MAX_EDITS = 256
WINDOW = 62
FORM_GATES = 28
ROULETTE = 256

# An axis has its points, the inner ones alone padded with infinity, and 1 / each step.
POINTS, BREAKS, PER_STEP = range(3)


def _record(*fields: tuple[object, ...]) -> np.dtype:
    return np.dtype(list(fields), align=True)


CELL = _record(
    ("area", "f8"),
    ("inputs", "i4"),
    ("outputs", "i4"),
    ("function", "i8", 2),
    ("capacitance", "f8", (PINS, 2)),  # multiples of 2^-20 fF, so that sums are exact
    ("fanout_load", "f8", PINS),
    ("symmetric", "i4", PINS),  # for each pin, the set of pins that it may be exchanged with
    ("family", "i4"),
    ("first_arc", "i4", 5),  # arcs are grouped by 2 * output + edge
    ("slews", "f4", (2, 3, GRID)),
    ("loads", "f4", (2, 3, GRID)),
    ("max_load", "f8", 2),
    ("max_slew", "f8", 2),
    ("max_fanout", "f8", 2),
)

# An entry has delay and slew, and how each grows with the time constant of the wire.
ARC = _record(("pin", "i4"), ("from_edge", "i4"), ("table", "f4", (GRID, GRID, 4)))

# Cells that differ only in size lie next to each other, weakest first.
FAMILY = _record(("first", "i4"), ("count", "i4"))

WIRE = _record(("capacitance", "f8"), ("resistance", "f8"))  # by fanout; ns per fF, of one branch

GATE = _record(
    ("cell", "i4"),
    ("port", "i4"),
    ("ins", "i4", PINS),
    ("outs", "i4", 2),
    ("next", "i4", PINS),
    ("previous", "i4", PINS),
    ("edited", "i8"),
    ("mark", "i8"),
    ("excess", "f8"),  # by how much the outputs pass the library's limits
    # The weight of all paths through a pin is exp((arrival + slope * slew + tail) / softness),
    # and `drag` is how much its slew adds to the weight of others, through the gate's own slew.
    ("tail", "f4", (PINS, 2)),
    ("slope", "f4", (PINS, 2)),
    ("drag", "f4", (PINS, 2)),
)

NET = _record(
    ("driver", "i4"),
    ("first", "i4"),
    ("fanout", "i4"),
    ("slot", "i4"),
    ("mark", "i8"),
    ("load", "f8", 2),
    ("fanout_load", "f8"),
    ("resistance", "f8"),
    ("arrival", "f8", 2),
    ("slew", "f8", 2),
    ("weight", "f8"),  # the share of all paths' weight that passes through it
    # A net that carries a bit of the heap has a column. Bits of one column may change places.
    ("column", "i2"),
    ("inverted", "?"),
    ("final", "?"),  # an input of the final adder
)

EDIT = _record(("gate", "i4"), ("cell", "i4"), ("ins", "i4", PINS), ("outs", "i4", 2))
SAVED = _record(
    ("arrival", "f8", (2, 2)), ("slew", "f8", (2, 2)), ("resistance", "f8", 2), ("excess", "f8")
)

# A few cells that do one job. Signals 0 to 5 are its arguments, then come its cells' outputs.
FORM = _record(
    ("gates", "i4"),
    ("cell", "i4", FORM_GATES),
    ("ins", "i4", (FORM_GATES, PINS)),
    ("outs", "i4", 2),
    ("inverted", "i4", 2),
    ("area", "f8"),
    ("delay", "f8", (3, 2)),  # from each argument to each result
)

# Forms are grouped by job. For an adder, add the set of its arguments that are inverted.
JOB_INVERTER, JOB_NAND, JOB_NOR, JOB_AOI21, JOB_OAI21, JOB_XOR, JOB_XNOR = range(7)
JOB_HALF_ADDER, JOB_FULL_ADDER, JOBS = 7, 11, 19

# A function of a window's leaves: an existing net, or a cell that is only planned so far.
DIVISOR = _record(
    ("table", "i8"), ("net", "i4"), ("cell", "i4"), ("ins", "i4", PINS), ("usable", "?")
)

# One record holds it all, so that a call passes one pointer and every offset is a constant. With
# a tuple of arrays, kernels compile and run several times slower. Unused pages cost no memory.
GRAPH = _record(
    ("gates", GATE, MAX_GATES),
    ("nets", NET, MAX_NETS),
    ("order", "i4", (3, MAX_NETS)),  # the gates from inputs to outputs, then two rows of scratch
    ("cells", CELL, MAX_CELLS + 1),
    ("arcs", ARC, MAX_ARCS),
    ("families", FAMILY, MAX_CELLS),
    ("wires", WIRE, MAX_FANOUT + 1),
    ("forms", FORM, MAX_FORMS),
    ("log", EDIT, MAX_EDITS),
    ("saved", SAVED, 8 * MAX_EDITS),
    ("window", DIVISOR, WINDOW),
    ("output_cell", "i8"),
    ("random", "u8"),
    ("stamp", "i8"),
    ("softness", "f8"),  # ns
    ("price", "f8"),  # area per ns
    ("temperature", "f8"),  # area
    ("penalty", "f8"),  # area per unit of excess
    ("margin", "f8"),  # the share of each limit that may be used
    ("gates_used", "i8"),
    ("nets_used", "i8"),
    ("ordered", "i8"),
    ("transaction", "i8"),
    ("edits", "i8"),
    ("gates_before", "i8"),
    ("nets_before", "i8"),
    ("touched", "i8"),
    ("divisors", "i8"),
    ("leaves", "i8"),
    ("window_stamp", "i8"),
    ("inverter", "i4"),  # families
    ("buffer", "i4"),
    ("first_form", "i4", JOBS + 1),
    ("signals", "i4", PINS + 2 * FORM_GATES),
    ("values", "i8", 64),
    ("moves", "i4", ROULETTE),  # drawn uniformly, so each is repeated by its weight
    ("candidates", "i4", ROULETTE),
    ("tried", "i8", 16),
    ("accepted", "i8", 16),
    ("region", "i4", 8 * MAX_EDITS),
    ("sums", "f8", (PINS, 2, 2)),
    ("pins", "i4", (3, PINS)),
    ("cases", "i4", 2),
    ("case_rows", "i8", (2, 64)),
    ("case_minterms", "i8", (2, 64)),
)


class Graph(mmap.mmap):
    """A `GRAPH` record: a netlist that can be edited and timed in place.

    Kernels see the record itself. NumPy's own records take milliseconds to hand over at this size.
    """

    def __new__(cls) -> Self:
        return super().__new__(cls, -1, GRAPH.itemsize, access=mmap.ACCESS_COPY)

    @property
    def data(self) -> memoryview:
        """Where Numba looks for a record's bytes."""
        return memoryview(self)

    def _field(self, name: str) -> np.ndarray:
        kind, offset = _FIELDS[name][:2]
        return np.ndarray(kind.shape, kind.base, self, offset)

    def __getattr__(self, name: str) -> Any:
        if name not in _FIELDS:
            raise AttributeError(name)
        field = self._field(name)
        return field if field.ndim else field.item()

    def __setattr__(self, name: str, value: Any) -> None:
        self._field(name)[...] = value


_FIELDS = dict(GRAPH.fields or {})
_NUMBA_TYPE = from_dtype(GRAPH)
typeof_impl.register(Graph)(lambda value, context: _NUMBA_TYPE)
