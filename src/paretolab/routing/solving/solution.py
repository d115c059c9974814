"""What `paretolab solve` does, as a function."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.io.sources import locate
from paretolab.io.tables.roles import Columns
from paretolab.routing.solving import reporting
from paretolab.routing.solving.exports.files import check_fits, check_out, write_plan
from paretolab.routing.solving.formats.options import check_whole
from paretolab.routing.solving.plan import Id, Plan
from paretolab.routing.solving.planning import Means, make_plan
from paretolab.routing.solving.reading import read_task
from paretolab.routing.solving.solver import Answer
from paretolab.routing.solving.tasks.fleet_task import FleetTask
from paretolab.routing.solving.tasks.task import check_range

AnyPath = str | os.PathLike[str]

_MAX_SECONDS = 1e6


@dataclass(frozen=True, eq=False)
class Solution:
    task: FleetTask
    plan: Plan
    """With every stop's times and load, the sites left out, and the front."""
    sources: Sequence[Path]
    """The files that were read, which are never written over."""

    @property
    def routes(self) -> list[list[Id]]:
        """For each vehicle, the ids from its start, with its end only where that differs."""
        return [[self.plan.places.ids[site] for site in trip.sites] for trip in self.plan.trips]

    @property
    def tour(self) -> list[Id]:
        """The route of the only vehicle."""
        return [self.plan.places.ids[site] for site in self.answer.route]

    @property
    def answer(self) -> Answer:
        """The route of the only vehicle as indices into `task.ids`, and the model's before it."""
        trip, *others = self.plan.trips
        if others:
            raise AttributeError(f"There are {len(others) + 1} vehicles. Use `routes`.")
        proposed = None if self.plan.proposed is None else np.array(self.plan.proposed)
        return Answer(np.array(trip.sites), proposed, self.plan.improved, self.notes)

    @property
    def length(self) -> float:
        """Of all routes together."""
        return self.plan.length

    @property
    def score(self) -> float:
        """The sum of the prizes that the routes collect, which is 0 without prizes."""
        return self.plan.score or 0.0

    @property
    def left_out(self) -> dict[Id, str | None]:
        """The sites that are not served, each with the reason if that is certain."""
        return {self.plan.places.ids[site]: why for site, why in self.plan.left_out.items()}

    @property
    def notes(self) -> list[str]:
        return list(self.plan.notes)

    def as_json(self) -> dict[str, Any]:
        return reporting.as_json(self.plan)

    def as_text(self) -> str:
        return reporting.as_text(self.plan)

    def write(self, out: AnyPath) -> None:
        """In the format of the name's extension, as `--out` does."""
        write_plan(_checked_out(out, self.sources), self.plan)


def solve_route(
    path: AnyPath,
    budget: float | None = None,
    columns: Columns | None = None,
    *,
    matrix: AnyPath | None = None,
    vehicles: int | None = None,
    start: Id | None = None,
    end: Id | None = None,
    speed: float | None = None,
    capacity: float | None = None,
    decimals: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    front: bool = False,
    model: AnyPath | None = None,
    use_model: bool = True,
    use_search: bool = True,
    out: AnyPath | Sequence[AnyPath] = (),
) -> Solution:
    """Plan the routes through a file's sites, as `paretolab solve` does with the same options.

    `path` is a table of sites or a benchmark's file. `columns` maps roles to the table's own
    headings, as in `{"id": "Site", "prize": "Priority"}`, or is the path of a YAML file that does.
    `model` is a run's folder or weights, in place of the shipped ones. `out` names files to write.
    A problem that has no plan raises `InputError`, which names the site and the rule.
    """
    if not use_model and (model or not use_search):
        other = "a model" if model else "use_search=False"
        raise InputError(f"use_model=False and {other} exclude each other. Leave one out.")
    sources = [locate(os.fspath(name)) for name in (path, matrix) if name is not None]
    if seconds is not None:
        check_range(seconds, "--seconds", str(sources[0]), 0.001, _MAX_SECONDS)
    if seed is not None:
        check_whole(seed, "--seed", str(sources[0]), 0, 2**32 - 1)
    outs = [out] if isinstance(out, str | os.PathLike) else out
    paths = [_checked_out(name, sources) for name in outs]
    means = Means(
        seconds=seconds,
        seed=None if seed is None else int(seed),
        model=user_path(os.fspath(model)) if model else None,
        use_model=use_model,
        use_search=use_search,
    )
    with threadpool_limits(1):
        task = read_task(
            sources[0],
            budget,
            columns,
            matrix=None if matrix is None else sources[1],
            vehicles=vehicles,
            start=start,
            end=end,
            speed=speed,
            capacity=capacity,
            decimals=decimals,
            front=front,
        )
        for name in paths:
            check_fits(name, task.places)
        solution = Solution(task, make_plan(task, means, front=front), sources)
    for name in paths:
        write_plan(name, solution.plan)
    return solution


def _checked_out(out: AnyPath, sources: Sequence[Path]) -> Path:
    path = user_path(os.fspath(out))
    check_out(path, *sources)
    return path
