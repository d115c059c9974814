"""The sum of several operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from paretolab.circuit.problem.operator import Operator

if TYPE_CHECKING:
    import numpy as np

    from paretolab.circuit.arithmetic.heap import Heap


class VectorAdder(Operator):
    """`s` is the sum of the operands packed in `x`, the first in its lowest bits."""

    kind: Literal["adder"] = "adder"
    operands: int = Field(ge=2, le=64)
    """How many numbers are summed."""
    bits: int = Field(ge=2, le=64)
    """The width of each operand."""
    full_width: bool = False
    """Whether `s` has every bit of the sum, or only the lowest `bits`."""

    @property
    def inputs(self) -> dict[str, int]:
        return {"x": self.operands * self.bits}

    @property
    def output(self) -> str:
        return "s"

    @property
    def width(self) -> int:
        if not self.full_width:
            return self.bits
        if self.signed:
            return self.bits + (self.operands - 1).bit_length()
        return (self.operands * ((1 << self.bits) - 1)).bit_length()

    @property
    def default_name(self) -> str:
        return f"sum{self.operands}x{self.bits}"

    def describe(self) -> str:
        sign = "signed " if self.signed else ""
        return f"{self.width}-bit sum of {self.operands} {sign}operands of {self.bits} bits"

    @property
    def operand_widths(self) -> list[int]:
        return [self.bits] * self.operands

    def heap(self) -> Heap:
        from paretolab.circuit.arithmetic.heap import HeapBuilder

        builder = HeapBuilder(self.operand_widths, self.width)
        for operand in builder.operands:
            builder.add_row(operand, 0, signed=self.signed and self.full_width)
        return builder.finish(inverted=False)

    def result(self, operands: Sequence[np.ndarray]) -> np.ndarray:
        return sum(operands[1:], operands[0])

    def result_verilog(self, operands: Sequence[str]) -> str:
        return " + ".join(operands)
