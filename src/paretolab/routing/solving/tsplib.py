"""Tasks from TSPLIB's and OPLib's files."""

from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.text import quoted
from paretolab.routing.problems.instances import Floats
from paretolab.routing.solving.fixed_edges import join_edges
from paretolab.routing.solving.keywords import KeywordFile, Section, read_keyword_file
from paretolab.routing.solving.metrics import TSPLIB_METRICS, decimal_degrees, distances
from paretolab.routing.solving.orienteering_task import OrienteeringTask
from paretolab.routing.solving.plane import embed, project
from paretolab.routing.solving.task import MAX_MAGNITUDE, MAX_NODES, RoutingTask, check_range
from paretolab.routing.solving.tour_task import TourTask

_COORDINATES, _DISPLAY = "NODE_COORD_SECTION", "DISPLAY_DATA_SECTION"
_WEIGHTS, _SCORES = "EDGE_WEIGHT_SECTION", "NODE_SCORE_SECTION"
_DEPOT, _FIXED = "DEPOT_SECTION", "FIXED_EDGES_SECTION"
_SECTIONS = {
    "TSP": (_COORDINATES, _DISPLAY, _WEIGHTS, _DEPOT, _FIXED),
    "OP": (_COORDINATES, _DISPLAY, _WEIGHTS, _DEPOT, _SCORES),
}
# A triangle by columns lists what the opposite one does by rows.
_TRIANGLES = {
    "UPPER_ROW": (np.triu, 1),
    "LOWER_ROW": (np.tril, -1),
    "UPPER_DIAG_ROW": (np.triu, 0),
    "LOWER_DIAG_ROW": (np.tril, 0),
    "UPPER_COL": (np.tril, -1),
    "LOWER_COL": (np.triu, 1),
    "UPPER_DIAG_COL": (np.tril, 0),
    "LOWER_DIAG_COL": (np.triu, 0),
}


def read_tsplib(path: Path, budget: float | None = None) -> RoutingTask:
    """`budget` replaces an OP file's COST_LIMIT."""
    file = read_keyword_file(path)
    kind = _kind(file)
    if kind == "TSP" and budget is not None:
        raise InputError(f"{path}: --budget is for orienteering, and this file is a TSP.")
    metric = _choice(file, "EDGE_WEIGHT_TYPE", [*TSPLIB_METRICS, "EXPLICIT"])
    ids = _node_ids(file, metric)
    # The depot comes first.
    index = {node: at for at, node in enumerate(ids)}
    depot = _depot(file, index)
    order = np.array([depot, *range(depot), *range(depot + 1, len(ids))])

    name = next((name for name in (_COORDINATES, _DISPLAY) if name in file.sections), None)
    columns = ("latitude", "longitude") if metric == "GEO" else "xyz"[: 2 + ("3D" in metric)]
    points = None if name is None else _by_node(file, name, index, len(columns))[order]
    if points is None or metric == "EXPLICIT":
        cost = _matrix(file, ids)[np.ix_(order, order)]
    else:
        cost = distances(TSPLIB_METRICS[metric], points)
    if points is None or len(columns) == 3:
        plane = embed(cost)
    else:
        plane = project(decimal_degrees(points)) if metric == "GEO" else points
    coordinates = {} if points is None else dict(zip(columns, points.T, strict=True))
    common = (path, [ids[at] for at in order], metric, cost, plane, coordinates)

    if kind == "TSP":
        paths = _fixed_paths(file, {ids[o]: at for at, o in enumerate(order)})
        return TourTask(*common, paths=paths)
    if budget is None:
        budget, place = file.number("COST_LIMIT")
        check_range(budget, "COST_LIMIT", place, 0, MAX_MAGNITUDE)
    prizes = _by_node(file, _SCORES, index, 1, low=0)[order, 0]
    return OrienteeringTask(*common, prizes=prizes, budget=budget)


def read_route(path: Path) -> list[int]:
    """The node ids in a TSPLIB .tour or an OPLib .sol file."""
    file = read_keyword_file(path)
    section = file.sections.get("NODE_SEQUENCE_SECTION") or file.section("TOUR_SECTION")
    return [int(node) for node in section.values if node != -1]


def _choice(file: KeywordFile, key: str, supported: list[str]) -> str:
    value, place = file.word(key)
    if value not in supported:
        raise InputError(
            f"{place}: {key} {quoted(value)} is not supported. These are: {', '.join(supported)}."
        )
    return value


def _kind(file: KeywordFile) -> str:
    kind = "OP" if _SCORES in file.sections else "TSP"
    if "TYPE" in file.keys:
        kind = _choice(file, "TYPE", list(_SECTIONS))
    for name, section in file.sections.items():
        if name not in _SECTIONS[kind]:
            raise InputError(
                f"{file.at(section.line)}: {quoted(name)} is not supported for TYPE {kind}. These "
                f"are: {', '.join(_SECTIONS[kind])}."
            )
    return kind


