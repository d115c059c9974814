"""A problem as a heap of bits by column, and the logic that makes those bits.

A literal is `2 * signal + inverted`, so `literal ^ 1` is its complement. Signals are the input
bits and then the gates, each of which is the NOT of an OR of ANDs of signals.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paretolab.circuit.problem import Multiplier, Problem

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


def heap_of(problem: Problem) -> Heap:
    logic = _Logic(len(problem.input_bits), problem.width)
    bits = [2 * i for i in range(logic.inputs)]
    operands = [bits[i : i + problem.bits] for i in range(0, len(bits), problem.bits)]
    if not isinstance(problem, Multiplier):
        for operand in operands:
            logic.add_row(operand, 0, signed=problem.signed and problem.full_width)
        return logic.finish(inverted=False)
    a, b = operands
    if problem.encoding == "and":
        _and_rows(logic, a, b, problem.signed)
    else:
        _radix4_rows(logic, a, b, problem.signed, booth=problem.encoding == "booth")
    return logic.finish(inverted=problem.encoding != "booth")


class _Logic:
    def __init__(self, inputs: int, width: int) -> None:
        self.inputs = inputs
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


def _and_rows(logic: _Logic, a: list[int], b: list[int], signed: bool) -> None:
    """With signs this is the Baugh-Wooley array."""
    top = len(a) - 1
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            logic.add(logic.any_of([x, y]), i + j, negative=signed and (i == top) != (j == top))


def _radix4_rows(logic: _Logic, a: list[int], b: list[int], signed: bool, booth: bool) -> None:
    """A row for every two bits of `b`, and a carry from each pair to the next.

    Booth's digits are -2 to 2, and its carry is just the pair's upper bit. The digits -1 to 2 need
    a real carry chain along `b`, but then one gate selects each bit of a row.
    """
    bits = len(b)
    a = [*a, a[-1]] if signed else [*a, ZERO, ZERO]
    b = [*b, b[-1] if signed else ZERO]
    carry = ZERO
    for shift in range(0, bits, 2):
        low, high = b[shift : shift + 2]
        odd = logic.any_of([low, carry ^ 1], [low ^ 1, carry])
        if booth or (signed and shift + 2 >= bits):
            row, negative = _booth_row(logic, a, high, low, carry, odd)
            carry = high
        else:
            row, negative = _three_way_row(logic, a, high, low, carry, odd)
            carry = logic.any_of([high, low], [high, carry])
        # The row is in ones' complement. Its lowest bit and the missing 1 are added up here.
        lowest = logic.any_of([a[0], odd])
        logic.add(lowest, shift)
        logic.add(logic.any_of([negative, lowest ^ 1]), shift + 1)
        row = row[1:] if signed else [*row[1:-1], negative]
        if shift == 0:
            # Folding the constant's two lowest ones into this sign keeps the heap a row lower.
            row += [row[-1], row[-1]]
        logic.add_row(row, shift + 1, signed=True)
    if not signed:
        for i, x in enumerate(a[:bits]):
            product = logic.any_of([x ^ 1], [carry ^ 1]) ^ 1 if booth else logic.any_of([x, carry])
            logic.add(product, bits + i)


def _booth_row(
    logic: _Logic, a: list[int], high: int, low: int, carry: int, odd: int
) -> tuple[list[int], int]:
    positive = logic.any_of([high], [logic.any_of([low], [carry]) ^ 1]) ^ 1
    negative = logic.any_of([high ^ 1], [low, carry]) ^ 1
    signed_a = [logic.any_of([x, positive], [x ^ 1, negative]) for x in [ZERO, *a]]
    pairs = zip(signed_a[1:], signed_a, strict=False)
    return [logic.any_of([x ^ 1, odd], [y ^ 1, odd ^ 1]) ^ 1 for x, y in pairs], negative


def _three_way_row(
    logic: _Logic, a: list[int], high: int, low: int, carry: int, odd: int
) -> tuple[list[int], int]:
    once = logic.any_of([high ^ 1, odd])
    negative = logic.any_of([high, odd])
    twice = logic.any_of([high ^ 1, low, carry], [high, low ^ 1, carry ^ 1])
    pairs = zip(a, [ZERO, *a], strict=False)
    return [logic.any_of([x, once], [x ^ 1, negative], [y, twice]) for x, y in pairs], negative
