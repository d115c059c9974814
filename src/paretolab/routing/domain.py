"""Training an attention model to build routes, and testing it by size and decoding."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import model_validator

from paretolab.errors import InputError
from paretolab.io.lists import counted
from paretolab.routing import methods
from paretolab.routing.file_cases.survey import check_files
from paretolab.routing.methods import Heuristic, ModelMethod, RoutingMethod
from paretolab.routing.problems.kinds import KINDS, AnyProblem
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.routing.problems.tsp import Tsp
from paretolab.routing.settings import FileCase, Testing
from paretolab.study.domain import Domain, Evaluation, Metric, Needs, ParetoTest, Score
from paretolab.study.method import Learner, Method, derived
from paretolab.study.settings import idle_notes

if TYPE_CHECKING:
    from paretolab.study.context import Context
    from paretolab.study.rehearsal import Rehearsal
    from paretolab.study.rehearser import Rehearser


class Routing(Domain):
    algorithms: ClassVar[Mapping[str, type[Method]]] = {
        "reinforce": methods.Reinforce,
        "pg": methods.PolicyGradient,
        "a2c": methods.A2c,
        "ppo": methods.Ppo,
        "dqn": methods.Dqn,
        "sac": methods.Sac,
        "straight_through": methods.StraightThrough,
        "random": methods.Random,
        "nearest_neighbour": methods.NearestNeighbour,
        "farthest_insertion": methods.FarthestInsertion,
        "tsiligirides": methods.Tsiligirides,
    }

    validation_curve = "validation_objective"

    problem: AnyProblem = Tsp()
    """What is solved."""
    test: Testing = Testing()
    """The sizes and decodings that score each run."""

    @model_validator(mode="after")
    def _local_search_exists(self) -> Self:
        if self.test.local_search and not self.problem.local_search():
            raise ValueError(f"{self.problem.title} has no local search. Remove 'local_search'")
        return self

    def describe(self) -> str:
        count = len(self.test.files)
        files = f", and test on {counted(count, 'file')} of your own" * bool(count)
        return self.problem.describe() + files

    def check(self, method: Method) -> None:
        method = _routing(method)
        if not method.suits(self.problem):
            suited = [name for name, kind in KINDS.items() if method.suits(kind())]
            kind = f"'kind: {suited[0]}'" if suited else "another 'kind'"
            raise InputError(f"this algorithm needs {kind} in the study's problem.")
        if isinstance(method, ModelMethod) and method.prizes and not self.problem.has_prizes:
            raise InputError("'prizes' needs 'kind: op' in the study's problem.")

    def method_notes(self, method: Method) -> list[str]:
        return idle_notes(method, *method.idle_rules()) if isinstance(method, ModelMethod) else []

    def dataset_needs(self, name: str) -> Needs:
        if case := self._file_cases().get(name):
            check_files(self.problem, self.test.files)
            settings = case.model_dump(mode="json", include={"budget", "columns"})
            return Needs(settings=settings, files={name: case.path})
        settings = self.test.model_dump(include={"instances", "reference_iterations"})
        return Needs(settings=settings | self._kind())

    def train_needs(self, method: Method) -> Needs:
        if not isinstance(method, ModelMethod):
            return Needs()
        sizes = method.sizes or [self.problem.size]
        mem_mb = 1500 + method.batch_mb(max(sizes) + 1)
        return Needs(settings=self._kind() | {"sizes": sizes}, mem_mb=mem_mb, runtime_min=240)

    def evaluate_needs(self, method: Method) -> Needs:
        settings = {"problem": self.problem.as_json(), "test": self.test.as_json()}
        files = {name: case.path for name, case in self._file_cases().items()}
        datasets = (*self.test.problems(self.problem), *files)
        return Needs(settings=settings, files=files, datasets=datasets, gpus=method.gpus())

    def validation_needs(self, method: Method) -> Needs:
        test = self.test.model_dump(mode="json", include={"instances", "decodings", "samples"})
        return Needs(settings={"problem": self.problem.as_json(), "test": test})

    def _kind(self) -> dict[str, Any]:
        return self.problem.model_dump(mode="json", exclude={"size"})

    def _file_cases(self) -> dict[str, FileCase]:
        return {case.dataset: case for case in self.test.files}

    def pareto_test(self) -> ParetoTest:
        own = self.problem.label
        return ParetoTest(("gap_pct", "rollouts"), own, (own,))

    def metrics(self) -> Mapping[str, Metric]:
        objective = self.problem.objective
        reference = {"reference": Metric(f"{objective.label} of the reference", None)}
        return {
            "gap_pct": Metric("Gap to the reference (%)", "min"),
            "objective": objective,
            **(reference if self.test.files else {}),
            "gap_pct_std": Metric("Gap's standard deviation (%)", None),
            "objective_std": Metric(f"{objective.label}'s standard deviation", None),
            "rollouts": Metric("Rollouts for each instance", "min"),
            "validation_objective": Metric(f"{objective.label} on validation", objective.direction),
        }

    def notes(self) -> list[str]:
        note = (
            "The cases named 'file-' are your own files, each measured in its own metric against "
            "the route of paretolab solve --no-model. Those named 'files-' are means over them. "
            "No method trained on them, and the Pareto test leaves them out."
        )
        return [note] if self.test.files else []

    def build_dataset(self, name: str, context: Context) -> None:
        if case := self._file_cases().get(name):
            from paretolab.routing.file_cases.scoring import build_reference

            return build_reference(self.problem, case, context)
        from paretolab.routing.datasets import build

        build(self.test.problems(self.problem)[name], self.test, context.folder)

    def evaluate(self, method: Method, context: Context) -> Evaluation:
        from paretolab.routing.evaluation import evaluate

        return evaluate(self.problem, self.test, _routing(method), context)

    def validation_score(self, method: Method, context: Context) -> Score:
        from paretolab.routing.evaluation import Solver

        solver = Solver(self.problem, self.test, _routing(method), context.trained)
        return solver.validation_score(context)

    def rehearser(self, rehearsal: Rehearsal) -> Rehearser[Routing]:
        from paretolab.routing.rehearsing import RoutingRehearser

        return RoutingRehearser(self, rehearsal)

    def reference_point(self, datasets: Mapping[str, Path]) -> dict[str, float]:
        from paretolab.routing.evaluation import reference_point

        return reference_point(self.problem, self.test, datasets[self.problem.label])


def _routing(method: Method) -> RoutingMethod:
    base = ModelMethod if isinstance(method, Learner) else Heuristic
    return derived(method, base, "a routing study")


def Problem(**settings: Any) -> RoutingProblem:
    """A problem of any `kind`, for programs written when one class served every kind."""
    return Routing(problem=settings).problem
