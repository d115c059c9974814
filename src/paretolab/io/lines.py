"""The lines and rows of a text file, and the numbers in them as people write them."""

import csv
import math
import re
import stat
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import reading
from paretolab.io.text import open_text

MAX_LINE_CHARACTERS = 100_000_000

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{FULLWIDTH FULL STOP}": "."}
)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def check_file_size(path: Path, max_bytes: int) -> None:
    """For a reader that opens its file more than once, which a pipe or a device does not allow."""
    with reading(path):
        found = path.stat()
    if not stat.S_ISREG(found.st_mode):
        raise InputError(f"{path}: this is a folder, pipe or device. Name a file.")
    if found.st_size > max_bytes:
        raise InputError(f"{path}: it has {found.st_size:,} bytes, and the limit is {max_bytes:,}.")


def read_lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: a line may have at most "
                    f"{MAX_LINE_CHARACTERS:,} characters."
                )
            # Files that were joined end to end keep their byte order marks.
            yield line.removeprefix("\ufeff")


def csv_rows(path: Path, first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    source = islice(read_lines(path), first_line - 1, None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: the row is not valid CSV ({error}). Check its quotes."
        ) from None


def quoted(text: str) -> str:
    """A piece of a user's file, short and printable enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


class Numbers:
    """Reads the numbers of one file, which keeps to one decimal mark: a point or a comma."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_line_with: dict[str, int] = {}
        self._doubtful: tuple[int, str] | None = None
        self._comma_is_decimal = False
        self._point_may_group = False
        self._grouped: dict[str, tuple[int, str]] = {}
        self._whole: set[str] = set()

    def read(self, cells: Sequence[str], line: int, names: str | Sequence[str]) -> list[float]:
        """`names` says what each cell is, or what they all are."""
        # After a comma any point is an error, so there is nothing more to watch for.
        in_doubt = self._point_may_group and "," not in self._first_line_with
        if in_doubt and not isinstance(names, str):
            self._watch_points(cells, line, names)
        if "." not in self._first_line_with or "," in self._first_line_with:
            self._watch_marks(cells, line)
        try:
            values = list(map(float, cells))
            if math.isfinite(sum(values)):
                return values
        except ValueError:
            self._watch_marks(cells, line)
        return [
            self._read_one(cell, line, names if isinstance(names, str) else names[index])
            for index, cell in enumerate(cells)
        ]

    def flag(self, cell: str, line: int, name: str) -> float:
        text = cell.strip().lower()
        if text in _FLAGS:
            return _FLAGS[text]
        if re.fullmatch(r"[01]([.,]0*)?", text):
            return float(text[0])
        raise InputError(
            f"{self._path}, line {line}: {name} is {quoted(cell)}, but it must be 0, 1, "
            "true or false."
        )

    def expect_decimal_commas(self) -> None:
        """Semicolons between values are the sign of a locale in which 1,234 is a fraction."""
        self._comma_is_decimal = self._point_may_group = True

    def finish(self) -> None:
        """Stop if every comma, or point, in the file's numbers could have separated thousands."""
        # A column of 950 and 1.075 is in doubt. One with three decimals throughout is not.
        mixed = [found for name, found in self._grouped.items() if name in self._whole]
        if mixed and self._point_may_group:
            line, cell = min(mixed)
            raise InputError(
                f"{self._path}, line {line}: the point in {quoted(cell)} could be a decimal mark "
                "or separate thousands. Save numbers with a decimal comma and no separators."
            )
        if self._doubtful and not self._comma_is_decimal:
            line, cell = self._doubtful
            raise InputError(
                f"{self._path}, line {line}: the comma in {quoted(cell)} could be a decimal mark "
                "or separate thousands. Save numbers with a decimal point and no separators."
            )

    def _watch_points(self, cells: Sequence[str], line: int, names: Sequence[str]) -> None:
        for cell, name in zip(cells, names, strict=False):
            if "." not in cell:
                self._whole.add(name)
            elif _MAYBE_THOUSANDS.fullmatch(cell.strip()):
                self._grouped.setdefault(name, (line, cell))
            else:
                self._point_may_group = False

    def _watch_marks(self, cells: Sequence[str], line: int) -> None:
        text = "".join(cells)
        for mark in ".,":
            if mark in text:
                self._first_line_with.setdefault(mark, line)
        if len(self._first_line_with) == 2:
            point, comma = self._first_line_with["."], self._first_line_with[","]
            raise InputError(
                f"{self._path}, line {line}: numbers have both a point (line {point}) and a comma "
                f"(line {comma}), so the decimal mark is unclear. Keep to one, and do not "
                "separate thousands."
            )

    def _read_one(self, cell: str, line: int, name: str) -> float:
        text = cell.strip().translate(_TYPOGRAPHY)
        if "," in text and not self._comma_is_decimal:
            if _MAYBE_THOUSANDS.fullmatch(text):
                self._doubtful = self._doubtful or (line, text)
            else:
                self._comma_is_decimal = True
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            found = quoted(cell) if text else "empty"
            raise InputError(
                f"{self._path}, line {line}: {name} is {found}, but it must be a finite number."
            )
        return value
