"""Tables as CSV, including those that spreadsheets save."""

from array import array
from itertools import islice
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.lines import Numbers, csv_rows, read_lines
from paretolab.io.result_tables import unescaped, write_columns
from paretolab.offline.logs.columns import (
    FLAGS,
    LABELS,
    Labels,
    Layout,
    as_columns,
    assemble,
    plain_name,
)
from paretolab.offline.logs.log import Log, check_size
from paretolab.ope.episodes import Episodes


def header_delimiter(line: str) -> str | None:
    """The delimiter of `line`, if it is a table's header."""
    for delimiter in ",;\t|":
        names = {plain_name(cell.strip(" \"'")) for cell in line.strip().split(delimiter)}
        if len(names & {"episode", "obs_0", "action", "reward"}) >= 2:
            return delimiter
    return None


def read_csv(path: Path, first_line: int = 1) -> Log:
    delimiter = header_delimiter(next(islice(read_lines(path), first_line - 1, None))) or ","
    rows = csv_rows(path, first_line, delimiter)
    _, headings = next(rows)
    layout = Layout.of(headings, f"{path}, line {first_line}")
    needed = max(max(positions) for positions in layout.positions.values()) + 1
    named = max(position for position, heading in enumerate(headings) if heading.strip()) + 1
    numbers = Numbers(path)
    if delimiter == ";":
        numbers.expect_decimal_commas()

    names = {f: [plain_name(headings[p]) for p in at] for f, at in layout.positions.items()}
    values = {field: array("d") for field in names if field not in LABELS}
    codes = {field: array("q") for field in names if field in LABELS}
    seen: dict[str, dict[str, int]] = {field: {} for field in codes}
    lines = array("q")
    for line, row in rows:
        if row == headings:
            continue
        if len(row) < needed or "".join(row[named:]).strip():
            raise InputError(
                f"{path}, line {line}: the row has {len(row)} values, but the header has {named}."
            )
        lines.append(line)
        check_size(f"{path}, line {line}", 0, len(lines) * needed)
        for field, positions in layout.positions.items():
            cells = [row[position] for position in positions]
            if field in LABELS:
                if not (label := unescaped(cells[0].strip())):
                    raise InputError(f"{path}, line {line}: {field} is empty. Fill it in.")
                codes[field].append(seen[field].setdefault(label, len(seen[field])))
            elif field in FLAGS:
                for cell, name in zip(cells, names[field], strict=True):
                    values[field].append(numbers.flag(cell, line, name))
            elif field == "next_obs" and not "".join(cells).strip():
                values[field].fromlist([np.nan] * len(cells))
            else:
                values[field].fromlist(numbers.read(cells, line, names[field]))
    numbers.finish()

    matrices = {f: np.frombuffer(values.pop(f)).reshape(-1, len(names[f])) for f in list(values)}
    labels = {
        field: Labels(np.frombuffer(codes[field], np.int64), np.array(list(seen[field]), object))
        for field in codes
    }
    return assemble(path, "CSV table", layout, matrices, labels, np.frombuffer(lines, np.int64))


def write_csv(path: Path, episodes: Episodes) -> None:
    write_columns(path, as_columns(episodes))
