"""Columns of names. Two that look the same are one, and two that nearly do get a note."""

import re
import unicodedata
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paretolab.errors import InputError
from paretolab.io.result_tables import unescaped
from paretolab.io.tables.header import Header
from paretolab.io.tables.roles import Role
from paretolab.io.tables.sheets import Ints, Rows, distinct
from paretolab.io.text import quoted

_UNSEEN = "\u200b\u200e\u200f\u2060"
_AROUND = re.compile(rf"^[\s{_UNSEEN}]+|(?<![\s{_UNSEEN}])[\s{_UNSEEN}]+$")
_NO_BREAK = str.maketrans("\xa0\u2007\u202f", "   ")
_PUNCTUATION = re.compile(r"(?<=\d)([\W_]+)(?=\d)|^(-)(?=\d)|[\W_]")
_MAX_NOTES = 5


@dataclass(frozen=True)
class Ids:
    codes: Ints
    """Each row's index into `names`."""
    names: list[str]
    """In the order in which they first appear."""

    def of_rows(self) -> list[str]:
        return [self.names[code] for code in self.codes]


def normal(name: str) -> str:
    """With composed accents and plain spaces, and no space around it."""
    if name.isascii():
        return name.strip()
    return unicodedata.normalize("NFC", _AROUND.sub("", name)).translate(_NO_BREAK)


class IdColumn:
    def __init__(self, header: Header, role: Role) -> None:
        self._header, self._sheet, self._role = header, header.sheet, role
        self._codes = array("q")
        self._seen: dict[str, int] = {}
        self.notes: list[str] = []

    def add(self, rows: Rows) -> None:
        cells = rows.cells[self._header.positions[self._role.name][0]]
        try:
            text = pc.if_else(pc.is_null(cells, nan_is_null=True), "", cells.cast(pa.string()))
        except pa.ArrowException:
            raise InputError(
                f"{self._sheet.at()}: {self._role.name} holds {cells.type} values, not names."
            ) from None
        texts, codes = distinct(text)
        known = [self._seen.setdefault(text, len(self._seen)) for text in texts]
        self._codes.frombytes(np.array(known, np.int64)[codes].tobytes())

    def finish(self, lines: Ints, exact: bool) -> Ids:
        """With `exact`, every name stays as it is written."""
        codes, written = np.frombuffer(self._codes, np.int64), list(self._seen)
        if exact:
            return Ids(codes, written)
        # Codes count up as names appear, so a name's first row is where the highest code rises.
        first = lines[np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))]
        escapes = bool(self._header.start.delimiter)
        written = [unescaped(text.strip()) if escapes else text.strip() for text in written]
        normals = list(map(normal, written))
        for line, name in zip(first.tolist(), normals, strict=True):
            if not name:
                raise InputError(f"{self._sheet.at(line)}: {self._role.name} is empty. Fill it in.")
            if "\ufffd" in name:
                raise InputError(
                    f"{self._sheet.at(line)}: {quoted(name)} has lost some letters, so it may be "
                    "confused with another name. Correct it, and save the file as UTF-8."
                )
        keys = list(map(self._role.same_id, normals)) if self._role.same_id else normals
        index: dict[str, int] = {}
        merged = [index.setdefault(key, len(index)) for key in keys]
        # A name seeds its episode's place in a split, so one with a single spelling keeps it.
        names: dict[int, str] = {}
        for code, text in zip(merged, written, strict=True):
            if names.setdefault(code, text) != text:
                names[code] = normal(names[code])
        self._note_lookalikes(normals, merged, first)
        return Ids(np.array(merged, np.int64)[codes], list(names.values()))

    def _note_lookalikes(self, names: list[str], codes: list[int], lines: Ints) -> None:
        pairs, unit, file = list(_lookalikes(names)), self._sheet.unit, self._sheet.path.name
        for one, other in pairs[:_MAX_NOTES]:
            self.notes.append(
                f"{file}: {quoted(names[one])} ({unit} {lines[one]}) and {quoted(names[other])} "
                f"({unit} {lines[other]}) differ only in case or punctuation. They are taken as "
                + ("the same." if codes[one] == codes[other] else "different.")
            )
        if len(pairs) > _MAX_NOTES:
            self.notes.append(f"{file} has {len(pairs) - _MAX_NOTES:,} more such pairs of names.")


def _lookalikes(names: list[str]) -> Iterator[tuple[int, int]]:
    earliest: dict[str, int] = {}
    for at, name in enumerate(names):
        key = unicodedata.normalize("NFKC", name).casefold()
        if not key.isalnum():
            # Between digits a mark makes another number, unless it is a spreadsheet's 7.0.
            key = re.sub(r"^(\d+)[.,]0+$", r"\1", key)
            key = _PUNCTUATION.sub(lambda mark: "-" if mark.lastindex else "", key) or key
        if names[earlier := earliest.setdefault(key, at)] != name:
            yield earlier, at
