"""The logic that makes a heap's bits, as cells, with buffers on its heavily loaded nets."""

import math
from collections import defaultdict

import numpy as np

from paretolab.circuit.arithmetic.heap import ONE, Heap
from paretolab.circuit.library.tables import PINS
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.mapping.sketch import Estimates, Sketch
from paretolab.circuit.netlist.graph import NONE
from paretolab.circuit.netlist.netlist import Netlist

_Sink = tuple[list[int], int, float]
"""A gate's list of inputs, the position in it, and that pin's capacitance."""


def map_heap(
    heap: Heap, technology: Technology, estimates: Estimates, delay_weight: float
) -> tuple[Netlist, np.ndarray]:
    """A netlist without outputs, and the heap's literals on its nets as (columns, height).

    `delay_weight` is the area that a nanosecond on one net is worth.
    """
    sketch = Sketch(technology, heap.inputs)
    nets = list(range(heap.inputs))
    for gate in heap.gates:
        nets.append(sketch.aoi(*([nets[x] for x in cube] for cube in gate)))

    cells = technology.library.cells
    sinks: dict[int, list[_Sink]] = defaultdict(list)
    drivers = dict.fromkeys(range(heap.inputs), technology.driver)
    for cell, ins, outs in sketch.gates:
        drivers[outs[0]] = cell
        for pin, net in enumerate(ins):
            sinks[net].append((ins, pin, cells[cell].inputs[pin].capacitance_ff[0]))
    for net, pins in sinks.items():
        while len(pins) > 3 and (
            choice := _best_buffers(drivers[net], pins, estimates, delay_weight)
        ):
            buffer, count = choice
            groups = [
                pins[len(pins) * i // count : len(pins) * (i + 1) // count] for i in range(count)
            ]
            pins = []
            for group in groups:
                (buffered,) = sketch.add(buffer, [net])
                pins.append((sketch.gates[-1][1], 0, cells[buffer].inputs[0].capacitance_ff[0]))
                for ins, pin, _ in group:
                    ins[pin] = buffered

    literals = np.zeros((len(heap.columns), heap.heights.max()), np.int64)
    for i, column in enumerate(heap.columns):
        literals[i, : len(column)] = [x if x == ONE else 2 * nets[x // 2] + x % 2 for x in column]
    netlist = Netlist(
        cells=technology.kernel_cell[[cell for cell, _, _ in sketch.gates]],
        ins=_padded([ins for _, ins, _ in sketch.gates], PINS),
        outs=_padded([outs for _, _, outs in sketch.gates], 2),
        outputs=np.zeros(0, int),
    )
    return netlist, literals


def _padded(rows: list[list[int]], width: int) -> np.ndarray:
    return np.array([row + [NONE] * (width - len(row)) for row in rows], int).reshape(-1, width)


def _best_buffers(
    driver: int, pins: list[_Sink], estimates: Estimates, delay_weight: float
) -> tuple[int, int] | None:
    """Which buffer to share the pins among, and how many of it, unless none does better."""
    library = estimates.technology.library
    pin_ff = sum(capacitance for _, _, capacitance in pins) / len(pins)

    def cost(cell: int, fanout: int, each_ff: float) -> np.ndarray:
        """How far the cell is past its limits, and the worth of its delay."""
        load_ff = fanout * each_ff + estimates.wire_ff(fanout)
        output = library.cells[cell].outputs[0]
        slew_ns = max(float(arc.slew_ns.at(estimates.slew_ns, load_ff)) for arc in output.arcs)
        usage = max(
            1.1 * load_ff / (output.max_load_ff or math.inf),
            1.2 * slew_ns / (output.max_slew_ns or math.inf),
            fanout / (output.max_fanout or math.inf),
        )
        return np.array([max(usage - 1, 0), delay_weight * estimates.delay_ns(cell, 0, 0, load_ff)])

    options: list[tuple[list[float], tuple[int, int] | None]] = []
    options.append((cost(driver, len(pins), pin_ff).tolist(), None))
    for buffer in library.buffers[:6]:
        cell = library.cells[buffer]
        for count in (n for n in (1, 2, 3, 4, 8, 16, 32) if n <= len(pins) // 2):
            total = cost(driver, count, cell.inputs[0].capacitance_ff[0])
            total += cost(buffer, math.ceil(len(pins) / count), pin_ff)
            total[1] += count * cell.area
            options.append((total.tolist(), (buffer, count)))
    return min(options, key=lambda option: option[0])[1]
