"""Whether a netlist's resets still work in simulation, where registers start unknown.

A rewrite can keep the function and lose that: x ^ (x & reset) is 0 under reset, but a simulator
cannot tell.
"""

import random
from functools import reduce
from operator import and_, or_

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.netlist.netlist import Netlist

_VECTORS = 512
_ONES = (1 << _VECTORS) - 1


class Resets:
    """Which single inputs decide which flip-flops' pins, in the netlist that it is given."""

    def __init__(self, bench: Bench, netlist: Netlist) -> None:
        self.bench, rng = bench, random.Random(0)
        self.waves = [rng.getrandbits(_VECTORS) for _ in bench.boundary.drivers]
        levels = [*self.waves, *(_ONES ^ wave for wave in self.waves)]
        self.decided = [
            reduce(or_, (level for level in levels if not level & unknown), 0)
            for unknown in _unknown_ends(bench, netlist, self.waves)
        ]

    def work_in(self, netlist: Netlist) -> bool:
        return not any(map(and_, self.decided, _unknown_ends(self.bench, netlist, self.waves)))


def _unknown_ends(bench: Bench, netlist: Netlist, waves: list[int]) -> list[int]:
    """For each flip-flop's pin, the vectors in which it is unknown. The gates are in order."""
    ones, inputs = _ONES, len(waves)
    possible = dict(enumerate((ones ^ wave, wave) for wave in waves))
    """By net: where it may be 0, and where it may be 1."""
    possible |= dict.fromkeys(range(inputs, inputs + len(netlist.flip_flops)), (ones, ones))
    for index, ins, outs in zip(
        netlist.cells, netlist.ins.tolist(), netlist.outs.tolist(), strict=True
    ):
        cell, rows = bench.technology.cell(index), [ones]
        for net in ins[: len(cell.inputs)]:
            rows = [row & value for value in possible[net] for row in rows]
        for net, function in zip(outs, cell.functions, strict=False):
            values = [0, 0]
            for i, row in enumerate(rows):
                values[function >> i & 1] |= row
            possible[net] = values[0], values[1]
    ends = netlist.outputs[len(bench.boundary.ends) :].tolist()
    return [possible[net][0] & possible[net][1] for net in ends]
