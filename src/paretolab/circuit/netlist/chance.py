"""Random numbers for kernels, from a xorshift generator whose state lies in the graph."""

import numpy as np

from paretolab.circuit.compiling import inner
from paretolab.circuit.netlist.graph import Graph


@inner
def uniform(g: Graph) -> float:
    """In (0, 1)."""
    x = g.random
    x ^= x >> np.uint64(12)
    x ^= x << np.uint64(25)
    x ^= x >> np.uint64(27)
    g.random = x
    return (float(x * np.uint64(0x2545F4914F6CDD1D) >> np.uint64(12)) + 0.5) / 2.0**52


@inner
def below(g: Graph, count: int) -> int:
    return int(uniform(g) * count)
