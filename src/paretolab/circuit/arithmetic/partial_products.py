"""What products and multiples add to a heap."""

from collections.abc import Iterator
from typing import NamedTuple

from paretolab.circuit.arithmetic.heap import ZERO, HeapBuilder


class Operand(NamedTuple):
    literals: list[int]
    """Lowest first."""
    signed: bool

    def weighted(self) -> list[tuple[int, int]]:
        top = len(self.literals) - 1 if self.signed else None
        return [(x, -(1 << i) if i == top else 1 << i) for i, x in enumerate(self.literals)]


def signed_digits(number: int, width: int) -> list[tuple[int, bool]]:
    """The fewest powers of two that make `number` modulo 2^width, and which are negative.

    They are its plain binary digits, unless its non-adjacent form has fewer.
    """
    size = abs(number) % (1 << width)
    plain = [(i, number < 0) for i in range(size.bit_length()) if size >> i & 1]
    if len(plain) < 2:
        return plain
    recoded = []
    for i in range(width):
        if number & 1:
            recoded.append((i, bool(number & 2)))
            number += 1 if number & 2 else -1
        number >>= 1
    return min(plain, recoded, key=len)


def and_bits(logic: HeapBuilder, a: Operand, b: Operand) -> Iterator[tuple[int, int]]:
    """Each literal of the AND array with its weight. With signs this is Baugh and Wooley's."""
    weighted = b.weighted()
    for x, x_weight in a.weighted():
        for y, y_weight in weighted:
            yield logic.any_of([x, y]), x_weight * y_weight


def add_multiple(logic: HeapBuilder, literal: int, weight: int) -> None:
    for column, negative in signed_digits(weight, len(logic.columns)):
        logic.add(literal, column, negative)


def radix4_rows(
    logic: HeapBuilder, a: Operand, b: Operand, booth: bool, at: int = 0, minus: bool = False
) -> None:
    """Add or take away `a * b << at`: a row for every two bits of `b`, with a carry between pairs.

    Booth's digits are -2 to 2, and its carry is just the pair's upper bit. The digits -1 to 2 need
    a real carry chain along `b`, but then one gate selects each bit of a row.
    """
    bits = len(b.literals)
    wide_a = [*a.literals, a.literals[-1]] if a.signed else [*a.literals, ZERO, ZERO]
    wide_b = [*b.literals, b.literals[-1] if b.signed else ZERO]
    carry = ZERO
    for shift in range(0, bits, 2):
        low, high = wide_b[shift : shift + 2]
        odd = logic.any_of([low, carry ^ 1], [low ^ 1, carry])
        if booth or (b.signed and shift + 2 >= bits):
            row, negative = _booth_row(logic, wide_a, high, low, carry, odd)
            carry = high
        else:
            row, negative = _three_way_row(logic, wide_a, high, low, carry, odd)
            carry = logic.any_of([high, low], [high, carry])
        # The row is in ones' complement. Its lowest bit and the missing 1 are added up here.
        lowest = logic.any_of([wide_a[0], odd])
        logic.add(lowest, at + shift, minus)
        logic.add(logic.any_of([negative, lowest ^ 1]), at + shift + 1, minus)
        row = row[1:] if a.signed else [*row[1:-1], negative]
        if shift == 0:
            # Folding the constant's two lowest ones into this sign keeps the heap a row lower.
            row += [row[-1], row[-1]]
        logic.add_row(row, at + shift + 1, True, minus)
    if not b.signed:
        row = [
            logic.any_of([x ^ 1], [carry ^ 1]) ^ 1 if booth else logic.any_of([x, carry])
            for x in a.literals
        ]
        logic.add_row(row, at + bits, a.signed, minus)


def _booth_row(
    logic: HeapBuilder, a: list[int], high: int, low: int, carry: int, odd: int
) -> tuple[list[int], int]:
    positive = logic.any_of([high], [logic.any_of([low], [carry]) ^ 1]) ^ 1
    negative = logic.any_of([high ^ 1], [low, carry]) ^ 1
    signed_a = [logic.any_of([x, positive], [x ^ 1, negative]) for x in [ZERO, *a]]
    pairs = zip(signed_a[1:], signed_a, strict=False)
    return [logic.any_of([x ^ 1, odd], [y ^ 1, odd ^ 1]) ^ 1 for x, y in pairs], negative


def _three_way_row(
    logic: HeapBuilder, a: list[int], high: int, low: int, carry: int, odd: int
) -> tuple[list[int], int]:
    once = logic.any_of([high ^ 1, odd])
    negative = logic.any_of([high, odd])
    twice = logic.any_of([high ^ 1, low, carry], [high, low ^ 1, carry ^ 1])
    pairs = zip(a, [ZERO, *a], strict=False)
    return [logic.any_of([x, once], [x ^ 1, negative], [y, twice]) for x, y in pairs], negative
