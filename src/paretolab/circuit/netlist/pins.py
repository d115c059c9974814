"""A pin's id, which packs a gate's index and the position of one of its inputs."""

from paretolab.circuit.compiling import inner
from paretolab.circuit.library.tables import PINS
from paretolab.circuit.netlist.graph import Graph

_POSITION_BITS = (PINS - 1).bit_length()
_POSITION_MASK = (1 << _POSITION_BITS) - 1


@inner
def pin_id(gate: int, position: int) -> int:
    return gate << _POSITION_BITS | position


@inner
def gate_of(pin: int) -> int:
    return pin >> _POSITION_BITS


@inner
def position_of(pin: int) -> int:
    return pin & _POSITION_MASK


@inner
def next_sink(g: Graph, pin: int) -> int:
    """The pin after this one on its net, or `NONE`."""
    return g.gates[gate_of(pin)].next[position_of(pin)]
