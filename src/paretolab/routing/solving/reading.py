"""A task from any file: TSPLIB and OPLib by their keywords, and otherwise a table."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.tables.reader import MAX_BYTES, is_text
from paretolab.io.tables.roles import ColumnMapping, Columns
from paretolab.io.text import check_file_size, read_lines
from paretolab.routing.solving.metrics import distances, euclidean, great_circle_km
from paretolab.routing.solving.orienteering_task import OrienteeringTask
from paretolab.routing.solving.plane import project
from paretolab.routing.solving.sites import FORMS, read_sites
from paretolab.routing.solving.task import MAX_MAGNITUDE, RoutingTask, check_range
from paretolab.routing.solving.tour_task import TourTask
from paretolab.routing.solving.tsplib import read_tsplib

_KEYWORD = re.compile(
    r"\s*(DIMENSION\s*[:=\s]\s*\d+\s*$|EDGE_WEIGHT_TYPE\b|(NODE_COORD|TOUR)_SECTION\b)", re.I
)


def read_task(
    path: Path, budget: float | None = None, columns: Columns | None = None
) -> RoutingTask:
    if budget is not None:
        check_range(budget, "--budget", str(path), 0, MAX_MAGNITUDE)
    mapping = ColumnMapping.of(columns, FORMS)
    check_file_size(path, MAX_BYTES)
    start = islice(read_lines(path), 1000) if is_text(path) else ()
    if not any(_KEYWORD.match(line[:1000]) for line in start):
        return _from_table(path, budget, mapping)
    task = read_tsplib(path, budget)
    unused = f"{path.name} is not a table, so the mapping of columns is not used."
    return replace(task, notes=[*task.notes, unused]) if mapping.headings else task


def _from_table(path: Path, budget: float | None, mapping: ColumnMapping) -> RoutingTask:
    sites = read_sites(path, mapping, needs_prizes=budget is not None)
    if sites.prizes is not None and budget is None:
        raise InputError(
            f"{path}: the table has prizes, so give the longest route allowed with --budget. To "
            "visit every node instead, remove or rename that column."
        )
    points = np.column_stack(list(sites.coordinates.values()))
    if "x" in sites.coordinates:
        metric, cost, plane = "Euclidean", distances(euclidean, points), points
    else:
        metric, cost, plane = "great-circle km", distances(great_circle_km, points), project(points)
    common = (path, sites.ids, metric, cost, plane, sites.coordinates, sites.notes)
    if sites.prizes is None or budget is None:
        return TourTask(*common)
    return OrienteeringTask(*common, prizes=sites.prizes, budget=budget)
