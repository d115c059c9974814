"""Small tables of numbers and labels, as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.lines import Numbers, check_file_size, csv_rows, quoted, read_lines

MAX_BYTES = 50_000_000
MAX_TITLE_LINES = 50

_SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", _SPACES)
_UNIT = re.compile(r"\([^()]*\)$|\[[^\[\]]*\]$")
_FAILED_CELL = re.compile(r"#[A-Z/0]+[!?]|#N/?[AV]")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Column:
    name: str
    aliases: Sequence[str] = ()
    """Other headings that mean the same. `name` itself wins over them."""
    required: bool = True
    text: bool = False


@dataclass(frozen=True)
class UserTable:
    """The columns that were found, by name. No cell is empty, and every number is finite."""

    path: Path
    numbers: Mapping[str, list[float]]
    texts: Mapping[str, list[str]]
    lines: list[int]
    ignored: list[str]
    """The headings of the other columns."""

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        """The start of a message about a row."""
        return f"{self.path}, line {self.lines[row]}"


def read_user_table(
    path: Path, columns: Sequence[Column], *, max_rows: int, headless: Sequence[str] = ()
) -> UserTable:
    """Read `columns` from a table with at least one row.

    Headings match whatever their case, spacing or unit in brackets. Title lines, empty rows,
    `#` comments and repeated headers are passed over. `headless` names the columns of a file that
    has no header, and by default such a file is refused.
    """
    check_file_size(path, MAX_BYTES)
    first_line, delimiter, header = _find_start(path, columns, headless)
    headings = header or list(headless)
    positions = _positions(headings, columns, f"{path}, line {first_line}")
    named = max(at for at, heading in enumerate(headings) if heading.strip()) + 1
    numbers: dict[str, list[float]] = {
        c.name: [] for c in columns if c.name in positions and not c.text
    }
    texts: dict[str, list[str]] = {name: [] for name in positions if name not in numbers}
    first_is_text = not any(positions[name] == 0 for name in numbers)
    reader = Numbers(path)
    if delimiter == ";":
        reader.expect_decimal_commas()

    lines: list[int] = []
    for line, row in _rows(path, first_line + bool(header), delimiter):
        # A label may look like `#7`, and a spreadsheet's failed cell like `#N/A`.
        comment = re.match(r"#(\s|$)" if first_is_text else "#", row[0])
        if row == header or (comment and not _FAILED_CELL.fullmatch(row[0].strip())):
            continue
        # Between spaces an empty cell leaves no trace, so a short row would shift its columns.
        needed = named if delimiter == _SPACES else max(positions.values()) + 1
        if len(row) < needed or "".join(row[named:]).strip():
            raise InputError(
                f"{path}, line {line}: the row has {len(row)} values, but the table has {named} "
                "columns."
            )
        if len(lines) == max_rows:
            raise InputError(f"{path}, line {line}: the table may have at most {max_rows:,} rows.")
        lines.append(line)
        values = reader.read([row[positions[name]] for name in numbers], line, list(numbers))
        for column, value in zip(numbers.values(), values, strict=True):
            column.append(value)
        for name, labels in texts.items():
            labels.append(row[positions[name]].strip())
            if not labels[-1]:
                raise InputError(f"{path}, line {line}: {name} is empty. Fill it in.")
    reader.finish()
    if not lines:
        raise InputError(f"{path}, line {first_line}: there are no rows below the header.")
    others = [h.strip() for at, h in enumerate(headings) if at not in positions.values()]
    return UserTable(path, numbers, texts, lines, list(filter(None, others)))


def _find_start(
    path: Path, columns: Sequence[Column], headless: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The table's first line, its delimiter, and its header if it has one."""
    required = [column for column in columns if column.required]
    nearest: tuple[int, list[str]] | None = None
    numeric: tuple[int, str, list[str]] | None = None
    found: tuple[int, str, list[str]] | None = None
    for line, text in enumerate(islice(read_lines(path), MAX_TITLE_LINES), 1):
        splits = [(delimiter, _split(text, delimiter)) for delimiter in _DELIMITERS]
        for delimiter, cells in splits:
            plain = set(map(_plain, cells))
            lacking = [c.name for c in required if not plain & _spellings(c)]
            if not lacking and delimiter != _SPACES:
                return line, delimiter, cells
            if not lacking and not numeric:
                # This may be a title that speaks of "x and y", with the header still to come.
                found = line, delimiter, cells
            if lacking and len(lacking) < len(nearest[1] if nearest else required):
                nearest = line, lacking
        if not found and not numeric:
            for delimiter, cells in splits:
                filled = [cell.strip() for cell in cells if cell.strip()]
                if len(filled) > 1 and all(map(_NUMBER.fullmatch, filled)):
                    numeric = line, delimiter, filled
                    break
    if found:
        return found
    wanted = ", ".join(column.name for column in required)
    if nearest:
        raise InputError(
            f"{path}, line {nearest[0]}: there is no column '{nearest[1][0]}'. The header must "
            f"name {wanted}."
        )
    filled_lines = (n for n, text in enumerate(read_lines(path), 1) if _has_content(text))
    start = next(filled_lines, None)
    if start is None:
        raise InputError(f"{path}: the file is empty. It must hold a table of {wanted}.")
    # Text above the numbers may be a header with other names, which might mean other things.
    if numeric and numeric[0] == start and len(numeric[2]) == len(headless):
        return start, numeric[1], []
    first = next(islice(read_lines(path), start - 1, None))
    raise InputError(
        f"{path}, line {start}: {quoted(first)} is not a header that names {wanted}. Put one "
        "above the rows."
    )


def _has_content(text: str) -> bool:
    return bool(text.strip(',;|"\t\n ')) and not text.lstrip().startswith("#")


def _positions(headings: list[str], columns: Sequence[Column], place: str) -> dict[str, int]:
    plain = [_plain(heading) for heading in headings]
    positions = {}
    for column in columns:
        for spelling in map(_plain, (column.name, *column.aliases)):
            if plain.count(spelling) > 1:
                raise InputError(f"{place}: two columns are named '{spelling}'. Rename one.")
            if spelling in plain:
                positions[column.name] = plain.index(spelling)
                break
    return positions


def _spellings(column: Column) -> set[str]:
    return set(map(_plain, (column.name, *column.aliases)))


def _plain(heading: str) -> str:
    text = unicodedata.normalize("NFKC", heading).strip().strip("'\"#*: ")
    return re.sub(r"[\s_-]+", "_", _UNIT.sub("", text).strip().lower())


def _split(text: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:
        # numpy.savetxt writes its header as a comment.
        return [cell.strip('"') for cell in text.strip().removeprefix("# ").split()]
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def _rows(path: Path, first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter != _SPACES:
        return csv_rows(path, first_line, delimiter)
    numbered = islice(enumerate(read_lines(path), 1), first_line - 1, None)
    return ((n, [c.strip('"') for c in text.split()]) for n, text in numbered if text.strip())
