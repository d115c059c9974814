"""A netlist on its way through the Pareto test."""

from collections.abc import Callable
from dataclasses import dataclass

from paretolab.circuit.netlist.netlist import Netlist
from paretolab.circuit.optimisation.refinement import Start


@dataclass(frozen=True)
class Candidate:
    start: Start
    netlist: Netlist
    verilog: Callable[[], str]
    area: float = 0.0
    delay_ns: float = 0.0
    power_mw: float = 0.0
    own_delay_ns: float = 0.0
    """By the built-in static timing analysis, even after sign-off."""
    within_limits: bool = True
