"""Tasks from the files of TSPLIB, OPLib and CVRPLIB.

The types are TSP, ATSP, OP, CVRP and VRPTW, with one depot. Any other type or section, and any
other keyword that looks like a rule, is refused by name. CVRPLIB's files are read here too, because
vrplib ignores the ids of rows and would misplace those out of order.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.tables.sheets import Ints
from paretolab.io.text import quoted
from paretolab.routing.problems.instances import Floats
from paretolab.routing.solving.formats.keywords import (
    BUDGETS,
    KeywordFile,
    Section,
    read_keyword_file,
)
from paretolab.routing.solving.formats.options import Options, check_whole
from paretolab.routing.solving.plan import Places, Units
from paretolab.routing.solving.tasks.fixed_edges import join_edges
from paretolab.routing.solving.tasks.fleet_task import FleetTask
from paretolab.routing.solving.tasks.metrics import (
    TSPLIB_METRICS,
    cut,
    decimal_degrees,
    distances,
    euclidean,
)
from paretolab.routing.solving.tasks.plane import embed, project
from paretolab.routing.solving.tasks.task import MAX_MAGNITUDE, MAX_NODES, check_range

_COORDINATES, _DISPLAY = "NODE_COORD_SECTION", "DISPLAY_DATA_SECTION"
_WEIGHTS, _SCORES = "EDGE_WEIGHT_SECTION", "NODE_SCORE_SECTION"
_DEPOT, _FIXED = "DEPOT_SECTION", "FIXED_EDGES_SECTION"
_DEMANDS = "DEMAND_SECTION"
_RULES = {
    _SCORES: ("prize",),
    _DEMANDS: ("demand",),
    "SERVICE_TIME_SECTION": ("service",),
    "TIME_WINDOW_SECTION": ("opens", "closes"),
}
_COMMON = (_COORDINATES, _DISPLAY, _WEIGHTS, _DEPOT, *(name for name in _RULES if name != _SCORES))
_FLEETS = ("CVRP", "ACVRP", "DCVRP", "VRPTW", "CVRPTW")
"""Without VEHICLES, these have as many as they need."""
_SECTIONS = {
    "TSP": (*_COMMON, _FIXED),
    **dict.fromkeys(("ATSP", "TSPTW"), _COMMON),
    **dict.fromkeys(("OP", "TOP", "OPTW", "TOPTW"), (*_COMMON, _SCORES)),
    **dict.fromkeys(_FLEETS, _COMMON),
}
_REMARK = re.compile(
    r"NAME|COMMENTS?|DISPLAY_DATA_TYPE|NODE_COORD_TYPE|EDGE_DATA_FORMAT|TSPSOL|\w*(BEST|OPTIM)\w*"
)
_RULE = re.compile(
    r"VEHICLE|TRUCK|SALESM|FLEET|AGENT|TOURS|ROUTES|DAYS|LIMIT|BUDGET|CAPACIT|DEMAND|DURATION"
    r"|SERVICE|WINDOW|DEADLINE|DISTANCE|LENGTH|SPEED|SCALE|DEPOT|COST|PENALT|REQUIRED|RETURN"
    r"|(^|_)(MAX|MIN|START|END|TIME|OPEN|CLOSES?)(_|$)"
)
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


def read_tsplib(path: Path, options: Options) -> FleetTask:
    """`options` replace what the file says."""
    file = read_keyword_file(path)
    kind, notes = _kind(file), _other_keys(file)
    metric = _choice(file, "EDGE_WEIGHT_TYPE", [*TSPLIB_METRICS, "EXPLICIT"])
    ids = _node_ids(file, metric)
    index = {node: at for at, node in enumerate(ids)}
    order, end = options.order(path, ids, _depot(file, index))
    rules = _rules(file, kind, index, order, end)
    budget = _budget(file, kind, options, rules)

    name = next((name for name in (_COORDINATES, _DISPLAY) if name in file.sections), None)
    columns = ("latitude", "longitude") if metric == "GEO" else "xyz"[: 2 + ("3D" in metric)]
    points = None if name is None else _by_node(file, name, index, len(columns))[order]
    if points is None or metric == "EXPLICIT":
        cost = _matrix(file, ids)[np.ix_(order, order)]
    elif options.decimals is not None and metric.startswith(("EUC", "CEIL")):
        metric, cost = "Euclidean", distances(euclidean, points)
    else:
        cost = distances(TSPLIB_METRICS[metric], points)
    degrees = decimal_degrees(points) if points is not None and metric == "GEO" else None
    if points is None or len(columns) == 3:
        plane = embed(cost)
    else:
        plane = points if degrees is None else project(degrees)
    places = Places(
        path=path,
        ids=[ids[at] for at in order],
        plane=plane,
        coordinates={} if points is None else dict(zip(columns, points.T, strict=True)),
        degrees=degrees,
        rules=rules,
        rows=order.tolist(),
    )
    task = FleetTask(
        places=places,
        units=Units(metric=metric),
        cost=cut(cost, options.decimals),
        end=end,
        vehicles=_vehicles(file, kind),
        budget=budget,
        paths=_fixed_paths(file, {ids[o]: at for at, o in enumerate(order)}),
        notes=notes,
    )
    if "demand" in rules and options.capacity is None:
        task = replace(task, capacity=_limit(file, "CAPACITY"))
    return task


def _choice(file: KeywordFile, key: str, supported: list[str]) -> str:
    value, place = file.word(key)
    if value not in supported:
        raise InputError(
            f"{place}: {key} {quoted(value)} is not supported. These are: {', '.join(supported)}."
        )
    return value


def _kind(file: KeywordFile) -> str:
    kind = "OP" if _SCORES in file.sections else "CVRP" if _DEMANDS in file.sections else "TSP"
    if "TYPE" in file.keys:
        kind = _choice(file, "TYPE", list(_SECTIONS))
    for name, section in file.sections.items():
        if name not in _SECTIONS[kind]:
            raise InputError(
                f"{file.at(section.line)}: {quoted(name)} is not supported for TYPE {kind}. These "
                f"are: {', '.join(_SECTIONS[kind])}."
            )
    return kind


def _other_keys(file: KeywordFile) -> list[str]:
    """Notes on the keys that are not read. One that may be a rule is refused."""
    unknown = {key: line for key, line in file.others.items() if not _REMARK.fullmatch(key)}
    for key, line in unknown.items():
        if _RULE.search(key):
            raise InputError(
                f"{file.at(line)}: {quoted(key)} looks like a rule, and is not supported. Remove "
                f"the line, or use one of {', '.join(BUDGETS[:2])}, VEHICLES, CAPACITY and "
                "SERVICE_TIME."
            )
    names = ", ".join(map(quoted, list(unknown)[:10]))
    return [f"{file.path.name} has keywords that are not used: {names}."] * bool(unknown)


def _limit(file: KeywordFile, key: str) -> float:
    value, place = file.number(key)
    check_range(value, key, place, 0, MAX_MAGNITUDE)
    return value


def _vehicles(file: KeywordFile, kind: str) -> int | None:
    if "VEHICLES" not in file.keys:
        return None if kind in _FLEETS else 1
    count, place = file.number("VEHICLES")
    check_whole(count, "VEHICLES", place, 1, MAX_NODES)
    return int(count)


def _budget(
    file: KeywordFile, kind: str, options: Options, rules: dict[str, Floats]
) -> float | None:
    if options.budget is not None:
        plain = not (rules or options.has_rules or "VEHICLES" in file.keys)
        if kind in ("TSP", "ATSP") and plain:
            raise InputError(f"{file.path}: --budget is for orienteering, and this file is a TSP.")
        return options.budget
    keys = [key for key in BUDGETS if key in file.keys]
    if not keys and "prize" in rules and "closes" not in rules:
        keys = ["COST_LIMIT"]
    return min((_limit(file, key) for key in keys), default=None)


def _rules(
    file: KeywordFile, kind: str, index: dict[int, int], order: Ints, end: int
) -> dict[str, Floats]:
    needed = [_SCORES] * (_SCORES in _SECTIONS[kind]) + [_DEMANDS] * kind.endswith("CVRP")
    rules: dict[str, Floats] = {}
    for name, own in _RULES.items():
        if name in file.sections or name in needed:
            values = _by_node(file, name, index, len(own), low=0)[order]
            rules.update(zip(own, np.ascontiguousarray(values.T), strict=True))
    if "SERVICE_TIME" in file.keys:
        if "service" in rules:
            place = file.word("SERVICE_TIME")[1]
            raise InputError(f"{place}: there is a SERVICE_TIME_SECTION too. Keep one.")
        rules["service"] = np.full(len(order), _limit(file, "SERVICE_TIME"))
        rules["service"][[0, end]] = 0
    return rules


def _node_ids(file: KeywordFile, metric: str) -> list[int]:
    """In rising order, which is that of a matrix's rows."""
    if metric == "EXPLICIT":
        listed = (file.sections.get(name) for name in (_COORDINATES, _DISPLAY, *_RULES))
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
    wrong = given & ((cost < 0) | (cost > MAX_MAGNITUDE))
    if wrong.any():
        a, b = divmod(int(wrong.argmax()), nodes)
        place = file.at(section.line_of(int(wrong[given].argmax())))
        name = f"the distance from node {ids[a]} to {ids[b]}"
        check_range(cost[a, b], name, place, 0, MAX_MAGNITUDE)
    return cost
