"""CSV and its kin. pyarrow parses a block at a time, so the text is never held whole."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from paretolab.errors import InputError
from paretolab.io.tables.sheets import (
    MAX_CELLS,
    MAX_TITLE_LINES,
    SPACES,
    Ints,
    Rows,
    Sheet,
    Start,
    matches,
)
from paretolab.io.text import line_blocks, read_lines

_DELIMITERS = ("\t", ";", "|", ",")
_BLOCK_CHARACTERS = 1 << 21
_MAX_HEADER_LINES = 50
_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_WORD = re.compile(r'"[^"\n\t]*"(?!\S)|\S+')


class DelimitedSheet(Sheet):
    format = "CSV"
    unit = "line"

    def starts(self) -> Iterator[Start]:
        numbered = enumerate(read_lines(self.path), 1)
        filled = ((n, text[:1_000_000].replace("\0", " ")) for n, text in numbered if text.strip())
        head = list(islice(filled, MAX_TITLE_LINES + 1))
        for index, (line, text) in enumerate(head):
            commented = text.lstrip().startswith(("#", "```"))
            nearby = head[index : index + _MAX_HEADER_LINES]
            for delimiter in _DELIMITERS:
                cells, height = _first_row([f"{later}\n" for _, later in nearby], delimiter)
                if len(cells) > 1:
                    yield Start(line, cells, nearby[height - 1][0] + 1, delimiter, commented)
            # numpy.savetxt writes its header as a comment.
            yield Start(line, _words(text.strip().removeprefix("# ")), line + 1, SPACES, commented)

    def rows(self, start: Start, used: Collection[int]) -> Iterator[Rows]:
        delimiter = "\t" if start.delimiter == SPACES else start.delimiter
        line, text = start.next_line, ""
        for block in self._blocks(start):
            text += block
            if whole := _whole_rows(text, delimiter):
                rows, line = self._parse(text[:whole], delimiter, start, line)
                yield rows
            text = text[whole:]
            if len(text) > _BLOCK_CHARACTERS and not whole:
                break
        if text:
            raise InputError(f"{self.at(line)}: the row is not valid CSV. Check its quotes.")

    def _blocks(self, start: Start) -> Iterator[str]:
        skip, pieces, size = start.next_line - 1, [], 0
        for piece in line_blocks(self.path):
            if skip:
                *skipped, piece = piece.split("\n", skip)
                skip -= len(skipped)
            # Exports of fixed width pad their cells with NULs.
            piece = piece.replace("\0", " ")
            if start.delimiter == SPACES:
                piece = "\n".join("\t".join(_words(text)) for text in piece.split("\n"))
            pieces.append(piece)
            if (size := size + len(piece)) >= _BLOCK_CHARACTERS:
                yield "".join(pieces)
                pieces, size = [], 0
        yield "".join(pieces)

    def _parse(self, text: str, delimiter: str, start: Start, line: int) -> tuple[Rows, int]:
        """The rows of `text`, which starts on `line`, and the line after them."""
        has_quotes = '"' in text
        if has_quotes and ' "' in text:
            # pyarrow takes a quote for one only at a cell's very start.
            text = re.sub(rf"(?<![^{delimiter}\n]) *({_QUOTED})", r"\1", text)
        others: dict[int, dict[int, str]] = defaultdict(dict)
        parts = [_cells(text, delimiter, len(start.cells), others)]
        count = len(parts[0][0]) + sum(map(len, others.values()))
        odd = [row for rows in others.values() for row in rows]
        order = np.append(np.delete(np.arange(count), odd), np.array(odd, np.int64))
        if max(others, default=0) > MAX_CELLS:
            raise InputError(f"{self.at()}: a row has more than {MAX_CELLS:,} values.")
        for width, rows in others.items():
            parts.append(_cells("\n".join(rows.values()) + "\n", delimiter, width, {}))

        heights = np.ones(count, np.int64)
        if has_quotes and text.count("\n") > count:
            heights[order] += np.concatenate([_line_breaks(part) for part in parts])
        widths = np.empty(count, np.int64)
        widths[order] = np.concatenate([_widths(part, start.width) for part in parts])
        columns = parts[0][: start.width]
        if others:
            back = pa.array(np.argsort(order))
            columns = [
                pa.concat_arrays([_column(part, at) for part in parts]).take(back)
                for at in range(start.width)
            ]
        lines = line + np.cumsum(heights) - heights
        return Rows(lines, dict(enumerate(columns)), widths), line + int(heights.sum())


def _first_row(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """With the number of its lines, which are several if a heading was wrapped in its cell."""
    for strict, source in ((True, lines), (False, lines[:1])):
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
        with suppress(csv.Error):
            return next(reader), reader.line_num
    return [], 1


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in _WORD.findall(text)]


def _whole_rows(text: str, delimiter: str) -> int:
    """The length of the text before the first row with a quote that is open or out of place.

    pyarrow would take all that follows such a quote as one cell.
    """
    if '"' not in text:
        return len(text)
    cell = rf'(?: *{_QUOTED} *| *(?:[^{delimiter}\n" ][^{delimiter}\n]*)?)'
    rows = rf"^(?:{cell}(?:[{delimiter}]{cell})*\n)*"
    if matches(pa.array([text]), rows + "$")[0]:
        return len(text)
    rest = pc.replace_substring_regex(pa.array([text]), rows, "", max_replacements=1)
    return len(text) - len(rest[0].as_py())


def _cells(
    text: str, delimiter: str, width: int, others: dict[int, dict[int, str]]
) -> list[pa.Array]:
    """The columns of the rows with `width` cells. The others go into `others`, by their width."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    names, data = list(map(str, range(width))), text.encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _column(part: list[pa.Array], at: int) -> pa.Array:
    return part[at] if at < len(part) else pa.repeat("", len(part[0]))


def _widths(part: list[pa.Array], named: int) -> Ints:
    widths = np.full(len(part[0]), min(len(part), named))
    for at in range(named, len(part)):
        widths[matches(part[at], r"[^\s\pZ]")] = at + 1
    return widths


def _line_breaks(part: list[pa.Array]) -> Ints:
    return np.asarray(sum(pc.count_substring(column, "\n").to_numpy() for column in part))
