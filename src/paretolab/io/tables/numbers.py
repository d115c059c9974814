"""A table's columns of numbers. Which mark is decimal is decided from all of them together."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paretolab.errors import InputError
from paretolab.io.numbers import (
    MAYBE_THOUSANDS,
    doubtful_mark,
    flag_value,
    in_ascii,
    not_a_flag,
    not_a_number,
    two_marks,
)
from paretolab.io.tables.header import Header
from paretolab.io.tables.roles import Role
from paretolab.io.tables.sheets import Flags, Floats, Ints, Rows, distinct, matches
from paretolab.io.tables.units import IN_A_CELL
from paretolab.io.text import quoted

_SIMPLE = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$"
_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}((,\d{2,3})*,\d{3}\.\d*|(,\d{2,3})+,\d{3})"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})"),
}
_GAP = re.compile(r"[\s'\u2019_]")
_GAPPED = re.compile(rf"[-+]?\d{{1,3}}({_GAP.pattern}\d{{3}})+([.,]\d*)?")
_OTHER = {".": ",", ",": "."}


def tidied(cell: str) -> tuple[str, str, str]:
    """A formatted number as a simple one, the mark that separated its thousands, and its unit."""
    text, unit = in_ascii(cell), ""
    if found := IN_A_CELL.search(text):
        text, unit = text[: found.start()].strip() + text[found.end() :].strip(), found[0]
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):
        text = "-" + (negative[1] or negative[2]).strip()
    if _GAPPED.fullmatch(text):
        return _GAP.sub("", text), "", unit
    for mark, grouped in _GROUPED.items():
        if grouped.fullmatch(text):
            return text.replace(mark, ""), mark, unit
    return text or cell.strip(), "", unit


def readings(cell: str) -> list[float]:
    """What a cell can mean by itself: no number, one, or two if its mark may separate thousands."""
    text = tidied(cell)[0]
    if not re.match(_SIMPLE, text):
        return []
    value = float(text.replace(",", "."))
    return [value, 1000 * value] if re.fullmatch(MAYBE_THOUSANDS, text) else [value]


class HasWords(Exception):
    """Some of a role's `columns` turn out to hold more than numbers."""

    def __init__(self, role: str, columns: Iterable[int]) -> None:
        self.columns = {(role, column) for column in columns}


def are_missing(text: pa.Array, role: Role) -> Flags:
    if not role.missing:
        return matches(text, "^$") & role.may_be_empty
    found = pc.is_in(pc.utf8_lower(text), pa.array(["", *role.missing]))
    return np.asarray(found.to_numpy(zero_copy_only=False))


