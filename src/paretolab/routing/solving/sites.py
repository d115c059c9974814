"""A user's table of sites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.tables.ids import normal
from paretolab.io.tables.reader import UserTable, read_user_table
from paretolab.io.tables.roles import ColumnMapping, Role
from paretolab.io.tables.units import Measure, check_same_length
from paretolab.io.text import quoted
from paretolab.routing.problems.instances import Floats
from paretolab.routing.solving.task import MAX_MAGNITUDE, MAX_NODES, check_range

_PLANAR = [
    Role(axis, also=(f"{axis}_coord", f"{axis}coord", f"{axis}_coordinate", f"pos_{axis}", other))
    for axis, other in (("x", "easting"), ("y", "northing"))
]
_GEOGRAPHIC = [Role("latitude", also=("lat",)), Role("longitude", also=("lon", "lng", "long"))]
_ID = Role("id", "id", ("node", "node_id", "name", "city", "label"), required=False)
_PRIZE = Role("prize", also=("prizes", "score", "profit", "reward"))
_RANGES = {"latitude": (-90, 90), "longitude": (-360, 360), "prize": (0, MAX_MAGNITUDE)}

FORMS = [(_ID, *axes, _PRIZE) for axes in (_PLANAR, _GEOGRAPHIC)]


@dataclass(frozen=True)
class Sites:
    ids: Sequence[int | str]
    coordinates: dict[str, Floats]
    """`x` and `y`, or `latitude` and `longitude`."""
    prizes: Floats | None
    notes: list[str]


def read_sites(path: Path, mapping: ColumnMapping, *, needs_prizes: bool) -> Sites:
    forms = [(*others, replace(prize, required=needs_prizes)) for *others, prize in FORMS]
    table = read_user_table(path, forms, mapping, max_rows=MAX_NODES, headless=True)
    ids = _ids(table)
    columns = {role: table.column(role) for role in table.numbers}
    for role, values in columns.items():
        low, high = _RANGES.get(role, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
        for row, value in enumerate(values):
            check_range(value, role, table.where(row), low, high)
    prizes = columns.pop("prize", None)
    measures = [table.units[axis][0] for axis in columns]
    degrees = [Measure(table.header.place, "latitude", "°")] * ("latitude" in columns)
    check_same_length([*measures, *degrees])
    return Sites(ids, columns, prizes, table.notes)


def _ids(table: UserTable) -> Sequence[int | str]:
    if "id" not in table.ids:
        return range(1, len(table) + 1)
    rows: dict[str, int] = {}
    for row, name in enumerate(map(normal, table.ids["id"].of_rows())):
        if rows.setdefault(name, row) != row:
            raise InputError(
                f"{table.where(row)}: {quoted(name)} also names the node on "
                f"{table.line(rows[name])}. Give each node its own name."
            )
    if re.fullmatch(r"(grand )?totals?:?|sum|mean|average", name, re.IGNORECASE):
        raise InputError(
            f"{table.where(row)}: {quoted(name)} looks like a summary of the rows above. Remove "
            "the row, or rename it if it is a node."
        )
    # A code such as 007 stays as it was written.
    numeric = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", name) for name in rows)
    return [int(name) if numeric else name for name in rows]
