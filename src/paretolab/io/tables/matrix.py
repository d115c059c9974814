"""Times or distances between named places: a square table, or a row for each pair."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from paretolab.errors import InputError
from paretolab.io.tables.header import Header, NoHeader, below_title, find_header
from paretolab.io.tables.ids import normal
from paretolab.io.tables.numbers import readings
from paretolab.io.tables.reader import UserTable, open_sheets, read_rows
from paretolab.io.tables.roles import ColumnMapping, Role
from paretolab.io.tables.sheets import Flags, Floats, Ints, Sheet, Start
from paretolab.io.tables.units import check_same_unit, heading_unit
from paretolab.io.text import check_file_size, quoted

MAX_BYTES = 300_000_000
MAX_PAIRS = 10_500_000

_TIMES = ("duration", "travel_time", "drive_time", "driving_time", "travel")
_UNITS = ("min", "mins", "minutes", "s", "sec", "secs", "seconds", "h", "hours")
_LENGTHS = ("distance", "dist", "length")
_NO_WAY = ("-", "inf", "+inf", "infinity", "na", "n/a", "nan", "null", "none")
PAIRS = (
    Role("from", "id", ("source", "origin", "start", "from_id", "from_node", "origin_id", "u")),
    Role("to", "id", ("target", "destination", "end", "to_id", "to_node", "destination_id", "v")),
    Role(
        "time",
        also=(
            *_TIMES,
            *(f"{name}_{unit}" for name in ("time", *_TIMES) for unit in _UNITS),
            *("minutes", "seconds", "hours", "cost"),
            *(name + unit for name in _LENGTHS for unit in ("", "_km", "_m", "_mi", "_miles")),
            *("km", "min", "mins", "sec", "secs", "miles", "mi", "metres", "meters"),
        ),
        may_be_empty=True,
        missing=_NO_WAY,
    ),
    Role("oneway", "flag", ("one_way",), required=False, may_be_empty=True),
)
_SQUARE = (Role("from", "id"), Role("time", stem="time", may_be_empty=True, missing=_NO_WAY))


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    values: csr_array
    """(from, to). It stores each pair of two places that the table gives, even at 0."""
    heading: str
    """Of the values, or for a square table its corner."""
    unit: str
    is_square: bool
    notes: list[str]

    @property
    def is_complete(self) -> bool:
        return bool(self.values.nnz == len(self.names) * (len(self.names) - 1))


def read_matrix(path: Path, mapping: ColumnMapping, *, max_places: int) -> Matrix:
    check_file_size(path, MAX_BYTES)
    with open_sheets(path, MAX_BYTES) as sheets:
        header = _header(sheets, mapping)
        if header.form is _SQUARE:
            side = min(max_places, math.isqrt(MAX_PAIRS))
            if header.start.width - 1 > side:
                raise InputError(
                    f"{header.place}: a square table may have {side:,} places at most."
                )
            return _from_square(read_rows(header, side))
        return _from_pairs(read_rows(header, MAX_PAIRS), max_places)


def is_matrix(path: Path, mapping: ColumnMapping) -> bool:
    with open_sheets(path, MAX_BYTES) as sheets, suppress(NoHeader):
        return bool(_header(sheets, mapping))
    return False


def _header(sheets: Sequence[Sheet], mapping: ColumnMapping) -> Header:
    try:
        return find_header(sheets, [PAIRS], mapping)
    except NoHeader as refusal:
        if square := _square_header(sheets):
            return square
        refusal.args = (
            f"{refusal}\n\nA square table needs the places' names above and beside it.",
        )
        raise


def _square_header(sheets: Sequence[Sheet]) -> Header | None:
    """The first row of its width whose cells, after the corner's, name rows of numbers below."""
    for sheet in sheets:
        starts = list(sheet.starts())
        widths: set[tuple[str, int]] = set()
        for start in starts:
            if (start.delimiter, start.width) in widths:
                continue
            widths.add((start.delimiter, start.width))
            positions = {"from": [0], "time": list(range(1, start.width))}
            header = Header(sheet, start, _SQUARE, positions)
            names = {normal(name).casefold() for name in header.headings("time")} - {""}
            for name, *values in _rows_below(header, starts):
                named = " ".join(normal(name).split()).casefold() in names
                if named and all(
                    readings(v) or v.strip().lower() in ("", *_NO_WAY) for v in values
                ):
                    return below_title(header, starts)
    return None


def _rows_below(header: Header, starts: Sequence[Start]) -> list[Sequence[str]]:
    """Two, so that a fault in one does not hide the table."""
    start = header.start
    # Parquet keeps its headings apart from its rows, and its numbers have types.
    if not start.line:
        rows = next(header.sheet.rows(start, [0]), None)
        return [[rows.texts(0)[0]]] if rows else []
    below = [s.cells for s in starts if s.line > start.line and s.delimiter == start.delimiter]
    return [cells for cells in below[:2] if cells]


