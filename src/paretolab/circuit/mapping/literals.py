"""Literals as kernels see them: `2 * net + inverted`, or the heap's `ZERO` or `ONE`.

The constants are negative, and `literal ^ 1` is the complement of any literal.
"""

from paretolab.circuit.compiling import inner


@inner
def literal_of(net: int, inverted: int) -> int:
    return 2 * net + inverted


@inner
def net_of(literal: int) -> int:
    return literal >> 1


@inner
def polarity(literal: int) -> int:
    """1 for an inverted net, and for `ONE`."""
    return literal & 1
