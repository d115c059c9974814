"""Any datapath, from the user's own Verilog."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, PrivateAttr, StringConstraints, field_validator

from paretolab.circuit.problem.datapath import CLOCK, Datapath, Variant
from paretolab.circuit.problem.multiplier import LEGENDS, Encoding
from paretolab.circuit.source.files import read_files
from paretolab.circuit.source.module import Distribute, Port, Register, Source
from paretolab.errors import InputError

if TYPE_CHECKING:
    from paretolab.circuit.arithmetic.heap import Heap
    from paretolab.circuit.simulation.vectors import Vectors

_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_$]*$", max_length=200)]

_SOURCE_FILE = "source.json"
_DISTRIBUTED = {"none": "", "small": ", partly distributed", "all": ", distributed"}
_LARGEST_ALTERNATIVE = 2
"""Times the bits of the smallest heap with the same encoding."""


class Rtl(Datapath):
    """A Verilog module. Each netlist has its name and ports, and keeps its registers."""

    encodings: ClassVar[tuple[str, ...]] = get_args(Encoding)
    paths: ClassVar[tuple[str, ...]] = (*Datapath.paths, "file")

    kind: Literal["rtl"] = "rtl"
    file: tuple[str, ...] = Field(min_length=1)
    """The Verilog or SystemVerilog file, or several."""
    top: _Name | None = None
    """The module to build. Default: the one that no other instantiates."""
    parameters: dict[_Name, int] = Field(default_factory=dict)
    """Whole numbers for the module's parameters."""
    encoding: Encoding = "and"
    """The partial products of every product, as for a multiplier."""
    distribute: Distribute = "none"
    """Which sums are multiplied out rather than added up first: `none`, those under a `small`
    constant of two signed digits, or `all`, which also repeats a sum that is used twice."""

    _source: Source | None = PrivateAttr(None)

    @field_validator("signed")
    @classmethod
    def _left_to_the_source(cls, signed: bool) -> bool:
        if signed:
            raise ValueError("the source says what is signed. Declare its ports signed instead.")
        return signed

    @property
    def source(self) -> Source:
        if self._source is None:
            from paretolab.circuit.source.elaboration import elaborate

            self._source = elaborate(read_files(self.file), self.top, self.parameters)
        return self._source

    def source_needs(self) -> tuple[dict[str, Any], list[str]]:
        settings = {"top": self.top, "parameters": self.parameters}
        return settings, [file.path for file in read_files(self.file)]

    def prepare(self, folder: Path) -> list[str]:
        self.source.write(folder / _SOURCE_FILE)
        return list(self.source.notes)

    def opened(self, folder: Path) -> Self:
        opened = self.model_copy()
        opened._source = Source.read(folder / _SOURCE_FILE)
        return opened.checked()

    def checked(self) -> Self:
        """Against its source."""
        where, source = self.file[0], self.source
        if self.latency and source.registers:
            raise InputError(
                f"{where}: {source.name} has registers, such as '{source.registers[0].word}', "
                "and a latency can only be added to a combinational module."
            )
        if self.latency and CLOCK in (port.name for port in source.ports):
            raise InputError(
                f"{where}: a latency adds the port {CLOCK}, which {source.name} has already."
            )
        if not self.module and not re.fullmatch(r"[A-Za-z_]\w{0,99}", source.name, re.ASCII):
            raise InputError(f"{where}: '{source.name}' is no plain name. Give the design another.")
        try:
            self.arrivals_ns()
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None
        return self

    @property
    def own_ports(self) -> tuple[Port, ...]:
        return self.source.ports

    @property
    def registers(self) -> tuple[Register, ...]:
        return self.source.registers

    @property
    def may_be_clocked(self) -> bool:
        return True

    @property
    def relative_size(self) -> int:
        return 4

    @property
    def default_name(self) -> str:
        return self.source.name

    def describe(self) -> str:
        name = self._source.name if self._source else self.top or Path(self.file[0]).name
        values = ", ".join(f"{key} = {value}" for key, value in self.parameters.items())
        return f"{name} ({values})" if values else name

    @property
    def variant(self) -> Variant:
        more = _DISTRIBUTED[self.distribute]
        return Variant(self.encoding + more, LEGENDS[self.encoding] + more)

    def with_encoding(self, encoding: str) -> Self:
        return self.model_copy(update={"encoding": encoding})

    def alternatives(self, encodings: Iterable[str]) -> list[tuple[Variant, Heap]]:
        """Each encoding with each way to distribute, as far as their heaps differ."""
        from paretolab.circuit.source.heaps import TooLarge

        known = {self.heap(): self.variant}
        found: dict[Heap, Variant] = {}
        smallest: dict[str, int] = {}
        for encoding, distribute in product(encodings, get_args(Distribute)):
            other = self.model_copy(update={"encoding": encoding, "distribute": distribute})
            with suppress(TooLarge):
                heap = other.heap()
                if heap.size <= _LARGEST_ALTERNATIVE * smallest.setdefault(encoding, heap.size):
                    found.setdefault(heap, known.get(heap, other.variant))
        return [(variant, heap) for heap, variant in found.items()]

    def heap(self) -> Heap:
        from paretolab.circuit.source.heaps import heap_of

        return heap_of(self.source, self.encoding, self.distribute)

    def vectors(self) -> Vectors:
        from paretolab.circuit.simulation.vectors import source_vectors

        return source_vectors(self.source)
