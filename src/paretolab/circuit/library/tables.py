"""The records in which compiled kernels read a library."""

import numpy as np

PINS = 6
"""The most inputs of a cell."""
FIRST_OUTPUT = PINS
"""In place of a pin: an arc of a cell's second output that starts at its first."""
GRID = 16
"""The most slews, and the most loads, in an arc's table."""
MAX_CELLS = 4095
MAX_ARCS = 1 << 16
MAX_FANOUT = 511
"""A net with more sinks is given the wire of this many."""

# An axis has its points, the inner ones alone padded with infinity, and 1 / each step.
POINTS, BREAKS, PER_STEP = range(3)


def record(*fields: tuple[object, ...]) -> np.dtype:
    return np.dtype(list(fields), align=True)


CELL = record(
    ("area", "f8"),
    ("inputs", "i4"),
    ("outputs", "i4"),
    ("function", "i8", 2),
    ("capacitance", "f8", (PINS, 2)),  # multiples of 2^-20 fF, so that sums are exact
    ("fanout_load", "f8", PINS),
    ("symmetric", "i4", PINS),  # for each pin, the set of pins that it may be exchanged with
    ("family", "i4"),
    ("flip_flop", "i4"),  # the use of one whose output it launches, or -1
    ("first_arc", "i4", 5),  # arcs are grouped by 2 * output + edge
    ("slews", "f4", (2, 3, GRID)),
    ("loads", "f4", (2, 3, GRID)),
    ("max_load", "f8", 2),
    ("max_slew", "f8", 2),
    ("max_fanout", "f8", 2),
    ("max_pin_slew", "f8", PINS),
    ("setup", "f4", (2, GRID)),  # of a cell without outputs, by edge and along its first `slews`
)

# An entry has delay and slew, and how each grows with the time constant of the wire.
ARC = record(("pin", "i4"), ("from_edge", "i4"), ("table", "f4", (GRID, GRID, 4)))

# Cells that differ only in size lie next to each other, weakest first.
FAMILY = record(("first", "i4"), ("count", "i4"))

WIRE = record(("capacitance", "f8"), ("resistance", "f8"))  # by fanout; ns per fF, of one branch
