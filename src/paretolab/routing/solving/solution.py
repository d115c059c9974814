"""What `paretolab solve` does, as a function."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.io.sources import locate
from paretolab.io.tables.roles import Columns
from paretolab.routing.solving import writing
from paretolab.routing.solving.reading import read_task
from paretolab.routing.solving.solver import Answer, solve
from paretolab.routing.solving.task import RoutingTask

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Solution:
    task: RoutingTask
    answer: Answer

    @property
    def tour(self) -> list[int | str]:
        """The ids in the order of their visits. The route returns from the last to the first."""
        return [self.task.ids[node] for node in self.answer.route]

    @property
    def length(self) -> float:
        return self.task.length(self.answer.route)

    @property
    def score(self) -> float:
        """The sum of the prizes that the route collects, which is 0 for a plain tour."""
        return self.task.score(self.answer.route)

    @property
    def notes(self) -> list[str]:
        return self.answer.notes

    def as_json(self) -> dict[str, Any]:
        return writing.as_json(self.task, self.answer)

    def as_text(self) -> str:
        return writing.as_text(self.task, self.answer)

    def write(self, out: AnyPath) -> None:
        """In the format of the name's extension: .tour, .sol, .csv, .json, .png or .svg."""
        path = user_path(os.fspath(out))
        writing.check_out(path, self.task.path)
        writing.write_answer(path, self.task, self.answer)


def solve_route(
    path: AnyPath,
    budget: float | None = None,
    columns: Columns | None = None,
    *,
    model: AnyPath | None = None,
    use_model: bool = True,
    use_search: bool = True,
    out: AnyPath | Sequence[AnyPath] = (),
) -> Solution:
    """Find a short tour, or the route of most prize within `budget`, as `paretolab solve` does.

    `path` is a TSPLIB or OPLib file, or a table of sites. `columns` maps roles to the table's own
    headings, as in `{"id": "Site", "prize": "Priority"}`, or is the path of a YAML file that does.
    `model` is a run's folder or weights, in place of the shipped ones. `out` names files to write.
    """
    if not use_model and (model or not use_search):
        other = "a model" if model else "use_search=False"
        raise InputError(f"use_model=False and {other} exclude each other. Leave one out.")
    source = locate(os.fspath(path))
    outs = [out] if isinstance(out, str | os.PathLike) else out
    for name in outs:
        writing.check_out(user_path(os.fspath(name)), source)
    weights = user_path(os.fspath(model)) if model else None
    with threadpool_limits(1):
        task = read_task(source, budget, columns)
        solution = Solution(task, solve(task, weights, use_model=use_model, use_search=use_search))
    for name in outs:
        solution.write(name)
    return solution
