"""What every kind of circuit problem has, and what each must say of itself."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from paretolab.circuit.problem.constraints import Constraints
from paretolab.circuit.problem.keywords import KEYWORDS
from paretolab.study.settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from paretolab.circuit.arithmetic.heap import Heap

GENERIC_LIBRARY = "generic45"
FINAL_ADDER = "final_adder"
"""The final adder's instance, and the end of its module's name."""


class Variant(NamedTuple):
    """One way to make a problem's heap."""

    name: str
    """After a netlist's name in tables."""
    legend: str


class Datapath(Settings):
    """A kind of problem. Mapping, searches, checks and exports know no more of one than is here.

    Planning imports every kind, so `heap` imports numpy and the arithmetic itself.
    """

    encodings: ClassVar[tuple[str, ...]] = ()
    """What `with_encoding` takes."""

    signed: bool = False
    """Whether operands are in two's complement."""
    library: tuple[str, ...] = Field((GENERIC_LIBRARY,), min_length=1)
    """`generic45`, `nangate45`, `sky130hd`, or the paths of Liberty files."""
    dont_use: tuple[str, ...] = ()
    """Globs of cells to leave out."""
    constraints: Constraints = Constraints()
    """What drives and loads the circuit, and when its inputs arrive."""
    module: str | None = None
    """The Verilog module's name. Default: like `mul16` or `sum16x8`."""

    @field_validator("library", "dont_use", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("module")
    @classmethod
    def _identifier(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name):
            raise ValueError(
                f"{name!r} cannot name a Verilog module. Use up to 100 letters, digits and "
                "underscores, starting with a letter."
            )
        if name in KEYWORDS:
            raise ValueError(f"{name!r} is a Verilog keyword. Choose another name.")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if GENERIC_LIBRARY in self.library and len(self.library) > 1:
            raise ValueError(f"{GENERIC_LIBRARY} cannot be combined with other libraries.")
        self.arrivals_ns()
        return self

    # What a kind supplies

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

    @property
    @abstractmethod
    def default_name(self) -> str: ...

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def heap(self) -> Heap:
        """The bits whose sum is the output."""

    @abstractmethod
    def result(self, operands: Sequence[np.ndarray]) -> np.ndarray:
        """The exact outputs, from arrays of Python's integers. It must not share `heap`'s code."""

    @abstractmethod
    def result_verilog(self) -> list[str]:
        """Statements that set `expected` from each `operand(index)`. They may use the integer i."""

    # What a kind may change

    @property
    def operand_widths(self) -> list[int]:
        """How `input_bits` divide into numbers."""
        return list(self.inputs.values())

    @property
    def variant(self) -> Variant:
        return Variant("sum", "Checked netlists")

    def with_encoding(self, encoding: str) -> Self:
        """The same function and ports, from other partial products."""
        raise ValueError("test.encodings applies only to multipliers")

    # What follows from those

    @property
    def name(self) -> str:
        return self.module or self.default_name

    @property
    def library_files(self) -> list[str]:
        """Paths or public names. The built-in library has no file."""
        return [name for name in self.library if name != GENERIC_LIBRARY]

    @property
    def input_bits(self) -> list[str]:
        return [f"{port}[{i}]" for port, width in self.inputs.items() for i in range(width)]

    def arrivals_ns(self) -> list[float]:
        """For each of `input_bits`."""
        chosen = []
        for key, time_ns in self.constraints.arrival_ns.items():
            found = re.fullmatch(r"(\w+)(?:\[(\d{1,9})(?::(\d{1,9}))?\])?", key.replace(" ", ""))
            width = self.inputs.get(found[1], 0) if found else 0
            ends = [int(end) for end in found.groups()[1:] if end] if found else []
            if not found or max(ends, default=0) >= width:
                ports = " and ".join(f"{port}[{n - 1}:0]" for port, n in self.inputs.items())
                raise ValueError(f"the arrival of {key!r} names no input. The inputs are {ports}.")
            bits = range(min(ends), max(ends) + 1) if ends else range(width)
            chosen.append((-len(bits), time_ns, [f"{found[1]}[{i}]" for i in bits]))
        times = {bit: time_ns for _, time_ns, names in sorted(chosen) for bit in names}
        return [times.get(bit, 0.0) for bit in self.input_bits]
