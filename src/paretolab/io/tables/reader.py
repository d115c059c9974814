"""From a file to the checked columns of its roles."""

import io
import re
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paretolab.errors import InputError
from paretolab.io.tables.delimited import DelimitedSheet
from paretolab.io.tables.header import Header, find_header, listed
from paretolab.io.tables.ids import IdColumn, Ids
from paretolab.io.tables.numbers import HasWords, NumberColumns, readings
from paretolab.io.tables.roles import ColumnMapping, Form, Role
from paretolab.io.tables.rows import DataRows
from paretolab.io.tables.sheets import Floats, Ints, Rows, Sheet
from paretolab.io.tables.times import (
    DAY,
    advice_if_dates,
    as_seconds,
    compact_dates,
    has_dates,
    joined_times,
)
from paretolab.io.tables.units import Measure, check_same_unit, heading_unit, is_known, standard
from paretolab.io.tables.words import WordColumn
from paretolab.io.text import check_file_size, is_gzipped, open_bytes, quoted

MAX_BYTES = 50_000_000

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_DATE_HEADING = re.compile(r"(?<![a-z])(date|day|datum)(?![a-z])", re.IGNORECASE)
TOTALS = re.compile(r"(grand )?(total|sum(me)?)s?:?", re.IGNORECASE)

Column = tuple[str, int]
"""A role, and a place among its columns."""


@dataclass(frozen=True)
class UserTable:
    """The roles that were found. It has a row, no empty id, and only finite numbers."""

    header: Header
    lines: Ints
    numbers: dict[str, Floats]
    """(rows, columns), for flags and times too. Dates and clock times are in seconds."""
    ids: Mapping[str, Ids]
    units: Mapping[str, list[Measure]]
    clocks: frozenset[str]
    """The roles that hold clock times without dates."""
    notes: list[str]
    """What was assumed or left out."""
    in_seconds: frozenset[str] = frozenset()
    """The roles that hold dates or clock times."""
    words: Mapping[Column, list[str]] = field(default_factory=dict)
    """For a column of words, which its numbers index."""
    others: Mapping[int, pa.Array] = field(default_factory=dict)
    """By position, the cells of the columns without a role that were asked for."""

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, role: str) -> Floats:
        return np.ascontiguousarray(self.numbers[role][:, 0])

    def where(self, row: int) -> str:
        """The start of a message about a row."""
        return self.header.sheet.at(self.lines[row])

    def line(self, row: int) -> str:
        """Another row, within a message."""
        return f"{self.header.sheet.unit} {self.lines[row]}"

    def check_midnight(self, role: str, order: Ints, groups: Ints) -> None:
        """Refuse clock times of a group that jump by more than half a day, taken in `order`."""
        times = self.column(role)[order]
        if role not in self.clocks or np.ptp(times) >= DAY:
            return
        if (jumps := (abs(np.diff(times)) > DAY / 2) & (np.diff(groups[order]) == 0)).any():
            before, row = order[jumps.argmax() :][:2]
            raise InputError(
                f"{self.where(row)}: the time is more than 12 hours from that on "
                f"{self.line(before)}, so midnight may lie between them. Add the dates."
            )


def read_user_table(
    path: Path,
    forms: Sequence[Form],
    mapping: ColumnMapping,
    *,
    max_rows: int,
    max_bytes: int = MAX_BYTES,
    headless: bool = False,
) -> UserTable:
    """A table in the first of `forms` that its header fits."""
    check_file_size(path, max_bytes)
    with open_sheets(path, max_bytes) as sheets:
        header = find_header(sheets, forms, mapping, headless)
        return read_rows(header, max_rows, time_format=mapping.time_format)


def is_text(path: Path) -> bool:
    with open_bytes(path) as file:
        start = file.read(16)
    if start.startswith(_PARQUET):
        # It may as well be a heading, but in Parquet binary data follows at once.
        return not _CONTROL_BYTE.search(start)
    return not start.startswith((_ZIP, _OLD_EXCEL))


