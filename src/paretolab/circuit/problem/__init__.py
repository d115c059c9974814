"""What to build. Each kind of problem is a `Datapath` in a file of its own, listed in `Kinds`."""

from paretolab.circuit.problem.adder import VectorAdder
from paretolab.circuit.problem.constraints import Constraints
from paretolab.circuit.problem.datapath import GENERIC_LIBRARY, Datapath
from paretolab.circuit.problem.multiplier import Encoding, Multiplier
from paretolab.circuit.problem.operator import Operator
from paretolab.circuit.problem.rtl import Rtl

Kinds = Multiplier | VectorAdder | Rtl

__all__ = [
    "GENERIC_LIBRARY",
    "Constraints",
    "Datapath",
    "Encoding",
    "Kinds",
    "Multiplier",
    "Operator",
    "Rtl",
    "VectorAdder",
]