def _node_ids(file: KeywordFile, metric: str) -> list[int]:
    """In rising order, which is that of a matrix's rows."""
    if metric == "EXPLICIT":
        listed = (file.sections.get(name) for name in (_COORDINATES, _DISPLAY, _SCORES))
        section = next(filter(None, listed), None)
    else:
        section = file.section(_COORDINATES)
    if section and "DIMENSION" not in file.keys:
        count, place = float(len(section.lines)), file.at(section.line)
    else:
        count, place = file.number("DIMENSION")
    check_range(count, "the number of nodes", place, 1, MAX_NODES)
    if count % 1:
        raise InputError(f"{place}: DIMENSION is {count:g}, but it must be a whole number.")
    if section is None:
        return list(range(1, int(count) + 1))
    if len(section.lines) != count:
        raise InputError(
            f"{place}: DIMENSION is {count:g}, but the {section.name} from line {section.line} "
            f"has {len(section.lines)} rows. Check that the file is whole."
        )
    ids: dict[int, int] = {}
    for line, start in zip(section.lines, [0, *section.ends], strict=False):
        node = section.values[start]
        if node % 1 or not 0 <= node <= MAX_MAGNITUDE:
            raise InputError(f"{file.at(line)}: a row must start with a node's id, not {node:g}.")
        if ids.setdefault(int(node), line) != line:
            raise InputError(f"{file.at(line)}: node {node:.0f} is also on line {ids[int(node)]}.")
    return sorted(ids)


def _node(file: KeywordFile, section: Section, at: int, index: dict[int, int]) -> int:
    node = section.values[at]
    if node not in index:
        raise InputError(f"{file.at(section.line_of(at))}: there is no node {node:.15g}.")
    return index[int(node)]


def _by_node(
    file: KeywordFile, name: str, index: dict[int, int], width: int, low: float = -MAX_MAGNITUDE
) -> Floats:
    """(nodes, width), from rows of an id and `width` numbers."""
    section = file.section(name)
    found = np.full((len(index), width), np.nan)
    for line, start, end in zip(section.lines, [0, *section.ends], section.ends, strict=False):
        if end - start != 1 + width:
            raise InputError(
                f"{file.at(line)}: the row has {end - start} values, but a row of {name} has "
                f"{1 + width} here, of which the first is the node's id."
            )
        node = _node(file, section, start, index)
        if not np.isnan(found[node, 0]):
            raise InputError(f"{file.at(line)}: node {section.values[start]:.0f} is listed twice.")
        found[node] = section.values[start + 1 : end]
        for value in found[node]:
            check_range(value, f"a value in {name}", file.at(line), low, MAX_MAGNITUDE)
    for node, at in index.items():
        if np.isnan(found[at, 0]):
            raise InputError(f"{file.at(section.line)}: {name} has no row for node {node}.")
    return found


def _listed_nodes(file: KeywordFile, name: str, index: dict[int, int]) -> list[int]:
    """The nodes of a section that may be absent, and that may end in -1."""
    section = file.sections.get(name) or Section(name, 0)
    count = len(section.values) - (section.values[-1:].tolist() == [-1])
    return [_node(file, section, at, index) for at in range(count)]


def _depot(file: KeywordFile, index: dict[int, int]) -> int:
    depots = _listed_nodes(file, _DEPOT, index)
    if len(depots) > 1:
        place = file.at(file.sections[_DEPOT].line)
        raise InputError(f"{place}: there are {len(depots)} depots, but a route has one.")
    return depots[0] if depots else 0


def _fixed_paths(file: KeywordFile, index: dict[int, int]) -> list[list[int]]:
    ends = _listed_nodes(file, _FIXED, index)
    if not ends:
        return []
    place = file.at(file.sections[_FIXED].line)
    if len(ends) % 2:
        raise InputError(f"{place}: {_FIXED} must list pairs of nodes, and one is left over.")
    return join_edges(list(zip(ends[::2], ends[1::2], strict=True)), list(index), place)


def _matrix(file: KeywordFile, ids: list[int]) -> Floats:
    layout = _choice(file, "EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    section, nodes = file.section(_WEIGHTS), len(ids)
    given = np.ones((nodes, nodes), bool)
    if layout in _TRIANGLES:
        triangle, offset = _TRIANGLES[layout]
        given = triangle(given, offset)
    if len(section.values) != given.sum():
        raise InputError(
            f"{file.at(section.line)}: {_WEIGHTS} has {len(section.values):,} numbers, but "
            f"{layout} for {nodes:,} nodes has {given.sum():,}."
        )
    cost = np.zeros(given.shape)
    cost[given] = section.values
    # Some files forbid staying put with a huge or negative diagonal.
    np.fill_diagonal(cost, 0)
    cost = np.where(given, cost, cost.T)
    wrong = given & ((cost < 0) | (cost > MAX_MAGNITUDE) | (cost != cost.T))
    if wrong.any():
        a, b = divmod(int(wrong.argmax()), nodes)
        place = file.at(section.line_of(int(wrong[given].argmax())))
        name = f"the distance from node {ids[a]} to {ids[b]}"
        check_range(cost[a, b], name, place, 0, MAX_MAGNITUDE)
        raise InputError(
            f"{place}: {name} is {cost[a, b]:.15g}, but back it is {cost[b, a]:.15g}. Only "
            "symmetric distances are supported."
        )
    return cost
