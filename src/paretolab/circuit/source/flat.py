"""A flat module in Yosys's JSON: what drives each bit, and where the user wrote it."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Self

from paretolab.circuit.source.files import VerilogFile, with_paths
from paretolab.circuit.source.module import Bit, Json
from paretolab.errors import InputError

REGISTERS = ("$dff", "$adff")
_BITWISE = ("$and", "$or", "$xor", "$xnor", "$not", "$pos", "$buf")

Node = int | tuple[str]
"""A net, or a cell by its name if all its outputs are taken to read all its inputs."""


def is_signed(cell: Json) -> bool:
    flags = [value for key, value in cell["parameters"].items() if key.endswith("_SIGNED")]
    return bool(flags) and all(flags)


def extended(bits: Sequence[Bit], signed: bool, width: int) -> list[Bit]:
    return [*bits, *[bits[-1] if signed and bits else "0"] * (width - len(bits))][:width]


def output_pins(cell: Json) -> list[str]:
    return [pin for pin, way in cell.get("port_directions", {}).items() if way == "output"]


class FlatModule:
    def __init__(self, module: Json, files: Sequence[VerilogFile]) -> None:
        self.json, self.files = module, files
        self.cells: dict[str, Json] = module["cells"]
        self.ports: dict[str, Json] = module["ports"]

    @classmethod
    def read(cls, path: Path, files: Sequence[VerilogFile]) -> Self:
        modules = json.loads(path.read_text(encoding="utf-8", errors="replace"))["modules"]
        return cls(modules["reference"], files)

    def port_bits(self, direction: str) -> list[Bit]:
        return [x for p in self.ports.values() if p["direction"] == direction for x in p["bits"]]

    @cached_property
    def drivers(self) -> dict[Bit, tuple[str, int]]:
        """A cell's name, and the position in its output."""
        return {
            bit: (name, i)
            for name, cell in self.cells.items()
            for pin in output_pins(cell)
            for i, bit in enumerate(cell["connections"][pin])
        }

    @cached_property
    def wires(self) -> dict[Bit, tuple[str, int]]:
        """For a net that has a name in the source, the name and its position there."""
        named = [item for item in self.json["netnames"].items() if not item[1]["hide_name"]]
        named.sort(
            key=lambda item: (item[0] not in self.ports, len(item[1]["bits"]), -len(item[0]))
        )
        return {bit: (name, i) for name, wire in named for i, bit in enumerate(wire["bits"])}

    def wire(self, bit: Bit) -> Json:
        return dict(self.json["netnames"][self.wires[bit][0]]) if bit in self.wires else {}

    def named(self, bits: Iterable[Bit]) -> str:
        return next((f"'{self.wires[x][0]}'" for x in bits if x in self.wires), "a signal")

    def place(self, *things: Json) -> str:
        """The file and line of the first of these cells or wires that has one."""
        text = " ".join(
            str(thing.get("attributes", {}).get("src")) for thing in (*things, self.json)
        )
        found = re.search(r"source\d+\.v:[1-9]\d*", text)
        return with_paths(found[0], self.files) if found else self.files[0].path

    def error(self, problem: str, *things: Json) -> InputError:
        return InputError(f"{self.place(*things)}: {problem}")

    def reads(self, node: Node) -> list[Bit | Node]:
        if isinstance(node, tuple):
            cell = self.cells[node[0]]
            return [x for pin, bits in cell["connections"].items() if pin != "Y" for x in bits]
        if node not in self.drivers:
            return []
        name, i = self.drivers[node]
        cell = self.cells[name]
        kind, pins = cell["type"], cell["connections"]
        if kind in REGISTERS:
            return [pins["D"][i], *pins.get("ARST", ())]
        if kind in _BITWISE:
            operands = [pins[pin] for pin in "AB" if pins.get(pin)]
            return [x[min(i, len(x) - 1)] for x in operands if i < len(x) or is_signed(cell)]
        if kind in ("$mux", "$pmux"):
            return [pins["A"][i], *pins["B"][i :: len(pins["A"])], *pins["S"]]
        return [(name,)]

    def is_register(self, node: Node) -> bool:
        driver = self.drivers.get(node) if isinstance(node, int) else None
        return driver is not None and self.cells[driver[0]]["type"] in REGISTERS

    @cached_property
    def live(self) -> dict[Node, list[Node]]:
        """All that the outputs depend on, in order, each with what it reads in the same cycle."""
        found: dict[Node, list[Node]] = {}
        waiting: list[Node] = [x for x in self.port_bits("output") if isinstance(x, int)]
        while waiting:
            if (node := waiting.pop()) not in found:
                read = [x for x in self.reads(node) if not isinstance(x, str)]
                found[node] = [] if self.is_register(node) else read
                waiting += read
        try:
            return {node: found[node] for node in TopologicalSorter(found).static_order()}
        except CycleError as error:
            loop = [x for x in error.args[1] if isinstance(x, int)]
            raise self.error(
                f"{self.named(loop)} depends on itself without a register in between. "
                "Break the loop.",
                *(self.cells[self.drivers[x][0]] for x in loop),
            ) from None