@contextmanager
def open_sheets(path: Path, max_unpacked: int) -> Iterator[Sequence[Sheet]]:
    """The format is told by the content. The caller checks a gzipped file's size first."""
    if is_text(path):
        yield [DelimitedSheet(path)]
        return
    with open_bytes(path) as opened:
        # Both formats are read from their end, which gzip can reach only from the start.
        file = io.BytesIO(opened.read()) if is_gzipped(path) else cast(IO[bytes], opened)
        start = file.read(4)
        if start == _PARQUET:
            from paretolab.io.tables.parquet import ParquetSheet

            yield [ParquetSheet(path, file)]
        elif start == _ZIP:
            from paretolab.io.tables.workbook import open_workbook

            with open_workbook(path, file, max_unpacked) as sheets:
                yield sheets
        else:
            raise InputError(
                f"{path}: this is an .xls workbook, or one with a password. Save it as .xlsx "
                "without one, or as CSV."
            )


def read_rows(
    header: Header,
    max_rows: int,
    *,
    time_format: str | None = None,
    exact_ids: bool = False,
    why_limited: str = "",
    words: Collection[Column] = (),
    others: Collection[int] | None = None,
) -> UserTable:
    """All that lies below `header`. A last row that only adds up the others is left out.

    The columns in `words` hold words, even if these look like numbers. A caller that asks for
    `others`, by their positions, makes its own note of the columns that are not used.
    """
    found: set[Column] = set()
    too_long = f"the table may have at most {max_rows:,} rows{why_limited}."
    if header.sheet.length() > max_rows:
        raise InputError(f"{header.place}: {too_long}")

    def read(keep_last: bool) -> tuple[UserTable, Rows | None]:
        while True:
            try:
                return attempt(keep_last)
            except HasWords as more:
                found.update(more.columns)

    def attempt(keep_last: bool) -> tuple[UserTable, Rows | None]:
        source, last = DataRows(header, others or ()), None
        columns = _Columns(header, time_format, words, found, others)
        for rows in source:
            if len(columns.lines) + len(rows) + (last is not None) > max_rows:
                line = rows.lines[max_rows - len(columns.lines) - (last is not None)]
                raise InputError(f"{header.sheet.at(line)}: {too_long}")
            if last is not None:
                columns.add(last)
            last = None
            if not keep_last and len(columns.lines) + len(rows) > 1 and _may_be_totals(rows):
                order = np.arange(len(rows))
                rows, last = rows.take(order[:-1]), rows.take(order[-1:])
            columns.add(rows)
        return columns.finish(source, exact_ids), last

    table, last = read(keep_last=False)
    if last is None:
        return table
    if not _adds_up(table, last.texts(0)):
        return read(keep_last=True)[0]
    place = f"{header.sheet.path.name}, {header.sheet.unit} {last.lines[0]}"
    table.notes.append(f"{place}: left out as a row of totals.")
    return table


def unused_notes(path: Path, headings: Sequence[str]) -> list[str]:
    return [f"{path.name} has columns that are not used: {listed(headings)}."] * bool(headings)


def _takes_two(header: Header, name: str) -> bool:
    return any(role.name == name and role.or_single for role in header.form)


def _may_be_totals(rows: Rows) -> bool:
    return rows.widths is not None and any(map(TOTALS.fullmatch, rows.texts(-1).values()))


def _adds_up(table: UserTable, cells: Mapping[int, str]) -> bool:
    """Whether each number of the row is its column's sum, as far as a spreadsheet shows it."""
    return all(
        np.isclose(readings(cells[at]), total, rtol=1e-3, atol=0).any()
        for role in table.header.roles()
        if role.kind in ("number", "value")
        for at, total in zip(
            table.header.positions[role.name], np.nansum(table.numbers[role.name], 0), strict=True
        )
        if cells[at] and not TOTALS.fullmatch(cells[at])
    )


