"""Scoring a run at each size and decoding, and writing its routes."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paretolab.io.files import write_text
from paretolab.io.result_tables import write_table
from paretolab.routing import datasets
from paretolab.routing.methods import Heuristic, ModelMethod, RoutingMethod
from paretolab.routing.problems import heuristics as baselines
from paretolab.routing.problems.checker import objectives
from paretolab.routing.problems.drawing import draw_routes
from paretolab.routing.problems.instances import Floats, Instances, Routes, standard
from paretolab.study.context import Context
from paretolab.study.domain import VALIDATION, Evaluation, Point, Score

if TYPE_CHECKING:
    from paretolab.routing.domain import Routing

FORMAT_VERSION = 1
_IMPROVED = "greedy-improved"
_DRAWN = 4


class _Solver:
    """A run's decodings, and the routes that each makes."""

    def __init__(self, study: Routing, method: RoutingMethod, context: Context) -> None:
        self._test, self._method, self._model = study.test, method, None
        self.decodings = ["greedy"]
        if isinstance(method, ModelMethod):
            from paretolab.rl.weights import choose_device
            from paretolab.routing.model.network import load_model

            model = load_model(context.trained, study.problem.kind)
            self._model = model.to(choose_device(method.device))
            self.decodings = list(dict.fromkeys(study.test.decodings))

    def routes(self, decoding: Any, instances: Instances, context: Context) -> Routes:
        rng = context.rng("routes", instances.nodes)
        if decoding == _IMPROVED:
            from paretolab.routing.problems.polishing import locally_improved

            return locally_improved(instances, self.routes("greedy", instances, context))
        if self._model is None:
            assert isinstance(self._method, Heuristic)
            return self._method.routes(instances, rng)
        from paretolab.routing.model.decoding import decode

        return decode(self._model, instances, decoding, self._test.samples, rng)

    def probabilities(self, decoding: str, instances: Instances) -> list[Any]:
        if self._model is None or decoding != "greedy":
            return []
        from paretolab.routing.model.decoding import greedy_probabilities

        return greedy_probabilities(self._model, instances[: self._test.probabilities])


def evaluate(study: Routing, method: RoutingMethod, context: Context) -> Evaluation:
    solver = _Solver(study, method, context)
    decodings: list[Any] = [*solver.decodings, *[_IMPROVED] * study.test.local_search]
    scores, points, times = [], [], []
    for name, size in study.test_sizes.items():
        tested = datasets.load(context.datasets[name])
        instances = tested.instances
        for decoding in decodings:
            case = f"{name}-{decoding}"
            if name == study.pareto_test().case:  # loading compiled code is no part of a time
                solver.routes(decoding, instances[:1], context)
            routes, seconds = _timed(partial(solver.routes, decoding, instances, context))
            times.append({"case": case, "instances": len(instances), "seconds": seconds})
            achieved = objectives(instances, routes)
            gaps = tested.gaps_pct(achieved)
            for metric, values in (("gap_pct", gaps), ("objective", achieved)):
                paired = (
                    values.tolist() if (metric, size) == ("gap_pct", study.problem.size) else ()
                )
                scores.append(Score(case, metric, float(values.mean()), paired))
                scores.append(Score(case, f"{metric}_std", float(values.std())))
            file = f"solutions/{case}.json"
            chances = solver.probabilities(decoding, instances)
            _write_solutions(context.folder / file, instances, routes, achieved, chances)
            if name == study.pareto_test().case and decoding != _IMPROVED:
                work = {
                    "gap_pct": float(gaps.mean()),
                    "rollouts": study.test.rollouts(decoding, size),
                }
                points.append(Point(name, decoding, work, file))
            if size == study.problem.size and decoding == decodings[0]:
                titles = [f"{case}, gap {round(gap, 1) + 0:.1f}%" for gap in gaps[:_DRAWN]]
                draw_routes(
                    context.folder / "routes.png", instances[:_DRAWN], routes[:_DRAWN], titles
                )
    problem = study.problem
    held_out = standard(problem.kind, problem.prize, problem.size, study.test.instances, VALIDATION)
    achieved = objectives(held_out, solver.routes(decodings[0], held_out, context))
    scores.append(Score(VALIDATION, "objective", float(achieved.mean())))
    write_table(context.folder / "times.csv", ("case", "instances", "seconds"), times)
    return Evaluation(scores, points)


def reference_point(study: Routing, dataset: Path) -> dict[str, float]:
    """A tenth beyond the simplest heuristic's gap, and twice the dearest decoding's rollouts."""
    tested = datasets.load(dataset)
    tsp = study.problem.kind == "tsp"
    routes = (baselines.nearest_neighbour if tsp else baselines.tsiligirides)(tested.instances)
    gap = float(tested.gaps_pct(objectives(tested.instances, routes)).mean())
    most = max(study.test.rollouts(d, study.problem.size) for d in study.test.decodings)
    return {"gap_pct": max(1.1 * gap, 1.0), "rollouts": 2.0 * most}


def _timed(solve: Callable[[], Routes]) -> tuple[Routes, float]:
    started = time.perf_counter()
    return solve(), time.perf_counter() - started


def _write_solutions(
    path: Path, instances: Instances, routes: Routes, achieved: Floats, probabilities: list[Any]
) -> None:
    solutions = []
    for route, objective in zip(routes.tolist(), achieved.tolist(), strict=True):
        visited = route if instances.kind == "tsp" else [0, *filter(None, route)]
        solutions.append({"route": visited, "objective": objective})
    for solution, steps in zip(solutions, probabilities, strict=False):
        solution["probabilities"] = steps
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, "solutions": solutions}) + "\n")
