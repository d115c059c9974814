"""Test inputs for a problem, with the right outputs, one integer of many vectors for each bit."""

import random
from dataclasses import dataclass
from itertools import accumulate, product

import numpy as np

from paretolab.circuit.problem import Datapath

EXHAUSTIVE_BITS = 20
RANDOM_VECTORS = 100_000


@dataclass(frozen=True)
class Vectors:
    count: int
    inputs: list[int]
    outputs: list[int]


def vectors_for(problem: Datapath) -> Vectors:
    """Every input up to 20 input bits. Above that, corners and then seeded random values."""
    widths = problem.operand_widths
    if sum(widths) <= EXHAUSTIVE_BITS:
        numbers = np.arange(1 << sum(widths), dtype=np.uint64)
        uncut = np.stack([numbers >> start for start in accumulate(widths[:-1], initial=0)])
    else:
        widest, shape = max(widths), (len(widths), RANDOM_VECTORS)
        drawn = np.random.default_rng(0).integers(0, 1 << widest, shape, np.uint64)
        uncut = np.concatenate([_corners(widest, len(widths)), drawn], axis=1)
    operands = [(row & (1 << bits) - 1, bits) for row, bits in zip(uncut, widths, strict=True)]

    result = problem.result([_values(*operand, problem.signed) for operand in operands])
    words = [
        (result >> low & (1 << 64) - 1).astype(np.uint64) for low in range(0, problem.width, 64)
    ]
    return Vectors(
        count=len(result),
        inputs=[_sliced(operand, bit) for operand, bits in operands for bit in range(bits)],
        outputs=[_sliced(words[bit // 64], bit % 64) for bit in range(problem.width)],
    )


def _values(operand: np.ndarray, bits: int, signed: bool) -> np.ndarray:
    """As Python's integers, which never overflow."""
    values = operand.astype(object)
    return values - (values >> bits - 1 << bits) if signed else values


def _corners(bits: int, count: int) -> np.ndarray:
    """Single bits, runs of ones and their complements, in all pairs or in random mixtures."""
    ones = (1 << bits) - 1
    plain = [1 << i for i in range(bits)] + [(1 << i) - 1 for i in range(bits)] + [ones // 3]
    values = sorted({*plain, *(ones ^ value for value in plain)})
    if count == 2:
        return np.array(list(product(values, values)), np.uint64).T
    rng = random.Random(0)
    rows = [[value] * count for value in values]
    for _ in range(10_000):
        pair = rng.choices([0, ones, *rng.sample(values, 2)], k=2)
        rows.append(rng.choices(pair, k=count))
    return np.array(rows, np.uint64).T


def _sliced(numbers: np.ndarray, bit: int) -> int:
    return int.from_bytes(np.packbits(numbers >> bit & 1 > 0, bitorder="little"), "little")
