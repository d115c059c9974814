"""The rows that a product of two operands adds to a heap. Operands are lists of literals."""

from paretolab.circuit.arithmetic.heap import ZERO, HeapBuilder


def and_rows(logic: HeapBuilder, a: list[int], b: list[int], signed: bool) -> None:
    """With signs this is the Baugh-Wooley array."""
    top = len(a) - 1
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            logic.add(logic.any_of([x, y]), i + j, negative=signed and (i == top) != (j == top))


def radix4_rows(logic: HeapBuilder, a: list[int], b: list[int], signed: bool, booth: bool) -> None:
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