class _Columns:
    """Gathers each role's blocks in the way that its kind needs."""

    def __init__(
        self,
        header: Header,
        time_format: str | None,
        declared: Collection[Column],
        found: Collection[Column],
        others: Collection[int] | None,
    ) -> None:
        self._header, self._time_format = header, time_format
        self._declared, self._notes_unused = declared, others is None
        self._others: dict[int, list[pa.Array]] = {at: [] for at in others or ()}
        roles = {role.name: role for role in header.roles()}
        self._words = {
            (role, index): WordColumn(header, roles[role], index)
            for role, index in sorted({*declared, *found})
        }
        self._numbers = NumberColumns(header)
        self._ids = {r.name: IdColumn(header, r) for r in header.roles() if r.kind == "id"}
        self._times: dict[str, list[pa.Array]] = {}
        self.lines = array("q")

    def add(self, rows: Rows) -> None:
        for role in self._header.roles() if len(rows) else ():
            positions = self._header.positions[role.name]
            cells = rows.cells[positions[0]]
            if role.kind == "time" and positions[1:]:
                cells = joined_times([rows.cells[at] for at in positions])
            if role.kind in ("time", "step") and not self.lines and self._holds_dates(role, cells):
                self._times[role.name] = []
            if role.name in self._ids:
                self._ids[role.name].add(rows)
            elif role.name in self._times:
                typed = pa.types.is_temporal(cells.type)
                text = cells if typed else pc.utf8_trim_whitespace(cells.cast(pa.string()))
                self._times[role.name].append(text)
            else:
                self._numbers.add(role, rows, {at for own, at in self._words if own == role.name})
        for column in self._words.values():
            column.add(rows)
        for at, blocks in self._others.items():
            blocks.append(rows.cells[at])
        self.lines.frombytes(rows.lines.tobytes())

    def _holds_dates(self, role: Role, cells: pa.Array) -> bool:
        formatted = bool(self._time_format) and role.kind == "time"
        if cells.type != pa.string():
            whole = pa.types.is_integer(cells.type)
            return bool(pa.types.is_temporal(cells.type) or (formatted and whole))
        return formatted or not readings(cells[0].as_py())

    def finish(self, source: DataRows, exact_ids: bool) -> UserTable:
        header, sheet = self._header, self._header.sheet
        if not self.lines:
            raise InputError(f"{header.place}: the table has a header but no rows.")
        lines = np.frombuffer(self.lines, np.int64)
        numbers, clocks = self._numbers.finish(), set()
        for role, blocks in self._times.items():
            cells, name = pa.concat_arrays(blocks), header.headings(role)[0]
            seconds = as_seconds(cells, self._time_format, name, lambda row: sheet.at(lines[row]))
            numbers[role] = seconds[:, None]
            if not has_dates(cells, self._time_format):
                clocks.add(role)
                if apart := next(filter(_DATE_HEADING.search, header.unused()), None):
                    raise InputError(
                        f"{header.place}: {quoted(name)} holds clock times, and {quoted(apart)} "
                        "seems to hold their dates. Join the two in one column, or remove it."
                        + " Or map both, as in time: [Date, Time]."
                        * _takes_two(header, role)
                    )
        for role in (
            r.name for r in header.roles() if r.compact_dates and r.name not in self._times
        ):
            if (dates := compact_dates(numbers[role][:, 0])) is not None:
                numbers[role], self._times[role] = dates[:, None], []
        words = {}
        for (role, index), own in self._words.items():
            declared = (role, index) in self._declared
            numbers[role][:, index], words[role, index] = own.finish(lines, declared)
        ids = {role: column.finish(lines, exact_ids) for role, column in self._ids.items()}
        notes = [*header.notes, *source.notes(), *self._numbers.notes]
        notes += [note for column in self._ids.values() for note in column.notes]
        notes += self._time_notes(numbers)
        notes += unused_notes(sheet.path, header.unused() if self._notes_unused else ())
        others = {at: pa.concat_arrays(blocks) for at, blocks in self._others.items()}
        units = {role: self._units(role, source.units) for role in numbers}
        return UserTable(
            header,
            lines,
            numbers,
            ids,
            units,
            frozenset(clocks),
            notes,
            frozenset(self._times),
            words,
            others,
        )

    def _time_notes(self, numbers: Mapping[str, Floats]) -> Iterator[str]:
        for role in self._header.roles():
            plain = role.kind == "time" and role.name not in self._times
            if plain and (advice := advice_if_dates(numbers[role.name])):
                file = self._header.sheet.path.name
                yield f"{file}: {role.name} is read as plain numbers. If they are dates, {advice}."

    def _units(self, role: str, below: Mapping[int, str]) -> list[Measure]:
        """A column's heading, the row of units and its cells must say the same."""
        header, measures = self._header, []
        for index, heading in enumerate(header.headings(role)):
            in_cells = self._numbers.units.get((role, index))
            given = [
                Measure(header.place, heading, heading_unit(heading)),
                Measure(header.place, heading, below.get(header.positions[role][index], "")),
                Measure(
                    header.sheet.at(in_cells.line if in_cells else 0),
                    heading,
                    standard(in_cells.unit) if in_cells else "",
                ),
            ]
            check_same_unit(measure for measure in given if is_known(measure.unit))
            measures.append(next((m for m in reversed(given) if m.unit), given[0]))
        return measures
