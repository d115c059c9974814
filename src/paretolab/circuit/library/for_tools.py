"""A library's text as Yosys and ABC need it."""

import re
from dataclasses import replace

from paretolab.circuit.library.syntax import Group, liberty_text

_POWER = frozenset({"internal_power", "leakage_power", "power_lut_template"})


def mapping_text(library: Group) -> str:
    """Without the power tables, which are slow to read, and with no group shared between pins."""
    return liberty_text(_unshared(library)[0], _POWER)


def _unshared(group: Group) -> list[Group]:
    """Liberty allows `pin (A, B)` and `related_pin : "A B"`, on which ABC aborts."""
    related = group.get("related_pin").split()
    if group.kind == "timing" and related:
        return [
            replace(group, attributes=group.attributes | {"related_pin": f'"{pin}"'})
            for pin in related
        ]
    group = replace(group, groups=[part for child in group.groups for part in _unshared(child)])
    if group.kind == "pin":
        return [replace(group, name=name) for name in re.split(r"\s*,\s*", group.name)]
    return [group]
