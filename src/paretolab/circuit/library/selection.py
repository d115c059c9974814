"""Which of a library's cells a datapath may use."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from paretolab.circuit.library.logic import MAX_INPUTS
from paretolab.circuit.library.syntax import Group

_SPECIAL_FLAGS = (
    "dont_use",
    "is_isolation_cell",
    "is_level_shifter",
    "is_clock_cell",
    "is_macro_cell",
    "always_on",
    "pad_cell",
)
_SPECIAL_GROUPS = {"ff", "latch", "ff_bank", "latch_bank", "statetable", "bus", "bundle", "memory"}
# Few libraries flag their clock, delay, probe or spare cells; only the name gives them away.
_SPECIAL_NAME = re.compile(r"clk|dly|probe|spare|^ck", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def trimmed(library: Group, dont_use: Sequence[str] = ()) -> Group:
    """`library` with only its plain combinational cells that no glob in `dont_use` names."""
    kept = [
        group
        for group in library.groups
        if group.kind != "cell" or (_usable(group) and not _named(group.name, dont_use))
    ]
    return replace(library, groups=kept)


def _named(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name.lower(), glob.lower()) for glob in globs)


def unmatched(globs: Sequence[str], libraries: Sequence[Group]) -> list[str]:
    names = [cell.name for library in libraries for cell in library.children("cell")]
    return [glob for glob in globs if not any(_named(name, [glob]) for name in names)]


def pins(cell: Group, direction: str) -> list[tuple[str, Group]]:
    """Names and groups of a cell's pins. One group may declare several."""
    return [
        (name.strip(), pin)
        for pin in cell.children("pin")
        if pin.get("direction") == direction
        for name in pin.name.split(",")
    ]


def _refers_to(output: Group, others: list[tuple[str, Group]]) -> bool:
    return not {name for name, _ in others}.isdisjoint(re.findall(r"\w+", output.get("function")))


def _usable(cell: Group) -> bool:
    inputs, outputs = pins(cell, "input"), pins(cell, "output")
    names = [cell.name, *(name for name, _ in inputs + outputs)]
    return (
        len(inputs) <= MAX_INPUTS
        and 1 <= len(outputs) <= 2
        and not pins(cell, "inout")
        and all(pin.get("function") and not pin.get("three_state") for _, pin in outputs)
        and not any(_refers_to(pin, pins(cell, "internal") + outputs) for _, pin in outputs)
        and not any(cell.flag(flag) for flag in _SPECIAL_FLAGS)
        and not cell.get("clock_gating_integrated_cell")
        and not any(group.kind in _SPECIAL_GROUPS for group in cell.groups)
        and not _SPECIAL_NAME.search(cell.name)
        # Names go into Verilog and tool scripts as they are.
        and all(_PLAIN_NAME.fullmatch(name) for name in names)
    )
