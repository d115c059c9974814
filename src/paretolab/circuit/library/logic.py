"""Boolean functions of up to six inputs as truth tables: bit r is the value on input row r."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

MAX_INPUTS = 6
TRUE = (1 << 64) - 1
VARIABLES = tuple(sum(1 << row for row in range(64) if row >> i & 1) for i in range(MAX_INPUTS))
_MAX_NESTING = 50


def parse_function(text: str, pins: Sequence[str]) -> int:
    """The truth table of a Liberty expression. Raises `ValueError` if it is not one over `pins`.

    Liberty binds inversion tightest, then XOR, AND and OR, and a space means AND.
    """
    values = {"0": 0, "1": TRUE} | dict(zip(pins, VARIABLES, strict=False))
    tokens = re.findall(r"[\w.\[\]]+|\S", text)[::-1]

    def take(*symbols: str) -> bool:
        return bool(tokens) and tokens[-1] in symbols and bool(tokens.pop())

    def term(depth: int) -> int:
        if depth > _MAX_NESTING:
            raise ValueError(f"it nests deeper than {_MAX_NESTING}")
        if take("!"):
            return TRUE ^ term(depth + 1)
        if take("("):
            value = disjunction(depth + 1)
            if not take(")"):
                raise ValueError("a bracket is not closed")
        elif tokens and tokens[-1] in values:
            value = values[tokens.pop()]
        else:
            raise ValueError(f"'{tokens[-1]}' is not an input pin" if tokens else "it ends early")
        while take("'"):
            value ^= TRUE
        return value

    def parity(depth: int) -> int:
        value = term(depth)
        while take("^"):
            value ^= term(depth)
        return value

    def conjunction(depth: int) -> int:
        value = parity(depth)
        while take("&", "*") or (tokens and tokens[-1] not in ("+", "|", ")")):
            value &= parity(depth)
        return value

    def disjunction(depth: int) -> int:
        value = conjunction(depth)
        while take("+", "|"):
            value |= conjunction(depth)
        return value

    table = disjunction(0)
    if tokens:
        raise ValueError("a bracket is not opened")
    return table


def compose(table: int, inputs: Sequence[int], ones: int = TRUE) -> int:
    """Function `table` applied to each bit of `inputs`, which are as wide as `ones`."""
    result = 0
    for row in range(1 << len(inputs)):
        if table >> row & 1:
            literals = (x if row >> i & 1 else ones ^ x for i, x in enumerate(inputs))
            result |= reduce(and_, literals, ones)
    return result


def and_or_invert(sizes: Sequence[int]) -> int:
    """NOT of an OR of ANDs with these numbers of inputs: (1,) is an inverter, (2,) a NAND."""
    variables = iter(VARIABLES)
    cubes = [reduce(and_, [next(variables) for _ in range(size)]) for size in sizes]
    return TRUE ^ reduce(or_, cubes)


def dual(table: int) -> int:
    """The function with every input and the output inverted: NAND gives NOR."""
    return TRUE ^ int(f"{table:064b}"[::-1], 2)


_A, _B, _C = VARIABLES[:3]
BUFFER = _A
INVERTER = and_or_invert([1])
NAND = and_or_invert([2])
NOR = dual(NAND)
AOI21 = and_or_invert([2, 1])
OAI21 = dual(AOI21)
AOI22 = and_or_invert([2, 2])
XOR = _A ^ _B
XNOR = dual(XOR)
XOR3 = _A ^ _B ^ _C
MAJORITY = _A & _B | _C & (_A | _B)
