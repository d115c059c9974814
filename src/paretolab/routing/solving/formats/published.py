"""Benchmarks that are rows of numbers: team orienteering, and two forms with time windows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.numbers import Numbers
from paretolab.io.text import read_lines
from paretolab.routing.problems.instances import Floats
from paretolab.routing.solving.formats.keywords import SEPARATOR
from paretolab.routing.solving.formats.options import Options, check_whole
from paretolab.routing.solving.plan import Places, Units
from paretolab.routing.solving.tasks.fleet_task import FleetTask
from paretolab.routing.solving.tasks.metrics import cut, distances, euclidean
from paretolab.routing.solving.tasks.task import MAX_MAGNITUDE, MAX_NODES, check_range

_CHAO_KEY = re.compile(r"(n|m|tmax)\b[\s:=;,]*(\S.*)", re.IGNORECASE)


@dataclass(frozen=True)
class _Line:
    number: int
    text: str

    @property
    def cells(self) -> list[str]:
        return list(filter(None, SEPARATOR.split(self.text)))

    @property
    def is_numbers(self) -> bool:
        return not re.search(r"[^-+\d\s.,;]", self.text)


@dataclass(frozen=True, kw_only=True)
class _Contents:
    ids: list[int]
    columns: dict[str, Floats]
    """x, y and the rules."""
    end: int | None = None
    vehicles: int = 1
    budget: float | None = None
    capacity: float | None = None


class _File:
    def __init__(self, path: Path, lines: Sequence[_Line]) -> None:
        self.path, self.lines, self.numbers = path, lines, Numbers(path)

    def at(self, line: _Line) -> str:
        return f"{self.path}, line {line.number}"

    def value(self, line: _Line, cell: str, name: str, *, whole: bool = False) -> float:
        (value,) = self.numbers.read([cell], line.number, name)
        if whole:
            check_whole(value, name, self.at(line), 1, MAX_NODES)
        check_range(value, name, self.at(line), 0, MAX_MAGNITUDE)
        return value

    def columns(
        self, lines: Sequence[_Line], names: Sequence[str], cells: Callable[[_Line], list[str]]
    ) -> dict[str, Floats]:
        rows = []
        for line in lines:
            if len(own := cells(line)) != len(names):
                raise InputError(
                    f"{self.at(line)}: the row has {len(line.cells)} values, which do not make "
                    f"up {', '.join(names)}."
                )
            rows.append(self.numbers.read(own, line.number, "a value"))
            for name, value in zip(names, rows[-1], strict=True):
                low = -MAX_MAGNITUDE * (name in "xy")
                check_range(value, name, self.at(line), low, MAX_MAGNITUDE)
        return dict(zip(names, np.array(rows).reshape(-1, len(names)).T, strict=True))

    def ids(self, lines: Sequence[_Line], values: Floats) -> list[int]:
        seen: dict[int, int] = {}
        for line, value in zip(lines, values, strict=True):
            check_whole(value, "the id", self.at(line), 0, int(MAX_MAGNITUDE))
            if seen.setdefault(int(value), line.number) != line.number:
                raise InputError(
                    f"{self.at(line)}: node {value:.0f} is also on line {seen[int(value)]}."
                )
        return list(seen)

    def check_count(self, line: _Line, stated: float, found: int) -> None:
        if stated != found:
            raise InputError(
                f"{self.at(line)}: the file states {stated:g} nodes, but has {found}. Check that "
                "it is whole."
            )


def read_published(path: Path, options: Options) -> FleetTask | None:
    """None if the file is in none of these forms."""
    head = list(islice(_lines(path), 20))
    if not (parse := _form(head)):
        return None
    lines = list(islice(_lines(path), MAX_NODES + 20))
    file = _File(path, lines)
    contents = parse(file)
    file.numbers.finish()
    check_range(len(contents.ids), "the number of nodes", str(path), 1, MAX_NODES)
    order, end = options.order(path, contents.ids, end=contents.end)
    rules = {name: column[order] for name, column in contents.columns.items()}
    coordinates = {axis: rules.pop(axis) for axis in "xy"}
    points = np.column_stack(list(coordinates.values()))
    ids = [contents.ids[row] for row in order]
    note = (
        "Distances are not rounded. Published scores for such files cut them, as --decimals does."
    )
    return FleetTask(
        places=Places(
            path=path,
            ids=ids,
            plane=points,
            coordinates=coordinates,
            rules=rules,
            rows=order.tolist(),
        ),
        units=Units(metric="Euclidean"),
        cost=cut(distances(euclidean, points), options.decimals),
        end=end,
        vehicles=contents.vehicles,
        budget=contents.budget,
        capacity=contents.capacity,
        notes=[note] * (parse is _time_windows and options.decimals is None),
    )


def _lines(path: Path) -> Iterator[_Line]:
    lines = (
        _Line(number, text.partition("#")[0].strip())
        for number, text in enumerate(read_lines(path), 1)
    )
    return (line for line in lines if line.text.strip(";,"))


def _form(head: Sequence[_Line]) -> Callable[[_File], _Contents] | None:
    if len(head) < 3 or any(len(line.text) > 1000 for line in head):
        return None
    keys = [found[1].lower() for line in head if (found := _CHAO_KEY.match(line.text))]
    if sorted(keys) == ["m", "n", "tmax"]:
        return _chao
    words = [line.text.upper() for line in head]
    if "VEHICLE" in words and "CUSTOMER" in words:
        return _solomon
    widths = [len(line.cells) for line in head[:3] if line.is_numbers]
    return _time_windows if widths[:2] == [4, 2] and sum(widths[2:]) >= 7 else None


def _chao(file: _File) -> _Contents:
    """Chao, Golden and Wasil (1996): n, m and tmax, then x, y and score from start to end."""
    keys = {
        found[1].lower(): (at, line, found[2].strip(";, "))
        for at, line in enumerate(file.lines[:20])
        if (found := _CHAO_KEY.match(line.text))
    }
    n, m, tmax = (
        file.value(*keys[key][1:], key, whole=key != "tmax") for key in ("n", "m", "tmax")
    )
    rows = file.lines[max(at for at, _, _ in keys.values()) + 1 :]
    file.check_count(keys["n"][1], n, len(rows))
    columns = file.columns(rows, ("x", "y", "prize"), lambda line: line.cells)
    ids = list(range(1, len(rows) + 1))
    return _Contents(ids=ids, columns=columns, end=len(rows) - 1, vehicles=int(m), budget=tmax)


def _time_windows(file: _File) -> _Contents:
    """Righini and Salani (2009). The head, made for another problem, gives only the count."""
    first, _, *rows = file.lines
    file.check_count(first, file.value(first, first.cells[2], "the count") + 1, len(rows))

    def cells(line: _Line) -> list[str]:
        # Between them stand a frequency, a count, and so many days.
        own = line.cells
        whole = len(own) >= 9 and own[6] == str(len(own) - 9)
        return [*own[:5], *own[-2:]] if whole or len(own) == 7 else []

    names = ("id", "x", "y", "service", "prize", "opens", "closes")
    columns = file.columns(rows, names, cells)
    ids = file.ids(rows, columns.pop("id"))
    return _Contents(ids=ids, columns=columns)


def _solomon(file: _File) -> _Contents:
    """Solomon (1987), as CVRPLIB keeps the files with time windows."""
    words = [line.text.upper() for line in file.lines]
    fleet, customers = words.index("VEHICLE"), words.index("CUSTOMER")
    stated = [line for line in file.lines[fleet:customers] if line.is_numbers]
    if len(stated) != 1 or len(stated[0].cells) != 2:
        raise InputError(f"{file.at(file.lines[fleet])}: the number and capacity must follow.")
    (line,), rows = stated, file.lines[customers + 1 :]
    rows = rows[1:] if rows and not rows[0].is_numbers else rows
    names = ("id", "x", "y", "demand", "opens", "closes", "service")
    columns = file.columns(rows, names, lambda line: line.cells)
    return _Contents(
        ids=file.ids(rows, columns.pop("id")),
        columns=columns,
        vehicles=int(file.value(line, line.cells[0], "the number of vehicles", whole=True)),
        capacity=file.value(line, line.cells[1], "the capacity"),
    )
