"""What every kind of circuit problem has, and what each must say of itself."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from paretolab.circuit.problem.constraints import Constraints
from paretolab.circuit.problem.keywords import KEYWORDS
from paretolab.circuit.source.module import Port, Register, Source
from paretolab.io.sources import PUBLIC_FILES, locate
from paretolab.study.settings import Settings

if TYPE_CHECKING:
    from pathlib import Path

    from paretolab.circuit.arithmetic.heap import Heap
    from paretolab.circuit.simulation.vectors import Vectors

MAX_LATENCY = 16
CLOCK = "clk"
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
    paths: ClassVar[tuple[str, ...]] = ("library", "dont_use_files", "lef")
    """The settings that name files."""

    signed: bool = False
    """Whether operands are in two's complement."""
    library: tuple[str, ...] = Field((GENERIC_LIBRARY,), min_length=1)
    """`generic45`, `nangate45`, `sky130hd`, or the paths of Liberty files."""
    dont_use: tuple[str, ...] = ()
    """Globs of cells to leave out."""
    dont_use_files: tuple[str, ...] = ()
    """Files that list more such globs, as a PDK ships them."""
    lef: tuple[str, ...] = ()
    """LEF files, whose macros' sizes replace the areas in the Liberty files."""
    latency: int = Field(0, ge=0, le=MAX_LATENCY)
    """Stages of flip-flops to add to a combinational circuit, clocked by a new port `clk`."""
    constraints: Constraints = Constraints()
    """What drives and loads the circuit, and when its inputs arrive."""
    module: str | None = None
    """The Verilog module's name. Default: like `mul16` or `sum16x8`."""

    @field_validator(
        "library", "dont_use", "dont_use_files", "lef", "file", mode="before", check_fields=False
    )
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
        return self

    # What a kind supplies

    @property
    @abstractmethod
    def own_ports(self) -> tuple[Port, ...]:
        """In order, without the clock that `latency` adds."""

    @property
    @abstractmethod
    def default_name(self) -> str: ...

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def heap(self) -> Heap:
        """Its inputs and outputs are those of the source's core."""

    @property
    @abstractmethod
    def source(self) -> Source:
        """The function as Yosys reads it from Verilog. It must not share `heap`'s code."""

    @abstractmethod
    def vectors(self) -> Vectors:
        """Inputs of the core, with the right outputs."""

    @property
    @abstractmethod
    def relative_size(self) -> int:
        """A guess before any file is read, where a 16-bit multiplier is 1."""

    # What a kind may change

    @property
    def registers(self) -> tuple[Register, ...]:
        return ()

    @property
    def operand_widths(self) -> list[int]:
        """How `input_bits` divide into numbers."""
        return [port.width for port in self.own_ports if port.role == "input"]

    @property
    def may_be_clocked(self) -> bool:
        """As far as is known before any file is read."""
        return self.latency > 0

    @property
    def variant(self) -> Variant:
        return Variant("sum", "Checked netlists")

    def with_encoding(self, encoding: str) -> Self:
        """The same function and ports, from other partial products."""
        raise ValueError("test.encodings applies only to multipliers and rtl")

    def alternatives(self, encodings: Iterable[str]) -> list[tuple[Variant, Heap]]:
        return [(own.variant, own.heap()) for own in map(self.with_encoding, encodings)]

    def source_needs(self) -> tuple[dict[str, Any], list[str]]:
        """The settings and the files that `prepare` reads."""
        return {}, []

    def prepare(self, folder: Path) -> list[str]:
        """Store what `opened` needs of the user's files, and return any notes on them."""
        return []

    def opened(self, folder: Path) -> Self:
        return self

    def checked(self) -> Self:
        """Raise `InputError` if the settings do not fit the user's files."""
        return self

    @property
    def has_adder_module(self) -> bool:
        """Whether its one result comes from a final adder that is a module of its own."""
        return False

    # What follows from those

    @property
    def name(self) -> str:
        return self.module or self.default_name

    @property
    def title(self) -> str:
        return self.describe() + f" with a latency of {self.latency}" * (self.latency > 0)

    @property
    def library_files(self) -> list[str]:
        """Paths or public names. The built-in library has no file."""
        return [name for name in self.library if name != GENERIC_LIBRARY]

    @property
    def libraries_and_sdc(self) -> str:
        """For a message on cells or limits."""
        return ", ".join(self.library) + (f" with {sdc}" if (sdc := self.constraints.sdc) else "")

    def with_absolute_paths(self) -> Self:
        def absolute(name: str) -> str:
            known = name in (GENERIC_LIBRARY, *PUBLIC_FILES)
            return name if known else str(locate(name).absolute())

        sdc = self.constraints.sdc and absolute(self.constraints.sdc)
        changes = {key: tuple(map(absolute, getattr(self, key))) for key in self.paths}
        constraints = self.constraints.model_copy(update={"sdc": sdc})
        return self.model_copy(update={**changes, "constraints": constraints})

    @property
    def ports(self) -> tuple[Port, ...]:
        return *self.own_ports, *[Port(CLOCK, "clock", lowest=None)] * (self.latency > 0)

    @property
    def clock(self) -> str | None:
        return next((port.bits[0] for port in self.ports if port.role == "clock"), None)

    @property
    def input_bits(self) -> list[str]:
        return [bit for port in self.ports if port.role == "input" for bit in port.bits]

    @property
    def output_bits(self) -> list[str]:
        return [bit for port in self.ports if port.role == "output" for bit in port.bits]

    @property
    def prefix(self) -> str:
        """Before the names of nets and gates, to keep them apart from the ports."""
        prefix = ""
        while any(re.match(rf"{prefix}[cgnrsu]\d", port.name) for port in self.ports):
            prefix += "_"
        return prefix

    def arrivals_ns(self, otherwise: Mapping[str, float] | None = None) -> dict[str, float]:
        """For each of `input_bits`."""
        inputs = {port.name: port for port in self.ports if port.role == "input"}
        chosen = []
        for key, time_ns in self.constraints.arrival_ns.items():
            form = r"([\w$]+)(?:\[(-?\d{1,9})(?::(-?\d{1,9}))?\])?"
            found = re.fullmatch(form, key.replace(" ", ""))
            port = inputs.get(found[1]) if found else None
            ends = [int(end) for end in found.groups()[1:] if end] if found else []
            if not port or not set(ends) <= set(port.indices):
                ports = " and ".join(f"{own.name}{own.range.strip()}" for own in inputs.values())
                raise ValueError(f"the arrival of {key!r} names no input. The inputs are {ports}.")
            own = zip(port.indices, port.bits, strict=True)
            bits = [bit for i, bit in own if not ends or min(ends) <= i <= max(ends)]
            chosen.append((-len(bits), time_ns, bits))
        times = {bit: time_ns for _, time_ns, bits in sorted(chosen) for bit in bits}
        return {bit: times.get(bit, (otherwise or {}).get(bit, 0.0)) for bit in self.input_bits}
