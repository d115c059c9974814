"""The lines of a text file, and the numbers in them as people write them."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from paretolab.offline.logs.log import MAX_LINE_CHARACTERS, quoted
from paretolab.study.errors import InputError
from paretolab.study.text import open_text

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{FULLWIDTH FULL STOP}": "."}
)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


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


class Numbers:
    """Reads the numbers of one file, which keeps to one decimal mark: a point or a comma."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_line_with: dict[str, int] = {}
        self._doubtful: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def read(self, cells: Sequence[str], line: int, names: str | Sequence[str]) -> list[float]:
        """`names` says what each cell is, or what they all are."""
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
        self._comma_is_decimal = True

    def finish(self) -> None:
        """Stop if every comma in the file's numbers could also have separated thousands."""
        if self._doubtful and not self._comma_is_decimal:
            line, cell = self._doubtful
            raise InputError(
                f"{self._path}, line {line}: the comma in {quoted(cell)} could be a decimal mark "
                "or separate thousands. Save numbers with a decimal point and no separators."
            )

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
