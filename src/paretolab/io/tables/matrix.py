"""Times or distances between named places: a square table, or a row for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.tables.header import Header, NoHeader, below_title, find_header
from paretolab.io.tables.ids import normal
from paretolab.io.tables.numbers import readings
from paretolab.io.tables.reader import MAX_BYTES, UserTable, open_sheets, read_rows
from paretolab.io.tables.roles import ColumnMapping, Role
from paretolab.io.tables.sheets import Floats, Sheet, Start
from paretolab.io.text import check_file_size, quoted

PAIRS = (
    Role("from", "id", ("source", "origin", "start")),
    Role("to", "id", ("target", "destination", "end")),
    Role("time", also=("duration", "distance", "cost")),
)
_SQUARE = (Role("from", "id"), Role("time", stem="time", may_be_empty=True))


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    values: Floats
    """(from, to), with NaN for a pair that the table does not give."""
    notes: list[str]


def read_matrix(path: Path, mapping: ColumnMapping, *, max_places: int) -> Matrix:
    check_file_size(path, MAX_BYTES)
    with open_sheets(path, MAX_BYTES) as sheets:
        try:
            header = find_header(sheets, [PAIRS], mapping)
        except NoHeader:
            if not (square := _square_header(sheets)):
                raise
            return _from_square(read_rows(square, max_places))
        return _from_pairs(read_rows(header, max_places**2), max_places)


def _square_header(sheets: Sequence[Sheet]) -> Header | None:
    """The first row of its width whose cells, after the corner's, name the row below it."""
    for sheet in sheets:
        starts = list(sheet.starts())
        widths: set[tuple[str, int]] = set()
        for start in starts:
            if (start.delimiter, start.width) in widths:
                continue
            widths.add((start.delimiter, start.width))
            positions = {"from": [0], "time": list(range(1, start.width))}
            header = Header(sheet, start, _SQUARE, positions)
            name, *values = _row_below(header, starts)
            named = normal(name) in {*map(normal, header.headings("time"))} - {""}
            if named and all(readings(value) for value in values if value.strip()):
                return below_title(header, starts)
    return None


def _row_below(header: Header, starts: Sequence[Start]) -> Sequence[str]:
    start = header.start
    # Parquet keeps its headings apart from its rows, and its numbers have types.
    if not start.line:
        rows = next(header.sheet.rows(start, [0]), None)
        return [rows.texts(0)[0] if rows else ""]
    below = (s.cells for s in starts if s.line > start.line and s.delimiter == start.delimiter)
    return next(below, None) or [""]


def _from_square(table: UserTable) -> Matrix:
    names = [" ".join(normal(name).split()) for name in table.ids["from"].of_rows()]
    columns = list(map(normal, table.header.headings("time")))
    for own, others, kind in ((names, columns, "column"), (columns, names, "row")):
        if len(set(own)) < len(own):
            twice = next(name for name in own if own.count(name) > 1)
            raise InputError(f"{table.header.place}: {quoted(twice)} is named twice. Keep one.")
        if lacking := sorted(set(own) - set(others)):
            raise InputError(f"{table.header.place}: there is no {kind} for {quoted(lacking[0])}.")
    position = {name: at for at, name in enumerate(columns)}
    return Matrix(names, table.numbers["time"][:, [position[name] for name in names]], table.notes)


def _from_pairs(table: UserTable, max_places: int) -> Matrix:
    index: dict[str, int] = {}
    sources, ends = (
        np.array([index.setdefault(normal(name), len(index)) for name in ids.names])[ids.codes]
        for ids in (table.ids["from"], table.ids["to"])
    )
    if len(index) > max_places:
        raise InputError(f"{table.header.place}: there may be at most {max_places:,} places.")
    values, times = np.full((len(index), len(index)), np.nan), table.column("time")
    values[sources, ends] = times
    if (differs := values[sources, ends] != times).any():
        raise InputError(
            f"{table.where(int(differs.argmax()))}: another row gives this pair another value. "
            "Keep one."
        )
    return Matrix(list(index), values, table.notes)