def _from_square(table: UserTable) -> Matrix:
    names = [" ".join(normal(name).split()) for name in table.ids["from"].of_rows()]
    columns = list(map(normal, table.header.headings("time")))
    for own, others, kind in ((names, columns, "column"), (columns, names, "row")):
        if len(set(own)) < len(own):
            twice = Counter(own).most_common(1)[0][0]
            raise InputError(f"{table.header.place}: {quoted(twice)} is named twice. Keep one.")
        if lacking := sorted(set(own) - set(others)):
            raise InputError(f"{table.header.place}: there is no {kind} for {quoted(lacking[0])}.")
    position = {name: at for at, name in enumerate(columns)}
    values = table.numbers["time"][:, [position[name] for name in names]]
    # Some tables forbid staying put with a huge or negative diagonal.
    np.fill_diagonal(values, np.nan)
    if (wrong := values < 0).any():
        row, column = divmod(int(wrong.argmax()), len(names))
        raise _negative(table, row, names[row], names[column], values[row, column])
    given = ~np.isnan(values)
    ends = np.broadcast_to(np.arange(len(names), dtype=np.int32), given.shape)[given]
    starts = np.append(0, given.sum(axis=1).cumsum()).astype(np.int32)
    stored = csr_array((values[given], ends, starts), shape=given.shape)
    # A place's name may end in what looks like a unit.
    in_cells = (m for m in table.units["time"] if m.unit != heading_unit(m.heading))
    check_same_unit(units := list(in_cells))
    corner = table.header.headings("from")[0]
    return Matrix(names, stored, corner, units[0].unit if units else "", True, table.notes)


def _from_pairs(table: UserTable, max_places: int) -> Matrix:
    index: dict[str, int] = {}
    sources, ends = (
        np.array(
            [index.setdefault(" ".join(normal(name).split()), len(index)) for name in ids.names]
        )[ids.codes]
        for ids in (table.ids["from"], table.ids["to"])
    )
    names, count, times = list(index), len(index), table.column("time")
    if count > max_places:
        raise InputError(f"{table.header.place}: there may be at most {max_places:,} places.")
    given = (sources != ends) & ~np.isnan(times)
    if (wrong := given & (times < 0)).any():
        row = int(wrong.argmax())
        raise _negative(table, row, names[sources[row]], names[ends[row]], times[row])
    pairs, values, differs = _least((sources * count + ends)[given], times[given])
    notes = list(table.notes)
    if differs.size:
        place = table.where(int(np.flatnonzero(given)[differs.min()]))
        if len(pairs) == count * (count - 1):
            raise InputError(f"{place}: another row gives this pair another value. Keep one.")
        notes.append(f"{place}: of several roads between the same two places, the least is used.")
    if "oneway" in table.numbers:
        both, assumed = _both_ways(table)
        both, notes = both & given, notes + assumed
        back = (ends * count + sources)[both]
        new = ~np.isin(back, pairs)
        pairs, values, _ = _least(np.append(pairs, back[new]), np.append(values, times[both][new]))
    starts = np.searchsorted(pairs, np.arange(count + 1) * count).astype(np.int32)
    stored = csr_array((values, (pairs % count).astype(np.int32), starts), shape=(count, count))
    heading, unit = table.header.headings("time")[0], table.units["time"][0].unit
    return Matrix(names, stored, heading, unit, False, notes)


def _both_ways(table: UserTable) -> tuple[Flags, list[str]]:
    """Exports often mark only one kind of road, so an empty cell is the other kind."""
    flags = table.column("oneway")
    if not (empty := np.isnan(flags)).any():
        return flags == 0, []
    place, name = table.where(int(empty.argmax())), table.header.headings("oneway")[0]
    if (flags == 1).any() and (flags == 0).any():
        raise InputError(
            f"{place}: {name} is empty, but other rows say both yes and no. Fill it in."
        )
    if (flags == 1).any():
        return empty, [f"{place}: a road whose {name} is empty is taken to go both ways."]
    return flags == 0, [f"{place}: a road whose {name} is empty is taken to go one way."]


def _least(pairs: Ints, values: Floats) -> tuple[Ints, Floats, Ints]:
    """The different pairs in order, each one's least value, and rows that a repeat contradicts."""
    order = np.argsort(pairs, kind="stable")
    pairs, values = pairs[order], values[order]
    repeats = pairs[1:] == pairs[:-1]
    if not repeats.any():
        return pairs, values, order[:0]
    firsts = np.flatnonzero(np.append(True, ~repeats))
    differs = order[:-1][repeats & (values[1:] != values[:-1])]
    return pairs[firsts], np.minimum.reduceat(values, firsts), differs


def _negative(table: UserTable, row: int, source: str, end: str, value: float) -> InputError:
    return InputError(
        f"{table.where(row)}: from {quoted(source)} to {quoted(end)} is {value:g}, but it may not "
        "be negative. Leave the cell empty if there is no way."
    )
