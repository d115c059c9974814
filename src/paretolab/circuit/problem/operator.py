"""The kinds of problem that are one sum, of operands that are all signed or all unsigned."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from paretolab.circuit.problem.datapath import Datapath
from paretolab.circuit.source.module import Port, Source

if TYPE_CHECKING:
    import numpy as np

    from paretolab.circuit.simulation.vectors import Vectors


class Operator(Datapath):
    @model_validator(mode="after")
    def _arrivals_name_inputs(self) -> Self:
        self.arrivals_ns()
        return self

    @property
    @abstractmethod
    def inputs(self) -> dict[str, int]:
        """Each input port's width."""

    @property
    @abstractmethod
    def output(self) -> str:
        """The output port's name."""

    @property
    @abstractmethod
    def width(self) -> int:
        """Of the output."""

    @abstractmethod
    def result(self, operands: Sequence[np.ndarray]) -> np.ndarray:
        """The exact outputs, from arrays of Python's integers. It must not share `heap`'s code."""

    @abstractmethod
    def result_verilog(self, operands: Sequence[str]) -> str:
        """The same as an expression."""

    @property
    def operand_widths(self) -> list[int]:
        """How `input_bits` divide into numbers."""
        return list(self.inputs.values())

    @property
    def own_ports(self) -> tuple[Port, ...]:
        signed = self.signed and len(self.operand_widths) == len(self.inputs)
        inputs = (Port(name, "input", width, signed) for name, width in self.inputs.items())
        return *inputs, Port(self.output, "output", self.width, self.signed)

    @property
    def has_adder_module(self) -> bool:
        return not self.latency

    @property
    def relative_size(self) -> int:
        return max(1, self.width * len(self.input_bits) // 1024)

    def verilog(self) -> str:
        """As a designer would write it, without the pipeline."""
        widths, sign = self.operand_widths, "signed " * self.signed
        ports = ", ".join(
            f"{p.role} {'signed ' * p.signed}{p.range}{p.name}" for p in self.own_ports
        )
        operands = [f"operand_{i}" for i in range(len(widths))]
        lines = [
            f"module {self.name} ({ports});",
            f"  wire [{sum(widths) - 1}:0] operands = {{{', '.join(reversed(self.inputs))}}};",
            *(
                f"  wire {sign}[{width - 1}:0] {name} = operands[{end - 1}:{end - width}];"
                for name, width, end in zip(operands, widths, accumulate(widths), strict=True)
            ),
            f"  assign {self.output} = {self.result_verilog(operands)};",
        ]
        return "\n".join([*lines, "endmodule", ""])

    @property
    def source(self) -> Source:
        from paretolab.circuit.source.elaboration import elaborate
        from paretolab.circuit.source.files import VerilogFile

        return elaborate([VerilogFile(self.name, self.verilog())], self.name, {})

    def vectors(self) -> Vectors:
        from paretolab.circuit.simulation.vectors import operator_vectors

        return operator_vectors(self.operand_widths, self.signed, self.width, self.result)
