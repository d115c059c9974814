"""A task from any file: TSPLIB and OPLib by their keywords, and otherwise a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.lines import check_file_size, quoted, read_lines
from paretolab.io.user_table import (
    MAX_BYTES,
    MAX_TITLE_LINES,
    Column,
    UserTable,
    read_user_table,
)
from paretolab.routing.solving.metrics import distances, euclidean, great_circle_km
from paretolab.routing.solving.orienteering_task import OrienteeringTask
from paretolab.routing.solving.plane import project
from paretolab.routing.solving.task import MAX_MAGNITUDE, MAX_NODES, RoutingTask, check_range
from paretolab.routing.solving.tour_task import TourTask
from paretolab.routing.solving.tsplib import read_tsplib

_KEYWORD = re.compile(
    r"\s*(DIMENSION\s*[:=\s]\s*\d+\s*$|EDGE_WEIGHT_TYPE\b|(NODE_COORD|TOUR)_SECTION\b)", re.I
)
_PACKED = {
    b"\x1f\x8b": "it is compressed. Unpack it with gunzip",
    b"PK\x03\x04": "it is a workbook or a zip archive. Save it as CSV, or unpack it",
}
_PLANAR = [
    Column(axis, (f"{axis}_coord", f"{axis}coord", f"{axis}_coordinate", f"pos_{axis}", other))
    for axis, other in (("x", "easting"), ("y", "northing"))
]
_GEOGRAPHIC = [Column("latitude", ("lat",)), Column("longitude", ("lon", "lng", "long"))]
_ID = Column("id", ("node", "node_id", "name", "city", "label"), required=False, text=True)
_PRIZE = Column("prize", ("prizes", "score", "profit", "reward"), required=False)
_RANGES = {"latitude": (-90, 90), "longitude": (-360, 360), "prize": (0, MAX_MAGNITUDE)}


def read_task(path: Path, budget: float | None = None) -> RoutingTask:
    if budget is not None:
        check_range(budget, "--budget", str(path), 0, MAX_MAGNITUDE)
    check_file_size(path, MAX_BYTES)
    start = [line[:1000] for line in islice(read_lines(path), 20 * MAX_TITLE_LINES)]
    with path.open("rb") as file:
        magic = file.read(4)
    for mark, advice in _PACKED.items():
        if magic.startswith(mark):
            raise InputError(f"{path}: {advice}.")
    if any(map(_KEYWORD.match, start)):
        return read_tsplib(path, budget)
    geographic = _names(start, _GEOGRAPHIC) and not _names(start, _PLANAR)
    return _read_table(path, _GEOGRAPHIC if geographic else _PLANAR, budget)


def _names(lines: list[str], columns: list[Column]) -> bool:
    """Whether one line near the top has a heading for each column."""
    words = (set(re.findall(r"\w+", line.lower())) for line in lines[:MAX_TITLE_LINES])
    return any(all(found & {c.name, *c.aliases} for c in columns) for found in words)


def _read_table(path: Path, axes: list[Column], budget: float | None) -> RoutingTask:
    wanted = [*axes, replace(_PRIZE, required=budget is not None)]
    headless = [column.name for column in wanted if column.required]
    table = read_user_table(path, [*wanted, _ID], max_rows=MAX_NODES, headless=headless)
    if "prize" in table.numbers and budget is None:
        raise InputError(
            f"{path}: the table has prizes, so give the longest route allowed with --budget. To "
            "visit every node instead, remove or rename that column."
        )
    for name, values in table.numbers.items():
        low, high = _RANGES.get(name, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
        for row, value in enumerate(values):
            check_range(value, name, table.where(row), low, high)
    coordinates = {axis.name: np.array(table.numbers[axis.name]) for axis in axes}
    points = np.column_stack(list(coordinates.values()))
    if axes is _PLANAR:
        metric, cost, plane = "Euclidean", distances(euclidean, points), points
    else:
        metric, cost, plane = "great-circle km", distances(great_circle_km, points), project(points)
    notes = []
    if table.ignored:
        notes.append(f"These columns were not used: {', '.join(map(quoted, table.ignored))}.")
    common = (path, _ids(table), metric, cost, plane, coordinates, notes)
    if budget is None:
        return TourTask(*common)
    return OrienteeringTask(*common, prizes=np.array(table.numbers["prize"]), budget=budget)


def _ids(table: UserTable) -> Sequence[int | str]:
    if "id" not in table.texts:
        return range(1, len(table) + 1)
    rows: dict[str, int] = {}
    for row, name in enumerate(table.texts["id"]):
        if rows.setdefault(name, row) != row:
            raise InputError(
                f"{table.where(row)}: {quoted(name)} also names the node on line "
                f"{table.lines[rows[name]]}. Give each node its own name."
            )
    if re.fullmatch(r"(grand )?totals?:?|sum|mean|average", name, re.IGNORECASE):
        raise InputError(
            f"{table.where(row)}: {quoted(name)} looks like a summary of the rows above. Remove "
            "the row, or rename it if it is a node."
        )
    # A code such as 007 stays as it was written.
    numeric = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", name) for name in rows)
    return [int(name) if numeric else name for name in rows]
