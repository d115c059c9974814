"""What static timing analysis says of a whole netlist, and how two results compare."""

from dataclasses import dataclass

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.netlist.graph import Graph
from paretolab.circuit.netlist.netlist import Netlist, graph_of
from paretolab.circuit.timing.static import time_all


@dataclass(frozen=True)
class Timing:
    area: float
    delay_ns: float
    within_limits: bool

    def cost(self, delay_weight: float) -> tuple[bool, float]:
        """Orders designs at a delay weight in area per ns, with those past a limit last."""
        return not self.within_limits, self.area + delay_weight * self.delay_ns

    def cost_by(self, deadline_ns: float) -> tuple[bool, float, float]:
        """Orders designs by lateness, then by area, with those past a limit last."""
        return not self.within_limits, max(self.delay_ns, deadline_ns), self.area


def timing_of(g: Graph) -> Timing:
    area, delay_ns, excess = time_all(g, 0.0)
    return Timing(round(area, 6), delay_ns, excess == 0)


def timed(bench: Bench, netlist: Netlist) -> tuple[Graph, Timing]:
    g = graph_of(netlist, bench.technology, bench.boundary)
    return g, timing_of(g)
