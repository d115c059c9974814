"""Adding logic to a graph by forms, on literals.

While a graph is being built, a net's rising arrival holds an estimate, and its `slot` the net that
carries its complement, if there is one yet.
"""

from paretolab.circuit.arithmetic.heap import ONE, ZERO
from paretolab.circuit.compiling import inner
from paretolab.circuit.library.tables import PINS
from paretolab.circuit.mapping.literals import literal_of, net_of, polarity
from paretolab.circuit.netlist.editing import add_gate, begin
from paretolab.circuit.netlist.graph import (
    JOB_AOI21,
    JOB_INVERTER,
    JOB_NAND,
    JOB_NOR,
    JOB_OAI21,
    JOB_XNOR,
    JOB_XOR,
    NONE,
    Graph,
)


@inner
def stamp(g: Graph, index: int, a: int, b: int, c: int) -> tuple[int, int]:
    """Add a form on these nets, and return the nets of its results."""
    form, signals, ins = g.library.forms[index], g.scratch.signals, g.scratch.pins
    signals[0], signals[1], signals[2] = a, b, c
    count = PINS
    for i in range(form.gates):
        cell = g.library.cells[form.cell[i]]
        for pin in range(cell.inputs):
            ins[pin] = signals[form.ins[i, pin]]
        gate = g.gates[add_gate(g, form.cell[i], ins)]
        for output in range(cell.outputs):
            signals[count] = gate.outs[output]
            count += 1
    return signals[form.outs[0]], signals[form.outs[1]]


@inner
def ready(g: Graph, literal: int) -> float:
    """A constant is before any net, even that of a tie cell."""
    return g.nets[net_of(literal)].arrival[0] if literal >= 0 else -1e9


@inner
def result_ready(g: Graph, index: int, result: int, a: int, b: int, c: int) -> float:
    delay = g.library.forms[index].delay
    latest = max(g.nets[a].arrival[0] + delay[0, result], g.nets[b].arrival[0] + delay[1, result])
    return max(latest, g.nets[c].arrival[0] + delay[2, result])


@inner
def place(g: Graph, index: int, a: int, b: int, c: int) -> tuple[int, int]:
    """`stamp` for a graph under construction, returning literals."""
    begin(g)
    first, second = stamp(g, index, a, b, c)
    form = g.library.forms[index]
    g.nets[first].arrival[0], g.nets[first].slot = result_ready(g, index, 0, a, b, c), NONE
    if form.outs[1]:
        g.nets[second].arrival[0], g.nets[second].slot = result_ready(g, index, 1, a, b, c), NONE
    return literal_of(first, form.inverted[0]), literal_of(second, form.inverted[1])


@inner
def gate_for(g: Graph, job: int, a: int, b: int, c: int) -> int:
    return place(g, g.library.first_form[job], a, b, c)[0]


@inner
def net_carrying(g: Graph, literal: int, inverted: int) -> int:
    """A net that carries the literal in this polarity."""
    net = net_of(literal)
    if polarity(literal) == inverted:
        return net
    if g.nets[net].slot == NONE:
        complement = net_of(gate_for(g, JOB_INVERTER, net, net, net))
        g.nets[net].slot, g.nets[complement].slot = complement, net
    return g.nets[net].slot


@inner
def both(g: Graph, a: int, b: int) -> int:
    if a == ZERO or b == ZERO:
        return ZERO
    if a == ONE or b == ONE:
        return b if a == ONE else a
    if ready(g, b) > ready(g, a):
        a, b = b, a
    inverted = polarity(a)
    x, y = net_of(a), net_carrying(g, b, inverted)
    return gate_for(g, JOB_NOR, x, y, y) if inverted else gate_for(g, JOB_NAND, x, y, y) ^ 1


@inner
def either(g: Graph, a: int, b: int) -> int:
    return both(g, a ^ 1, b ^ 1) ^ 1


@inner
def differ(g: Graph, a: int, b: int, inverted: int) -> int:
    """XOR, on a net of this polarity unless one of the two is a constant."""
    if a < 0 or b < 0:
        return b ^ polarity(a) if a < 0 else a ^ polarity(b)
    job = JOB_XNOR if polarity(a) ^ polarity(b) ^ inverted else JOB_XOR
    return gate_for(g, job, net_of(a), net_of(b), net_of(b)) ^ inverted


@inner
def carry_out(g: Graph, generate: int, transmit: int, carry: int) -> int:
    if generate < 0 or transmit < 0 or carry < 0:
        return either(g, generate, both(g, transmit, carry))
    inverted = polarity(carry if ready(g, carry) > ready(g, generate) else generate)
    x, y, z = (
        net_carrying(g, carry, inverted),
        net_carrying(g, transmit, inverted),
        net_carrying(g, generate, inverted),
    )
    return gate_for(g, JOB_OAI21, x, y, z) if inverted else gate_for(g, JOB_AOI21, x, y, z) ^ 1
