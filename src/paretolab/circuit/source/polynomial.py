"""Sums of multiples of words and of their products, with the range of values that they can take."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from paretolab.circuit.source.module import Bit


class Word(NamedTuple):
    bits: tuple[Bit, ...]
    """Lowest first."""
    signed: bool

    @property
    def range(self) -> tuple[int, int]:
        low = high = 0
        for i, bit in enumerate(self.bits):
            weight = -(1 << i) if self.signed and i == len(self.bits) - 1 else 1 << i
            values = (0, weight) if isinstance(bit, int) else (weight * int(bit),)
            low, high = low + min(values), high + max(values)
        return low, high


Term = tuple[Word, ...]
"""A product of no word, of one or of two."""


@dataclass(frozen=True)
class Polynomial:
    """Its value is the sum of its terms, shifted right by `fraction` bits and so rounded down."""

    terms: dict[Term, int] = field(default_factory=dict)
    fraction: int = 0

    @classmethod
    def of(cls, word: Word) -> Self:
        low, high = word.range
        return cls({(word,): 1} if low < high else {(): low})

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def range(self) -> tuple[int, int]:
        low = high = 0
        for term, factor in self.terms.items():
            values = [factor]
            for word in term:
                values = [value * end for value in values for end in word.range]
            low, high = low + min(values), high + max(values)
        return low >> self.fraction, high >> self.fraction

    def __add__(self, other: "Polynomial") -> "Polynomial":
        """At most one of the two has a fraction."""
        terms = Counter({term: k << other.fraction for term, k in self.terms.items()})
        terms.update({term: k << self.fraction for term, k in other.terms.items()})
        return Polynomial({t: k for t, k in terms.items() if k}, self.fraction + other.fraction)

    def __neg__(self) -> "Polynomial":
        terms = {term: -k for term, k in self.terms.items()}
        terms[()] = terms.get((), 0) + (1 << self.fraction) - 1
        return Polynomial(terms, self.fraction)

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        """Neither has a fraction."""
        terms: Counter[Term] = Counter()
        for mine, k in self.terms.items():
            for theirs, m in other.terms.items():
                terms[theirs + mine if theirs + mine in terms else mine + theirs] += k * m
        return Polynomial({term: k for term, k in terms.items() if k})

    def modulo(self, width: int) -> "Polynomial":
        """The same in its lowest `width` bits, with no factor that is wider than they need."""
        modulus = 1 << width + self.fraction
        terms = {t: k % modulus if k > 0 else -(-k % modulus) for t, k in self.terms.items()}
        return Polynomial({term: k for term, k in terms.items() if k}, self.fraction)


def constant(value: int) -> Polynomial:
    return Polynomial({(): value})
