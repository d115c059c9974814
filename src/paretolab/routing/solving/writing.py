"""An answer as text, as JSON, and as the files that --out names."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from paretolab.errors import InputError
from paretolab.io.files import write_json, write_text
from paretolab.io.result_tables import write_table
from paretolab.routing.solving.solver import Answer
from paretolab.routing.solving.task import RoutingTask

FORMAT_VERSION = 1


def as_json(task: RoutingTask, answer: Answer) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "problem": task.kind,
        "nodes": task.nodes,
        "metric": task.metric,
        **_tidied(task.limits()),
        **_tidied(task.measures(answer.route)),
        "model": None if answer.proposed is None else _tidied(task.measures(answer.proposed)),
        "local_search": answer.improved,
        "notes": answer.notes,
        "tour": [task.ids[node] for node in answer.route],
    }


def as_text(task: RoutingTask, answer: Answer) -> str:
    lines = [f"{task.path.name}: {task.kind.upper()}, {task.nodes:,} nodes, {task.metric}"]
    if answer.proposed is not None:
        lines.append(f"model alone:   {task.summary(answer.proposed)}")
    if answer.improved:
        lines.append(f"local search:  {task.summary(answer.route)}")
    names = [task.ids[node] for node in answer.route]
    if isinstance(names[0], int):
        return "\n".join([*lines, textwrap.fill(" ".join(["tour:", *map(str, names)]), 100)])
    return "\n".join([*lines, "tour:", *(f"  {_printable(str(name))}" for name in names)])


def check_out(out: Path, source: Path) -> None:
    """Called before the work, so that a slip costs no time."""
    if out.suffix.lower() not in _WRITERS:
        raise InputError(f"{out}: the name must end in one of {', '.join(_WRITERS)}.")
    try:
        if out.is_dir():
            raise InputError(f"{out}: this is a folder. Give the name of a file.")
        if out.exists() and out.samefile(source):
            raise InputError(f"{out}: this is the file to solve. Give another name to write to.")
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from None


def write_answer(out: Path, task: RoutingTask, answer: Answer) -> None:
    try:
        _WRITERS[out.suffix.lower()](out, task, answer)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror or error}.") from None


def _tidy(value: float) -> int | float:
    """Whole numbers without a point, and sums without their rounding errors."""
    rounded = value if value % 1 == 0 else float(f"{value:.13g}")
    return int(rounded) if rounded % 1 == 0 else rounded


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _tidied(figures: dict[str, float]) -> dict[str, int | float]:
    return {name: _tidy(value) for name, value in figures.items()}


def _write_keywords(out: Path, task: RoutingTask, answer: Answer) -> None:
    """TSPLIB's .tour or OPLib's .sol. Neither has room for names, so those become row numbers."""
    route = answer.route
    ids = [task.ids[node] if isinstance(task.ids[node], int) else node + 1 for node in route]
    lines: list[Any] = [f"NAME : {_printable(task.path.stem)}"]
    if out.suffix.lower() == ".sol" and (figures := _tidied(task.sol_keywords(route))):
        lines += [f"TYPE : {task.kind.upper()}", *(f"{k} : {v}" for k, v in figures.items())]
        lines += ["NODE_SEQUENCE_SECTION", *ids, -1, "DEPOT_SECTION", ids[0]]
    else:
        lines += [f"COMMENT : {task.summary(route)}", "TYPE : TOUR"]
        lines += [f"DIMENSION : {len(route)}", "TOUR_SECTION", *ids]
    write_text(out, "".join(f"{line}\n" for line in [*lines, -1, "EOF"]))


def _write_csv(out: Path, task: RoutingTask, answer: Answer) -> None:
    route = answer.route
    columns: dict[str, list[Any]] = {
        "stop": list(range(1, len(route) + 1)),
        "id": [task.ids[node] for node in route],
        **{name: column[route].tolist() for name, column in task.columns().items()},
        "distance_to_next": list(map(_tidy, task.cost[route, np.roll(route, -1)].tolist())),
    }
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    write_table(out, list(columns), rows)


def _draw(out: Path, task: RoutingTask, answer: Answer) -> None:
    from paretolab.routing.problems.drawing import draw_routes

    title = f"{_printable(task.path.name)}\n{task.summary(answer.route)}"
    if not task.coordinates or "z" in task.coordinates:
        title += "; positions are estimated from the distances"
    draw_routes(out, task.instances(task.plane), answer.route[None], [title])


_WRITERS: dict[str, Callable[[Path, RoutingTask, Answer], None]] = {
    ".tour": _write_keywords,
    ".sol": _write_keywords,
    ".csv": _write_csv,
    ".json": lambda out, task, answer: write_json(out, as_json(task, answer)),
    ".png": _draw,
    ".svg": _draw,
}
