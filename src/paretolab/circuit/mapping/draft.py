"""A whole netlist as it is written, gate by gate, between its ports and flip-flops."""

from collections.abc import Sequence

import numpy as np

from paretolab.circuit.arithmetic.heap import ONE, ZERO
from paretolab.circuit.library.tables import PINS
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.mapping.sketch import Sketch
from paretolab.circuit.netlist.graph import NONE
from paretolab.circuit.netlist.netlist import Netlist

_PINS_ON_A_TIE = 8


class Draft(Sketch):
    """It adds the inverters and ties that the library's flip-flops need to act as registers."""

    def __init__(self, technology: Technology, inputs: int, flip_flops: Sequence[int] = ()) -> None:
        super().__init__(technology, inputs + len(flip_flops))
        self.flip_flops = list(flip_flops)
        self._uses = [technology.flip_flops[use] for use in flip_flops]
        self._complements: dict[int, int] = {}
        self._tied: dict[int, list[int]] = {ZERO: [], ONE: []}
        self.sources = [*range(inputs)] + [
            self.invert(inputs + i) if use.inverts else inputs + i
            for i, use in enumerate(self._uses)
        ]
        """The net of each input, and then of each register's value."""
        self.ends: list[int] = []

    def undriven(self) -> int:
        self.signals += 1
        return self.signals - 1

    def net(self, literal: int) -> int:
        """For `2 * net + inverted`, `ZERO` or `ONE`."""
        if literal < 0:
            return self.add(self.technology.ties[literal & 1], [])[0]
        if literal & 1 and literal not in self._complements:
            self._complements[literal] = self.invert(literal // 2)
        return self._complements[literal] if literal & 1 else literal // 2

    def end(self, literals: Sequence[int]) -> None:
        """The outputs, then each register's next value, then the reset of each that has one."""
        resets = sum(use.reset is not None for use in self._uses)
        ports = len(literals) - len(self._uses) - resets
        self.ends = [self.net(literal) for literal in literals[:ports]]
        waiting = iter(literals[len(literals) - resets :])
        for use, data in zip(self._uses, literals[ports:], strict=False):
            self.ends.append(self.net(data ^ use.stores_inverted))
            for i, control in enumerate(use.flip_flop.controls):
                literal = (next(waiting) if i == use.reset else ZERO) ^ control.active_low
                self.ends.append(self.net(literal) if literal >= 0 else self._shared_tie(literal))

    def _shared_tie(self, constant: int) -> int:
        if not self._tied[constant]:
            tie = self.technology.library.cells[self.technology.ties[constant & 1]]
            pins = max(int(min(_PINS_ON_A_TIE, tie.outputs[0].max_fanout or _PINS_ON_A_TIE)), 1)
            self._tied[constant] = [self.net(constant)] * pins
        return self._tied[constant].pop()

    def netlist(self) -> Netlist:
        return Netlist(
            cells=self.technology.kernel_cell[[cell for cell, _, _ in self.gates]],
            ins=_padded([ins for _, ins, _ in self.gates], PINS),
            outs=_padded([outs for _, _, outs in self.gates], 2),
            outputs=np.array(self.ends, int),
            flip_flops=np.array(self.flip_flops, int),
        )


def _padded(rows: list[list[int]], width: int) -> np.ndarray:
    return np.array([row + [NONE] * (width - len(row)) for row in rows], int).reshape(-1, width)
