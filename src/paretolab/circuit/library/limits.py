"""A library under the user's limits on slew, fanout and load."""

import math
from dataclasses import replace

from paretolab.circuit.library.cells import Capture, Cell, Input, Library, Limits


def limited(library: Library, overrides: Limits, ceilings: Limits) -> Library:
    """`overrides` replace the library's limits, and `ceilings` only tighten them."""
    if overrides == ceilings == Limits():
        return library

    def limit(name: str, own: float) -> float:
        return getattr(overrides, name) or min(own or math.inf, getattr(ceilings, name) or math.inf)

    def pin(old: Input) -> Input:
        counted = bool(overrides.fanout or ceilings.fanout)
        slew_ns = limit("slew_ns", old.max_slew_ns)
        return replace(old, max_slew_ns=slew_ns, fanout_load=max(old.fanout_load, counted))

    def cell(old: Cell) -> Cell:
        outputs = tuple(
            replace(
                output,
                max_slew_ns=limit("slew_ns", output.max_slew_ns),
                max_fanout=limit("fanout", output.max_fanout),
                max_load_ff=limit("load_ff", output.max_load_ff),
            )
            for output in old.outputs
        )
        return replace(old, inputs=tuple(map(pin, old.inputs)), outputs=outputs)

    def capture(old: Capture) -> Capture:
        return replace(old, pin=pin(old.pin))

    return replace(
        library,
        cells=tuple(map(cell, library.cells)),
        outside=tuple(map(cell, library.outside)),
        flip_flops=tuple(
            replace(
                old,
                cell=cell(old.cell),
                data=capture(old.data),
                controls=tuple(map(capture, old.controls)),
            )
            for old in library.flip_flops
        ),
    )


def tightened(driver: Cell, limits: Limits) -> Cell:
    """With the limits that were set on the ports that it drives."""
    (old,) = driver.outputs
    output = replace(
        old,
        max_slew_ns=min(old.max_slew_ns or math.inf, limits.slew_ns or math.inf),
        max_fanout=min(old.max_fanout or math.inf, limits.fanout or math.inf),
        max_load_ff=min(old.max_load_ff or math.inf, limits.load_ff or math.inf),
    )
    return replace(driver, outputs=(output,))