@dataclass(frozen=True)
class _Block:
    """The text of a role's `columns`, one after the other."""

    role: Role
    cells: pa.Array
    lines: Ints
    columns: Sequence[int]

    def line(self, cell: int) -> int:
        return int(self.lines[cell % len(self.lines)])

    def column(self, cell: int) -> int:
        return self.columns[cell // len(self.lines)]

    def first(self, chosen: Flags) -> int:
        """The chosen cell that comes first in the file."""
        cells = np.flatnonzero(chosen)
        return int(cells[(cells % len(self.lines)).argmin()])


@dataclass
class _Doubt:
    """A column's cells like 1,234, which are read as fractions until the table shows otherwise."""

    line: int
    text: str
    rows: list[Ints] = field(default_factory=list)
    among_wholes: bool = False


@dataclass
class _CellUnit:
    line: int
    unit: str
    cells: int = 0


class NumberColumns:
    def __init__(self, header: Header) -> None:
        self._header, self._sheet = header, header.sheet
        self._values: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._decimal: dict[str, int] = {}
        """The first line on which each mark can only be decimal."""
        self._grouping: set[str] = set()
        """The marks that separate thousands in some cell beyond doubt, as in 1,234.5."""
        self._padded: set[str] = set()
        self._doubts: dict[tuple[str, int, str], _Doubt] = {}
        self.units: dict[tuple[str, int], _CellUnit] = {}
        self.notes: list[str] = []

    def add(self, role: Role, rows: Rows, but: Collection[int] = ()) -> None:
        """The columns in `but` are left at 0."""
        columns = [rows.cells[at] for at in self._header.positions[role.name]]
        values = np.zeros((len(rows), len(columns)))
        wanted = [index for index in range(len(columns)) if index not in but]
        texts = [index for index in wanted if columns[index].type == pa.string()]
        if texts:
            cells = pa.concat_arrays([columns[index] for index in texts])
            block = _Block(role, cells, rows.lines, texts)
            read = self._flags(block) if role.kind == "flag" else self._numbers(block)
            values[:, texts] = read.reshape(len(texts), -1).T
        for index in sorted(set(wanted) - set(texts)):
            values[:, index] = self._typed(role, index, columns[index], rows.lines)
        self._values[role.name].frombytes(values.tobytes())

    def finish(self) -> dict[str, Floats]:
        """Each role's values, as (rows, columns)."""
        numbers = {
            role: np.frombuffer(values).reshape(-1, len(self._header.positions[role]))
            for role, values in self._values.items()
        }
        doubts = sorted(self._doubts.items(), key=lambda item: item[1].line)
        for (role, index, mark), doubt in doubts:
            self._weigh(mark, doubt, numbers[role][:, index])
        for (role, index, mark), doubt in doubts:
            if self._separates_thousands(mark, doubt):
                column, rows = numbers[role][:, index], np.concatenate(doubt.rows)
                column[rows] = np.round(1000 * column[rows])
        for (role, index), given in self.units.items():
            column = numbers[role][:, index]
            if given.cells < np.isfinite(column).sum():
                raise InputError(
                    f"{self._sheet.at(given.line)}: {self._name(role, index)} is in {given.unit} "
                    "here, but not in every row. Keep to one unit, and put it in the heading."
                )
            if given.unit == "%":
                column /= 100
        return numbers

    def _name(self, role: str, index: int) -> str:
        return self._header.headings(role)[index] or role

    def _typed(self, role: Role, index: int, column: pa.Array, lines: Ints) -> Floats:
        try:
            values: Floats = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except pa.ArrowException:
            raise InputError(
                f"{self._sheet.at()}: column {quoted(self._name(role.name, index))} holds "
                f"{column.type} values that are not numbers."
            ) from None
        wrong = np.isinf(values) if role.may_be_empty else ~np.isfinite(values)
        if role.kind == "flag":
            wrong |= np.isfinite(values) & (values != 0) & (values != 1)
        if wrong.any():
            row = int(wrong.argmax())
            error = not_a_flag if role.kind == "flag" else not_a_number
            shown = str(values[row]) if column[row].is_valid else ""
            raise error(self._sheet.at(lines[row]), self._name(role.name, index), shown)
        return values

    def _flags(self, block: _Block) -> Floats:
        texts, codes = distinct(block.cells)
        values: Floats = np.array([flag_value(text) for text in texts], float)[codes]
        empty = are_missing(pc.utf8_trim_whitespace(pa.array(texts, pa.string())), block.role)
        self._refuse(block, np.isnan(values) & ~empty[codes], not_a_flag)
        return values

    def _numbers(self, block: _Block) -> Floats:
        values = self._quickly(block.cells)
        if values is None:
            text = pc.utf8_trim_whitespace(block.cells)
            if (values := self._quickly(text)) is None:
                return self._carefully(block, text)
        return values

    def _quickly(self, cells: pa.Array) -> Floats | None:
        """If all cells are plain numbers, and can show nothing new about the decimal mark."""
        if "." not in self._decimal and pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        if "," in self._decimal:
            cells = pc.replace_substring(cells, ",", ".")
        with suppress(pa.ArrowInvalid):
            # A cast that fails is slow, so a few cells go first.
            cells[:20].cast(pa.float64())
            values: Floats = cells.cast(pa.float64()).to_numpy()
            if np.isfinite(values).all():
                return values
        return None

    def _carefully(self, block: _Block, text: pa.Array) -> Floats:
        empty = are_missing(text, block.role)
        if (odd := ~matches(text, _SIMPLE) & ~empty).any():
            text = self._tidy(block, text, odd)
            wrong = ~matches(text, _SIMPLE) & ~empty
            if block.role.kind == "value" and wrong.any():
                holding = np.flatnonzero(wrong.reshape(len(block.columns), -1).any(axis=1))
                raise HasWords(block.role.name, (block.columns[part] for part in holding.tolist()))
            self._refuse(block, wrong, not_a_number)
        doubtful = matches(text, f"^{MAYBE_THOUSANDS}$")
        for mark in ".,":
            marked = matches(text, f"[{mark}]") & ~empty
            if (sure := marked & ~doubtful).any():
                self._is_decimal(mark, block.line(block.first(sure)))
            if mark not in self._decimal:
                self._doubt(block, text, mark, marked)
        points = pc.if_else(pa.array(empty), "0", pc.replace_substring(text, ",", "."))
        values = points.cast(pa.float64()).to_numpy()
        self._refuse(block, ~np.isfinite(values), not_a_number)
        return np.where(empty, np.nan, values)

    def _tidy(self, block: _Block, text: pa.Array, odd: Flags) -> pa.Array:
        texts, codes = distinct(text.filter(pa.array(odd)))
        simple, marks, units = np.array(list(map(tidied, texts)), object)[codes].T
        cells = np.flatnonzero(odd)
        for mark in set(marks) - {""}:
            self._grouping.add(mark)
            self._is_decimal(_OTHER[mark], block.line(cells[marks == mark][0]))
        for cell, unit in zip(cells[units != ""], units[units != ""], strict=True):
            key = block.role.name, block.column(cell)
            given = self.units.setdefault(key, _CellUnit(block.line(cell), unit))
            given.cells += given.unit == unit
        return pc.replace_with_mask(text, pa.array(odd), pa.array(simple, pa.string()))

    def _doubt(self, block: _Block, text: pa.Array, mark: str, marked: Flags) -> None:
        name, count = block.role.name, len(block.lines)
        before = len(self._values[name]) // len(self._header.positions[name])
        for part, own in enumerate(marked.reshape(-1, count)):
            if len(rows := np.flatnonzero(own)):
                cell = part * count + rows[0]
                first = _Doubt(block.line(cell), text[cell].as_py())
                key = name, block.column(cell), mark
                self._doubts.setdefault(key, first).rows.append(before + rows)

    def _is_decimal(self, mark: str, line: int) -> None:
        self._decimal.setdefault(mark, line)
        if len(self._decimal) == 2:
            raise self._two_marks(self._decimal)

    def _two_marks(self, lines: dict[str, int]) -> InputError:
        place = self._sheet.at(max(lines.values()))
        return two_marks(place, lines["."], lines[","], self._sheet.unit)

    def _weigh(self, mark: str, doubt: _Doubt, column: Floats) -> None:
        """Note what the rest of a column says about its doubtful cells."""
        rows = np.concatenate(doubt.rows)
        rest = np.delete(column, rows)
        rest = rest[~np.isnan(rest)]
        doubt.among_wholes = len(rest) > 0 and bool((rest == np.round(rest)).all())
        # No format writes 950 with no decimals, and 1.2 as 1.200.
        padded = (np.round(1000 * column[rows]) % 10 == 0).any() and (abs(rest) < 1000).all()
        if doubt.among_wholes and padded:
            self._padded.add(mark)

    def _separates_thousands(self, mark: str, doubt: _Doubt) -> bool:
        other, delimiter = _OTHER[mark], self._header.start.delimiter
        # A workbook's own numbers, and Parquet's, come with a point and no separators.
        may_group = bool(delimiter) or mark == ","
        if mark in self._decimal:
            return False
        if may_group and mark in self._grouping:
            return True
        if other in self._decimal:
            if not (may_group and doubt.among_wholes):
                raise self._two_marks({mark: doubt.line, other: self._decimal[other]})
        else:
            rivals = any(key[2] == other for key in self._doubts)
            # Semicolons between values are the sign of a locale in which 1,234 is a fraction.
            usual = mark == ("," if delimiter == ";" else ".")
            fixed = mark == "." and not doubt.among_wholes and mark not in self._padded
            if not rivals and (usual or fixed):
                return False
            if rivals or mark not in self._padded:
                raise doubtful_mark(self._sheet.at(doubt.line), doubt.text)
        self.notes = self.notes or [
            f"{self._sheet.path.name}, {self._sheet.unit} {doubt.line}: {quoted(doubt.text)} is "
            f"read as {doubt.text.replace(mark, '')}, as the other numbers suggest, and so are "
            "those like it."
        ]
        return True

    def _refuse(
        self, block: _Block, wrong: Flags, error: Callable[[str, str, str], InputError]
    ) -> None:
        if wrong.any():
            cell = block.first(wrong)
            name = self._name(block.role.name, block.column(cell))
            raise error(self._sheet.at(block.line(cell)), name, block.cells[cell].as_py())
