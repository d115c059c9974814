"""Numbers as people and spreadsheets write them, and the lists of them in formats of plain text."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.text import quoted

MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"

# A spreadsheet saves TRUE and FALSE in its user's language.
_FLAGS = dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero", "vero", "waar"), 1.0)
_FLAGS |= dict.fromkeys(("false", "no", "falsch", "faux", "falso", "onwaar"), 0.0)
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{FULLWIDTH FULL STOP}": "."}
)


def in_ascii(cell: str) -> str:
    """With plain signs and digits, and no spaces around them."""
    text = cell.strip().translate(_TYPOGRAPHY)
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def flag_value(cell: str) -> float | None:
    text = cell.strip().lower()
    if text in _FLAGS:
        return _FLAGS[text]
    return float(text[0]) if re.fullmatch(r"[01]([.,]0*)?(e[-+]?0+)?", text) else None


def not_a_flag(place: str, name: str, cell: str) -> InputError:
    return InputError(f"{place}: {name} is {quoted(cell)}, but it must be 0, 1, true or false.")


def not_a_number(place: str, name: str, cell: str) -> InputError:
    found = quoted(cell) if cell.strip() else "empty"
    return InputError(f"{place}: {name} is {found}, but it must be a finite number.")


def two_marks(place: str, point: int, comma: int, unit: str = "line") -> InputError:
    return InputError(
        f"{place}: numbers have both a point ({unit} {point}) and a comma ({unit} {comma}), so "
        "the decimal mark is unclear. Keep to one, and do not separate thousands."
    )


def doubtful_mark(place: str, cell: str) -> InputError:
    mark, other = ("comma", "point") if "," in cell else ("point", "comma")
    return InputError(
        f"{place}: the {mark} in {quoted(cell)} could be a decimal mark or separate thousands. "
        f"Save numbers with a decimal {other} and no separators."
    )


class Numbers:
    """Reads a file's lists line by line. It keeps to one decimal mark: a point or a comma."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_line_with: dict[str, int] = {}
        self._doubtful: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def read(self, cells: Sequence[str], line: int, name: str) -> list[float]:
        if "." not in self._first_line_with or "," in self._first_line_with:
            self._watch_marks(cells, line)
        try:
            values = list(map(float, cells))
            if math.isfinite(sum(values)):
                return values
        except ValueError:
            self._watch_marks(cells, line)
        return [self._read_one(cell, line, name) for cell in cells]

    def flag(self, cell: str, line: int, name: str) -> float:
        if (value := flag_value(cell)) is None:
            raise not_a_flag(self._at(line), name, cell)
        return value

    def expect_decimal_commas(self) -> None:
        """Semicolons between values are the sign of a locale in which 1,234 is a fraction."""
        self._comma_is_decimal = True

    def finish(self) -> None:
        """Stop if every comma in the file's numbers could have separated thousands."""
        if self._doubtful and not self._comma_is_decimal:
            line, cell = self._doubtful
            raise doubtful_mark(self._at(line), cell)

    def _at(self, line: int) -> str:
        return f"{self._path}, line {line}"

    def _watch_marks(self, cells: Sequence[str], line: int) -> None:
        text = "".join(cells)
        for mark in ".,":
            if mark in text:
                self._first_line_with.setdefault(mark, line)
        if len(self._first_line_with) == 2:
            raise two_marks(self._at(line), self._first_line_with["."], self._first_line_with[","])

    def _read_one(self, cell: str, line: int, name: str) -> float:
        text = in_ascii(cell)
        if "," in text and not self._comma_is_decimal:
            if re.fullmatch(MAYBE_THOUSANDS, text):
                self._doubtful = self._doubtful or (line, text)
            else:
                self._comma_is_decimal = True
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise not_a_number(self._at(line), name, cell)
        return value
