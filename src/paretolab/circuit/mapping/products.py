"""The logic around a heap's sums, as cells, with buffers on its heavily loaded nets."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from paretolab.circuit.arithmetic.heap import Heap
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.library.cells import Cell
from paretolab.circuit.mapping.draft import Draft
from paretolab.circuit.mapping.sketch import Estimates
from paretolab.circuit.netlist.graph import NONE
from paretolab.circuit.netlist.netlist import Netlist

_Sink = tuple[list[int], int, float]
"""A gate's list of inputs, the position in it, and that pin's capacitance."""


class HeapLogic(NamedTuple):
    netlist: Netlist
    """Without the sums."""
    literals: np.ndarray
    """(columns, height): the heap's bits, on its nets."""
    results: np.ndarray
    """The undriven net that stands in for each column's result, or `NONE` if nothing reads it."""
    kept: list[int]


def map_heap(heap: Heap, bench: Bench, estimates: Estimates, delay_weight: float) -> HeapLogic:
    """`delay_weight` is the area that a nanosecond on one net is worth."""
    inputs = heap.inputs - len(bench.flip_flops)
    draft = Draft(bench.technology, inputs, bench.flip_flops)
    read = {x for gate in heap.gates for x in gate.signals} | {x // 2 for x in heap.outputs}
    first_result = heap.inputs + len(heap.gates)
    columns = range(first_result, first_result + len(heap.columns))
    results = [draft.undriven() if signal in read else NONE for signal in columns]
    nets = [*draft.sources, *[NONE] * len(heap.gates), *results]
    for signal, (groups, form) in enumerate(heap.gates, heap.inputs):
        ins = [[nets[x] for x in group] for group in groups]
        if form in ("xor", "xnor"):
            nets[signal] = draft.xor(ins[0][0], ins[0][1], inverted=form == "xnor")
        else:
            nets[signal] = draft.aoi(*ins, dual=form == "oai")

    def on_nets(literals: tuple[int, ...]) -> list[int]:
        return [x if x < 0 else 2 * nets[x // 2] + x % 2 for x in literals]

    draft.end(on_nets(heap.outputs))
    _buffer(draft, bench, estimates, delay_weight)
    literals = np.zeros((len(heap.columns), max(heap.heights.max(), 1)), np.int64)
    for i, column in enumerate(heap.columns):
        literals[i, : len(column)] = on_nets(column)
    return HeapLogic(draft.netlist(), literals, np.array(results), [nets[x] for x in heap.kept])


def _buffer(draft: Draft, bench: Bench, estimates: Estimates, delay_weight: float) -> None:
    technology = bench.technology
    cells = technology.library.cells
    sinks: dict[int, list[_Sink]] = defaultdict(list)
    drivers = dict(enumerate(map(technology.cell, bench.boundary.drivers)))
    for cell, ins, outs in draft.gates:
        drivers[outs[0]] = cells[cell]
        for pin, net in enumerate(ins):
            sinks[net].append((ins, pin, cells[cell].inputs[pin].capacitance_ff[0]))
    ends = [*bench.boundary.ends, *technology.captures(draft.flip_flops)]
    for i, (net, end) in enumerate(zip(draft.ends, ends, strict=True)):
        sinks[net].append((draft.ends, i, technology.cells["capacitance"][end, 0, 0]))

    choices: dict[tuple[str, int, float], tuple[int, int] | None] = {}
    for net, pins in sinks.items():
        driver = drivers.get(net, estimates.inverter)
        while driver.inputs and len(pins) > min(3, driver.outputs[0].max_fanout or 3):
            key = driver.name, len(pins), sum(ff for _, _, ff in pins) / len(pins)
            if key not in choices:
                choices[key] = _best_buffers(driver, *key[1:], estimates, delay_weight)
            if not (choice := choices[key]):
                break
            buffer, count = choice
            groups = [
                pins[len(pins) * i // count : len(pins) * (i + 1) // count] for i in range(count)
            ]
            pins = []
            for group in groups:
                (buffered,) = draft.add(buffer, [net])
                pins.append((draft.gates[-1][1], 0, cells[buffer].inputs[0].capacitance_ff[0]))
                for ins, pin, _ in group:
                    ins[pin] = buffered


def _best_buffers(
    driver: Cell, pins: int, pin_ff: float, estimates: Estimates, delay_weight: float
) -> tuple[int, int] | None:
    """Which buffer to share the pins among, and how many of it, unless none does better."""
    library = estimates.technology.library

    def cost(cell: Cell, fanout: int, each_ff: float) -> np.ndarray:
        """How far the cell is past its limits, and the worth of its delay."""
        load_ff = fanout * each_ff + estimates.wire_ff(fanout)
        output = cell.outputs[0]
        slew_ns = max(float(arc.slew_ns.at(estimates.slew_ns, load_ff)) for arc in output.arcs)
        usage = max(
            1.1 * load_ff / (output.max_load_ff or math.inf),
            1.2 * slew_ns / (output.max_slew_ns or math.inf),
            fanout / (output.max_fanout or math.inf),
        )
        return np.array([max(usage - 1, 0), delay_weight * estimates.delay_ns(cell, 0, 0, load_ff)])

    options: list[tuple[list[float], tuple[int, int] | None]] = []
    options.append((cost(driver, pins, pin_ff).tolist(), None))
    for buffer in library.buffers[:6]:
        cell = library.cells[buffer]
        for count in (n for n in (1, 2, 3, 4, 8, 16, 32) if n <= pins // 2):
            total = cost(driver, count, cell.inputs[0].capacitance_ff[0])
            total += cost(cell, math.ceil(pins / count), pin_ff)
            total[1] += count * cell.area
            options.append((total.tolist(), (buffer, count)))
    return min(options, key=lambda option: option[0])[1]
