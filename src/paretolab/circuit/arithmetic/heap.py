"""A problem as a heap of bits by column, and the logic that makes those bits.

A literal is `2 * signal + inverted`, so `literal ^ 1` is its complement. Signals are the input
bits and then the gates, each of which is the NOT of an OR of ANDs of signals.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

ZERO, ONE = -2, -1

Gate = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Heap:
    inputs: int
    gates: tuple[Gate, ...]
    columns: tuple[tuple[int, ...], ...]
    """Literals, with at most one `ONE` in a column. No signal has any other use."""

    @property
    def heights(self) -> np.ndarray:
        return np.array([len(column) for column in self.columns])


class HeapBuilder:
    """Logic on the input bits, and the literals that are added up. Equal gates are made once."""

    def __init__(self, operand_widths: Sequence[int], width: int) -> None:
        ends = list(accumulate(operand_widths, initial=0))
        self.operands = [[2 * i for i in range(start, end)] for start, end in pairwise(ends)]
        """The literals of each, lowest first."""
        self.inputs = ends[-1]
        self.gates: list[Gate] = []
        self.columns: list[list[int]] = [[] for _ in range(width)]
        self.constant = 0
        self._known: dict[Gate, int] = {}

    def any_of(self, *cubes: Sequence[int]) -> int:
        """The literal of an OR of ANDs of literals."""
        live = [sorted(set(cube) - {ONE}) for cube in cubes if ZERO not in cube]
        live = [cube for cube in live if not any(x ^ 1 in cube for x in cube)]
        if not live or not all(live):
            return ONE if live else ZERO
        if len(live) == 1 and len(live[0]) == 1:
            return live[0][0]
        live.sort(key=len, reverse=True)
        return 2 * self._gate(tuple(tuple(map(self._signal, cube)) for cube in live)) + 1

    def _signal(self, literal: int) -> int:
        return self._gate(((literal // 2,),)) if literal & 1 else literal // 2

    def _gate(self, gate: Gate, shared: bool = True) -> int:
        if shared and gate in self._known:
            return self._known[gate]
        self.gates.append(gate)
        signal = self.inputs + len(self.gates) - 1
        if shared:
            self._known[gate] = signal
        return signal

    def add(self, literal: int, column: int, negative: bool = False) -> None:
        if negative:  # -x = (not x) - 1
            literal ^= 1
            self.constant -= 1 << column
        if literal == ONE:
            self.constant += 1 << column
        elif literal != ZERO and column < len(self.columns):
            self.columns[column].append(literal)

    def add_row(self, row: Sequence[int], shift: int, signed: bool) -> None:
        for i, literal in enumerate(row):
            self.add(literal, shift + i, negative=signed and i == len(row) - 1)

    def finish(self, inverted: bool) -> Heap:
        """`inverted` is the polarity that most bits have, and that added gates should give."""
        for i, column in enumerate(self.columns):
            if self.constant >> i & 1:
                column.append(ONE)
        live = self._live([x // 2 for column in self.columns for x in column if x != ONE])
        uses = Counter(x // 2 for column in self.columns for x in column)
        uses.update(x for s in live for cube in self.gates[s - self.inputs] for x in cube)
        for column in self.columns:
            for i, literal in enumerate(column):
                if literal != ONE and uses[literal // 2] > 1:
                    source = self._signal(literal ^ (not inverted))
                    column[i] = 2 * self._gate(((source,),), shared=False) + inverted

        live = self._live([x // 2 for column in self.columns for x in column if x != ONE])
        renamed = {s: i for i, s in enumerate([*range(self.inputs), *live])}
        gates = tuple(
            tuple(tuple(renamed[x] for x in cube) for cube in self.gates[s - self.inputs])
            for s in live
        )
        columns = tuple(
            tuple(x if x == ONE else 2 * renamed[x // 2] + (x & 1) for x in column)
            for column in self.columns
        )
        return Heap(self.inputs, gates, columns)

    def _live(self, signals: list[int]) -> list[int]:
        """The gates that `signals` depend on, in order."""
        live = set(signals)
        for signal in range(self.inputs + len(self.gates) - 1, self.inputs - 1, -1):
            if signal in live:
                live.update(x for cube in self.gates[signal - self.inputs] for x in cube)
        return sorted(signal for signal in live if signal >= self.inputs)
