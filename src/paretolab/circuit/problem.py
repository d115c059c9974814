"""What to build: a multiplier or a vector adder, on a library, under constraints."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from paretolab.circuit.keywords import KEYWORDS
from paretolab.study.settings import Settings

Encoding = Literal["and", "booth", "radix4"]

GENERIC_LIBRARY = "generic45"


class Constraints(Settings):
    driver: str | None = None
    """The buffer that drives each input. Default: the smallest buffer."""
    load_ff: NonNegativeFloat | None = None
    """On each output. Default: six inputs of the smallest inverter, which is 10 fF at 45 nm."""
    wire_load: str | None = None
    """The name of one of the library's wire-load models, or `none`. Default: the library's own."""
    arrival_ns: dict[str, Annotated[float, Field(ge=0, le=1000)]] = Field(default_factory=dict)
    """When inputs arrive, by port (`a`), bit (`a[3]`) or range (`x[15:8]`). The narrowest wins."""


class _Problem(Settings):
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

    @property
    def inputs(self) -> dict[str, int]:
        """Each input port's width."""
        raise NotImplementedError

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


class Multiplier(_Problem):
    """`p = a * b`, with all 2N bits."""

    kind: Literal["multiplier"] = "multiplier"
    bits: int = Field(ge=4, le=64)
    """The width of each operand."""
    encoding: Encoding = "and"
    """Partial products: `and`, radix-4 `booth`, or `radix4` with the digits -1, 0, 1 and 2."""

    @property
    def inputs(self) -> dict[str, int]:
        return {"a": self.bits, "b": self.bits}

    @property
    def output(self) -> str:
        return "p"

    @property
    def width(self) -> int:
        return 2 * self.bits

    @property
    def operands(self) -> int:
        return 2

    @property
    def name(self) -> str:
        return self.module or f"mul{self.bits}"

    def describe(self) -> str:
        return f"{self.bits}-bit {'signed' if self.signed else 'unsigned'} multiplier"


class VectorAdder(_Problem):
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
    def name(self) -> str:
        return self.module or f"sum{self.operands}x{self.bits}"

    def describe(self) -> str:
        sign = "signed " if self.signed else ""
        return f"{self.width}-bit sum of {self.operands} {sign}operands of {self.bits} bits"


Problem = Multiplier | VectorAdder
