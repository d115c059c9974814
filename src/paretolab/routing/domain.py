"""Training an attention model to build routes, and testing it by size and decoding."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from paretolab.errors import InputError
from paretolab.routing import methods
from paretolab.routing.methods import Heuristic, ModelMethod, RoutingMethod
from paretolab.routing.settings import RoutingProblem, Testing
from paretolab.study.domain import Domain, Evaluation, Metric, Needs, ParetoTest
from paretolab.study.method import Learner, Method, derived

if TYPE_CHECKING:
    from paretolab.study.context import Context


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

    problem: RoutingProblem = RoutingProblem()
    """What is solved."""
    test: Testing = Testing()
    """The sizes and decodings that score each run."""

    @property
    def test_sizes(self) -> dict[str, int]:
        """By the name of their dataset, the problem's own size first."""
        sizes = [self.problem.size, *sorted(self.test.sizes)]
        return {self.problem.label(size): size for size in sizes}

    def describe(self) -> str:
        size, prize = self.problem.size, self.problem.prize
        if self.problem.kind == "tsp":
            return f"Find the shortest tour of {size} random cities"
        return f"Collect the most of {size} prizes ({prize}) on a route of limited length"

    def check(self, method: Method) -> None:
        kinds = _routing(method).kinds
        if self.problem.kind not in kinds:
            raise InputError(f"this algorithm needs 'kind: {kinds[0]}' in the study's problem.")
        if isinstance(method, ModelMethod) and method.prizes and self.problem.kind == "tsp":
            raise InputError("'prizes' needs 'kind: op' in the study's problem.")

    def dataset_needs(self, name: str) -> Needs:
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
        return Needs(settings=settings, datasets=tuple(self.test_sizes), gpus=method.gpus())

    def _kind(self) -> dict[str, Any]:
        return self.problem.model_dump(include={"kind", "prize"})

    def pareto_test(self) -> ParetoTest:
        own = self.problem.label(self.problem.size)
        return ParetoTest(("gap_pct", "rollouts"), own, (own,))

    def metrics(self) -> Mapping[str, Metric]:
        tsp = self.problem.kind == "tsp"
        objective = Metric("Tour length", "min") if tsp else Metric("Prize", "max")
        return {
            "gap_pct": Metric("Gap to the reference (%)", "min"),
            "objective": objective,
            "gap_pct_std": Metric("Gap's deviation between instances (%)", None),
            "objective_std": Metric(f"{objective.label}'s deviation between instances", None),
            "rollouts": Metric("Rollouts for each instance", "min"),
            "validation_objective": Metric(f"{objective.label} on validation", objective.direction),
        }

    def build_dataset(self, name: str, context: Context) -> None:
        from paretolab.routing.datasets import build

        build(self.problem, self.test, self.test_sizes[name], context.folder)

    def evaluate(self, method: Method, context: Context) -> Evaluation:
        from paretolab.routing.evaluation import evaluate

        return evaluate(self, _routing(method), context)

    def reference_point(self, datasets: Mapping[str, Path]) -> dict[str, float]:
        from paretolab.routing.evaluation import reference_point

        return reference_point(self, datasets[self.pareto_test().case])


def _routing(method: Method) -> RoutingMethod:
    base = ModelMethod if isinstance(method, Learner) else Heuristic
    return derived(method, base, "a routing study")


Problem = RoutingProblem
"""Its earlier name."""
