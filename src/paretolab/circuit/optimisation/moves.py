"""One sweep of annealing over a netlist, and the moves that keep its logic as it is."""

import math

import numpy as np

from paretolab.circuit.compiling import entry, inner
from paretolab.circuit.netlist.chance import below, uniform
from paretolab.circuit.netlist.editing import (
    abandon,
    add_gate,
    add_repeater,
    attach,
    begin,
    exchange_drivers,
    new_stamp,
    open_gate,
    reconnect,
    sort_gates,
)
from paretolab.circuit.netlist.graph import MAX_EDITS, MOVES, NONE, ROULETTE, Graph
from paretolab.circuit.netlist.pins import gate_of, next_sink
from paretolab.circuit.optimisation.fitting import some_size
from paretolab.circuit.optimisation.rewriting import (
    MAX_MOVED_SINKS,
    complement_driver,
    eliminate,
    flip,
    refit,
    reform,
)
from paretolab.circuit.timing.incremental import judge, try_cell
from paretolab.circuit.timing.static import pin_weight, time_gate

RESIZE, SWAP_PINS, BUFFER, REWIRE, REFIT, ELIMINATE, FLIP, REFORM = range(len(MOVES))


@inner
def _resize(g: Graph, index: int) -> bool:
    gate = g.gates[index]
    family = g.library.families[g.library.cells[gate.cell].family]
    cell = gate.cell + (1 + (uniform(g) < 0.2)) * (2 * below(g, 2) - 1)
    if gate.port != NONE or not family.first <= cell < family.first + family.count:
        return False
    return try_cell(g, index, cell)


@inner
def _swap_pins(g: Graph, index: int) -> bool:
    gate = g.gates[index]
    cell = g.library.cells[gate.cell]
    if cell.inputs < 2:
        return False
    one = below(g, cell.inputs)
    other = (one + 1 + below(g, cell.inputs - 1)) % cell.inputs
    if not cell.symmetric[one] >> other & 1:
        return False
    begin(g)
    open_gate(g, index)
    gate.ins[one], gate.ins[other] = gate.ins[other], gate.ins[one]
    attach(g, index)
    return judge(g)


@inner
def _criticality(g: Graph, net: int, pin: int) -> float:
    n = g.nets[net]
    rise = pin_weight(g, pin, 0, n.arrival[0], n.slew[0], n.resistance)
    return rise + pin_weight(g, pin, 1, n.arrival[1], n.slew[1], n.resistance)


@inner
def _buffer(g: Graph, net: int) -> bool:
    """Hand the net's less critical sinks, or a random half, to a buffer or a copy of its driver."""
    fanout, driver = g.nets[net].fanout, g.gates[g.nets[net].driver]
    pin = g.nets[net].first
    for _ in range(below(g, fanout)):
        pin = next_sink(g, pin)
    threshold = _criticality(g, net, pin) if uniform(g) < 0.8 else math.inf
    share = 0.5 if threshold == math.inf and uniform(g) < 0.5 else 1.0
    moved, count, pin = g.scratch.stack, 0, g.nets[net].first
    while pin != NONE and count < MAX_MOVED_SINKS:
        if _criticality(g, net, pin) <= threshold and uniform(g) < share:
            moved[count] = pin
            count += 1
        pin = next_sink(g, pin)
    if not count:
        return False
    begin(g)
    copyable = driver.port == NONE and g.nets[net].column == NONE and count < fanout
    if copyable and g.library.cells[driver.cell].outputs == 1 and uniform(g) < 0.5:
        cell = some_size(g, g.library.cells[driver.cell].family, count // 5)
        target = g.gates[add_gate(g, cell, driver.ins)].outs[0]
    else:
        target = add_repeater(g, some_size(g, g.library.buffer, min(count // 6, 2)), net)
    for i in range(count):
        reconnect(g, moved[i], target)
    return judge(g)


@inner
def _feeds(g: Graph, source: int, target: int) -> bool:
    """Whether one bit of a column depends on another. Carries never come back, so stop at them."""
    stack, size, stamp = g.scratch.stack, 1, new_stamp(g)
    stack[0] = source
    while size:
        size -= 1
        net = g.nets[stack[size]]
        if stack[size] == target:
            return True
        carried = net.column > g.nets[source].column
        pin = NONE if carried or net.final else net.first
        while pin != NONE:
            gate = g.gates[gate_of(pin)]
            if gate.mark != stamp:
                gate.mark = stamp
                for output in range(g.library.cells[gate.cell].outputs):
                    stack[size] = gate.outs[output]
                    size += 1
            pin = next_sink(g, pin)
    return False


@inner
def _rewire(g: Graph, net: int, bits: np.ndarray, starts: np.ndarray) -> bool:
    """Let two bits of a column change places, trying bits that arrive at similar times."""
    own = g.nets[net]
    if own.column == NONE:
        return False
    other, nearest = NONE, math.inf
    first, count = starts[own.column], starts[own.column + 1] - starts[own.column]
    for _ in range(3):
        peer = bits[first + below(g, count)]
        gap = abs(g.nets[peer].arrival[0] - own.arrival[0]) * uniform(g)
        if peer != net and gap < nearest:
            other, nearest = peer, gap
    if other == NONE or g.nets[other].driver == NONE:  # a bit that nothing needs is removed
        return False
    if _feeds(g, net, other) or _feeds(g, other, net):
        return False
    begin(g)
    exchange_drivers(g, net, other)
    if own.inverted != g.nets[other].inverted and not (
        complement_driver(g, net) and complement_driver(g, other)
    ):
        abandon(g)
        return False
    return judge(g)


@inner
def _attempt(g: Graph, move: int, net: int, bits: np.ndarray, starts: np.ndarray) -> bool:
    if move == RESIZE:
        return _resize(g, g.nets[net].driver)
    if move == SWAP_PINS:
        return _swap_pins(g, g.nets[net].driver)
    if move == BUFFER:
        return _buffer(g, net)
    if move == REWIRE:
        return _rewire(g, net, bits, starts)
    if move == REFIT:
        return refit(g, net)
    if move == ELIMINATE:
        return eliminate(g, net)
    if move == FLIP:
        return flip(g, net)
    return reform(g, net)


@entry
def sweep(g: Graph, attempts: int, bits: np.ndarray, starts: np.ndarray) -> None:
    """Try some moves at each net of a timed and weighed graph, from inputs to outputs.

    In that order, arrivals stay fresh behind the sweep and weights stay valid ahead of it. `bits`
    are the nets of the heap by column, and `starts` says where each column's begin.
    """
    nets, count = g.scratch.sweep, 0
    for position in range(g.ordered):
        gate = g.gates[g.order[position]]
        for output in range(g.library.cells[gate.cell].outputs):
            nets[count] = gate.outs[output]
            count += 1
    for i in range(count):
        net = nets[i]
        if g.nets[net].driver != NONE:
            time_gate(g, g.nets[net].driver, g.cost.softness)
        for _ in range(attempts):
            room = min(len(g.gates) - g.gates_used, len(g.nets) // 2 - g.nets_used // 2)
            if g.nets[net].driver != NONE and g.nets[net].fanout and room > MAX_EDITS:
                move = g.draws.moves[below(g, ROULETTE)]
                g.draws.tried[move] += 1
                g.draws.accepted[move] += _attempt(g, move, net, bits, starts)
    sort_gates(g)
