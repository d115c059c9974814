"""A user's roadmap and target tracks, read from tables into the unit square."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.lines import quoted
from paretolab.io.user_table import Column, UserTable, read_user_table
from paretolab.monitoring.constants import MAX_BUDGET, MAX_DEGREE, MAX_NODES, MAX_TARGETS
from paretolab.monitoring.settings import MonitoringProblem
from paretolab.monitoring.world.roadmap import Roadmap, components
from paretolab.monitoring.world.scenarios import Site, Track

MAX_TRACK_ROWS = 200_000
_SHORTEST_EDGE = 1e-3
"""In sides of the square. It bounds the number of decisions in an episode."""

_X, _Y = Column("x", ("easting", "east")), Column("y", ("northing", "north"))
_NODE = Column("node", ("id", "node_id", "name", "label"), required=False, text=True)
_FROM = Column("from", ("source", "start", "from_node"), text=True)
_TO = Column("to", ("target", "end", "to_node"), text=True)
_TARGET = Column("target", ("target_id", "track", "track_id", "id", "name"), text=True)
_TIME = Column("time", ("t",))


def read_site(problem: MonitoringProblem, files: Mapping[str, Path]) -> Site:
    """`files` holds whichever of the problem's files the job reads."""
    tracks = read_tracks(files["tracks"], problem) if "tracks" in files else ()
    if "roadmap" not in files:
        return Site(tracks=tracks)
    points, numbers = _read_nodes(files["roadmap"], problem)
    if "edges" in files:
        roadmap = Roadmap(points, _read_edges(files["edges"], numbers, problem.one_way))
    else:
        roadmap = Roadmap.nearest(points)
    if problem.start is None:
        return Site(roadmap, None, tracks)
    return Site(roadmap, _number(problem.start, numbers, f"{files['roadmap']}, 'start'"), tracks)


def read_tracks(path: Path, problem: MonitoringProblem) -> tuple[Track, ...]:
    """In the order of their names. The episode starts at the table's earliest time."""
    table = read_user_table(path, [_TARGET, _TIME, _X, _Y], max_rows=MAX_TRACK_ROWS)
    points, times = _points(table, problem), np.array(table.numbers["time"])
    with np.errstate(over="ignore", invalid="ignore"):
        times = (times - times.min()) * (problem.agent_speed / problem.side)
    if not np.isfinite(times).all() or not (problem.budget or 0.5 <= times.max() <= MAX_BUDGET):
        raise InputError(
            f"{path}: while these tracks last, the agent crosses the square {times.max():.3g} "
            f"times, and an episode must be 0.5 to {MAX_BUDGET} crossings long. Check "
            "'agent_speed' and 'side', or give a 'budget'."
        )
    rows: dict[str, dict[float, int]] = defaultdict(dict)
    for row, name in enumerate(table.texts["target"]):
        earlier = rows[_key(name)].setdefault(times[row], row)
        if points[earlier] != points[row]:
            raise InputError(
                f"{table.where(row)}: line {table.lines[earlier]} has the target {quoted(name)} "
                "elsewhere at the same time. Correct one of them."
            )
        if len(rows) > MAX_TARGETS:
            raise InputError(f"{table.where(row)}: there may be at most {MAX_TARGETS} targets.")
    ordered = ([row for _, row in sorted(rows[name].items())] for name in sorted(rows))
    return tuple(Track(times[own], points[own]) for own in ordered)


def _read_nodes(path: Path, problem: MonitoringProblem) -> tuple[np.ndarray, dict[str, int]]:
    """The points, and each one's number by its name. Nodes without names count from 1."""
    table = read_user_table(path, [_NODE, _X, _Y], max_rows=MAX_NODES, headless=("x", "y"))
    if len(table) < 2:
        raise InputError(f"{path}: a roadmap needs at least 2 nodes.")
    if "node" not in table.texts and table.ignored and (problem.edges or problem.start):
        raise InputError(f"{path}: there is no column 'node'. Give that heading to the names.")
    points = _points(table, problem)
    numbers: dict[str, int] = {}
    for row, name in enumerate(table.texts.get("node") or map(str, range(1, len(table) + 1))):
        if (earlier := numbers.setdefault(_key(name), row)) != row:
            raise InputError(
                f"{table.where(row)}: line {table.lines[earlier]} already has the node "
                f"{quoted(name)}. Rename or remove one."
            )
        if len(close := np.flatnonzero(np.abs(points[:row] - points[row]) < _SHORTEST_EDGE)):
            raise InputError(
                f"{table.where(row)}: this node is within {_SHORTEST_EDGE * problem.side:g} of "
                f"the one on line {table.lines[close[0]]}. Remove one, or check 'side'."
            )
    return points, numbers


def _read_edges(path: Path, numbers: Mapping[str, int], one_way: bool) -> np.ndarray:
    table = read_user_table(path, [_FROM, _TO], max_rows=2 * MAX_NODES * MAX_DEGREE)
    edges = np.zeros((len(numbers), len(numbers)), bool)
    for row, names in enumerate(zip(table.texts["from"], table.texts["to"], strict=True)):
        source, end = (_number(name, numbers, table.where(row)) for name in names)
        if source == end:
            raise InputError(f"{table.where(row)}: this edge leads to its own start. Remove it.")
        edges[source, end] = True
    if not one_way:
        edges |= edges.T
    name = [quoted(key) for key in numbers]
    if (degrees := edges.sum(1)).max() > MAX_DEGREE:
        raise InputError(
            f"{path}: {degrees.max()} edges leave the node {name[degrees.argmax()]}, and the most "
            f"is {MAX_DEGREE}."
        )
    labels = components(edges)
    if not (main := labels == np.bincount(labels).argmax()).all():
        raise InputError(
            f"{path}: the agent cannot travel from the node {name[main.argmax()]} to "
            f"{name[main.argmin()]} and back. Add an edge, or remove the node."
        )
    return edges


def _points(table: UserTable, problem: MonitoringProblem) -> np.ndarray:
    given = np.stack([table.numbers["x"], table.numbers["y"]], 1)
    with np.errstate(over="ignore"):
        scaled = (given - problem.origin) / problem.side
    if (outside := (np.abs(scaled - 0.5) > 0.5 + 1e-9).any(1)).any():
        row, (left, bottom) = int(outside.argmax()), problem.origin
        low, high = given.min(0), given.max(0)
        raise InputError(
            f"{table.where(row)}: ({given[row, 0]:.10g}, {given[row, 1]:.10g}) is outside the "
            f"watched square, which has 'origin: [{left:.10g}, {bottom:.10g}]' and "
            f"'side: {problem.side:.10g}'. Set them to cover this table's x of {low[0]:.10g} to "
            f"{high[0]:.10g} and y of {low[1]:.10g} to {high[1]:.10g}."
        )
    return np.asarray(scaled.clip(0, 1) @ [1, 1j])


def _number(name: str, numbers: Mapping[str, int], place: str) -> int:
    if _key(name) not in numbers:
        raise InputError(f"{place}: the roadmap has no node {quoted(name)}.")
    return numbers[_key(name)]


def _key(name: str) -> str:
    """Names match whatever their case and Unicode form, and a spreadsheet's 7.0 is 7."""
    name = unicodedata.normalize("NFKC", name).strip()
    whole = name.removesuffix(".0").removesuffix(",0")
    return whole if whole.isdecimal() else name.casefold()
