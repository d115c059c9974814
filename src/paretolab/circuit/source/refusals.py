"""What a source may not hold, named by its file and line."""

import re
from collections import Counter
from collections.abc import Sequence

from paretolab.circuit.source.files import VerilogFile
from paretolab.circuit.source.flat import REGISTERS, FlatModule, output_pins
from paretolab.circuit.source.module import Json
from paretolab.errors import InputError

MAX_PORT_BITS = 16_384
MAX_LOGIC = 60_000
"""Gates outside the sums, as estimated from the operators' widths."""

_PLAIN = """
    not pos neg buf and or xor xnor reduce_and reduce_or reduce_xor reduce_xnor reduce_bool
    logic_not logic_and logic_or shl shr sshl sshr shift shiftx lt le eq ne eqx nex ge gt add sub
    mul div mod pow mux pmux bmux demux
"""
_SUPPORTED = {*REGISTERS, *(f"${name}" for name in _PLAIN.split())}
_LATCH = "would be a latch. Assign it on every path, or clock it."
_TWO_RESETS = "has an asynchronous reset to a value that is not one constant. Use a single reset."
_WHY = {
    **dict.fromkeys(("$dlatch", "$adlatch", "$dlatchsr", "$sr"), _LATCH),
    **dict.fromkeys(("$dffsr", "$aldff"), _TWO_RESETS),
}
_NO_TRISTATE = "three-state signals and inout ports are not supported."


def check_text(files: Sequence[VerilogFile]) -> None:
    """Refuse what Yosys would misread: it takes the elements of such an array as unsigned."""
    texts = [file.code for file in files]
    signed = r"typedef\s+(?!struct|union)(?![^;]*\bunsigned\b)[^;]*?"
    signed += r"\b(?:signed|(?:short|long)?int|integer|byte)\b"
    types = set(re.findall(rf"{signed}[^;]*?(\w+)\s*;", "".join(texts)))
    for file, text in zip(files, texts, strict=True):
        for found in re.finditer(r"\b(\w++)\s*+\[", text):
            if found[1] in types:
                line = text.count("\n", 0, found.start()) + 1
                raise InputError(
                    f"{file.path}, line {line}: Yosys reads the "
                    f"elements of a packed array of {found[1]} as unsigned. Declare it without the "
                    "typedef, and put $signed() around each element."
                )


def check_connections(module: FlatModule) -> None:
    """`module` is not optimised yet, and has a buffer for each assignment."""
    for name, port in module.ports.items():
        wire = module.json["netnames"][name]
        if port["direction"] == "inout":
            raise module.error(f"'{name}': {_NO_TRISTATE}", wire)
        escaped = any(re.search(rf"\\{re.escape(name)}\s", file.text) for file in module.files)
        if escaped or not re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII):
            raise module.error(f"the port '{name}' needs a plain name, not an escaped one.", wire)
    if (bits := sum(len(port["bits"]) for port in module.ports.values())) > MAX_PORT_BITS:
        raise module.error(f"its ports have {bits:,} bits, and the limit is {MAX_PORT_BITS:,}.")
    for name, memory in module.json.get("memories", {}).items():
        raise module.error(
            f"'{name}' is a memory. Keep it outside the module, or index it only by constants.",
            memory,
        )
    driven = Counter(module.port_bits("input"))
    for cell in module.cells.values():
        if not cell["type"].startswith("$") or cell["type"].startswith("$paramod"):
            raise module.error(
                f"the module '{cell['type']}' is a black box. Give the file that defines it too.",
                cell,
            )
        for bit in (x for pin in output_pins(cell) for x in cell["connections"][pin]):
            driven[bit] += 1
            if driven[bit] > 1 and bit in module.wires and not isinstance(bit, str):
                problem = f"{module.named([bit])} has more than one driver."
                raise module.error(problem, cell, module.wire(bit))


def check_supported(module: FlatModule) -> None:
    logic = 0
    for cell in module.cells.values():
        kind, pins = cell["type"], cell["connections"]
        made = [x for pin in output_pins(cell) for x in pins[pin]]
        if kind not in _SUPPORTED:
            why = _WHY.get(kind, f"needs a {kind} cell, which is not supported.")
            raise module.error(f"{module.named(made)} {why}", cell, *map(module.wire, made[:1]))
        if any("z" in bits for bits in pins.values()):
            raise module.error(_NO_TRISTATE, cell)
        if kind == "$pow" and not is_square(cell):
            raise module.error("the only powers supported are x ** 2 and 2 ** x.", cell)
        if (logic := logic + _gates(cell)) > MAX_LOGIC:
            raise module.error(
                f"the logic outside sums passes the limit of about {MAX_LOGIC:,} gates here. "
                "Design a smaller part.",
                cell,
            )
    for name, port in module.ports.items():
        wire = module.json["netnames"][name]
        if "z" in port["bits"]:
            raise module.error(f"'{name}': {_NO_TRISTATE}", wire)
        if port["direction"] == "output" and set(port["bits"]) == {"x"}:
            raise module.error(
                f"the output '{name}' is undefined. Is it unassigned, or is an index out of range?",
                wire,
            )
    inputs = set(module.port_bits("input"))
    for bit in module.live:
        if isinstance(bit, int) and bit not in inputs and bit not in module.drivers:
            problem = f"{module.named([bit])} is used, but nothing drives all of it."
            raise module.error(problem, module.wire(bit))
    if not inputs or not module.port_bits("output"):
        raise module.error("a module needs an input and an output, or there is nothing to design.")


def is_square(power: Json) -> bool:
    exponent = "".join(map(str, power["connections"]["B"]))
    negative = power["parameters"]["B_SIGNED"] and exponent == "01"
    return all(isinstance(x, str) for x in power["connections"]["B"]) and (
        exponent.rstrip("0") == "01" and not negative
    )


def _gates(cell: Json) -> int:
    kind, widths = cell["type"], [len(bits) for bits in cell["connections"].values()]
    widest = max(widths)
    if kind in ("$div", "$mod"):
        return 10 * widest**2
    if "sh" in kind:
        return widest * widest.bit_length()
    return 0 if kind in ("$add", "$sub", "$neg", "$mul", "$pow") else widest
