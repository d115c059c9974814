"""Which sums and products fuse, so that their result needs one heap and one final adder.

Each step gets a polynomial that equals its result in as many low bits as anything reads. It takes
in the polynomial of an earlier step wherever that step's bits are read as one number, and either no
wrap-around can happen or none can be seen. Otherwise the earlier step is resolved first.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from paretolab.circuit.arithmetic.partial_products import signed_digits
from paretolab.circuit.source.flat import extended
from paretolab.circuit.source.lowering import ARITHMETIC
from paretolab.circuit.source.module import Bit, Distribute, Source, Step
from paretolab.circuit.source.polynomial import Polynomial, Word, constant

_MOST_DIGITS = {"none": 1, "small": 2, "all": 1000}
_MOST_PRODUCTS = 4


def fuse(source: Source, distribute: Distribute) -> dict[int, Polynomial]:
    """By the position of each arithmetic step."""
    return _Fusion(source, distribute).polynomials


def width_read(step: Step, read: set[Bit]) -> int:
    return max((i + 1 for i, bit in enumerate(step.result) if bit in read), default=0)


class _Fusion:
    def __init__(self, source: Source, distribute: Distribute) -> None:
        self.distribute = distribute
        steps = dict(enumerate(source.steps))
        sums = {i: step for i, step in steps.items() if step.kind in ARITHMETIC}
        self.origins = {x: (i, k) for i, step in sums.items() for k, x in enumerate(step.result)}

        read, widths = set(source.outputs), {}
        self.readers = Counter({self.origins[x][0] for x in read if x in self.origins})
        for i, step in reversed(steps.items()):
            widths[i] = width_read(step, read)
            for operand in step.operands:
                bits = operand[: widths[i]]
                read.update(bits)
                self.readers.update({self.origins[x][0] for x in bits if x in self.origins})

        self.polynomials: dict[int, Polynomial] = {}
        for i, step in sums.items():
            words = [_word(bits, step.signed, widths[i]) for bits in step.operands]
            self.polynomials[i] = self._step(step.kind, words, widths[i]).modulo(widths[i])

    def _step(self, kind: str, words: list[Word], width: int) -> Polynomial:
        if kind == "mul":
            return self._product(words, width)
        first = self._fused(words[0], width, fractions=True)
        if kind == "neg":
            return -first
        second = self._fused(words[1], width, fractions=not first.fraction)
        return first + (-second if kind == "sub" else second)

    def _product(self, words: list[Word], width: int) -> Polynomial:
        plain = [Polynomial.of(word) for word in words]
        fused = [self._fused(word, width, fractions=False) for word in words]
        for own, other in ((0, 1), (1, 0)):
            if not plain[other].degree:
                digits = len(signed_digits(plain[other].terms[()], width))
                most = _MOST_DIGITS[self.distribute] if fused[own].degree < 2 else 1
                return (fused if digits <= most else plain)[own] * plain[other]
        fused = [new if new.degree < 2 else old for new, old in zip(fused, plain, strict=True)]
        if self.distribute == "all" and len(fused[0].terms) * len(fused[1].terms) <= _MOST_PRODUCTS:
            return fused[0] * fused[1]
        return plain[0] * plain[1]

    def _fused(self, word: Word, width: int, fractions: bool) -> Polynomial:
        """The word's value in its lowest `width` bits, with the steps that it can take in."""
        total, rest = Polynomial(), list(word.bits)
        for start, end in self._runs(word.bits):
            step, dropped = self.origins[word.bits[start]]
            inner = self.polynomials[step]
            run = Polynomial(inner.terms, inner.fraction + dropped)
            if (self.readers[step] > 1 and self.distribute != "all") or (
                run.fraction and (start or not fractions)
            ):
                continue
            if end < width:
                signed = word.signed and end == len(word.bits)
                turns = {(x + (signed << end - start - 1)) >> end - start for x in run.range}
                if len(turns) > 1:
                    continue
                run += constant(-turns.pop() << end - start)
            total += run * constant(1 << start) if start else run
            rest[start:end] = ["0"] * (end - start)
        return total + Polynomial.of(Word(tuple(rest), word.signed))

    def _runs(self, bits: Sequence[Bit]) -> Iterator[tuple[int, int]]:
        """The ranges of `bits` that are neighbouring bits of one step's result."""
        start = 0
        for end in range(1, len(bits) + 1):
            if origin := self.origins.get(bits[start]):
                following = origin[0], origin[1] + end - start
                if end < len(bits) and self.origins.get(bits[end]) == following:
                    continue
                yield start, end
            start = end


def _word(operand: Sequence[Bit], signed: bool, width: int) -> Word:
    """The shortest that equals the operand in its lowest `width` bits."""
    bits = extended(operand, signed, width)
    if bits[-1:] == ["0"]:
        while bits[-1:] == ["0"]:
            bits.pop()
        return Word(tuple(bits), False)
    while bits[1:] and bits[-1] == bits[-2]:
        bits.pop()
    return Word(tuple(bits), signed or len(bits) < width)
