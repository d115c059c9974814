"""A standard test set with its reference routes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from paretolab.errors import InputError
from paretolab.rl.weights import load_arrays, save_arrays
from paretolab.routing.problems.instances import Floats, Instances
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.routing.settings import Testing

FILE = "instances.safetensors"
_KIND = "routing test set"


class ScoredInstances(NamedTuple):
    instances: Instances
    reference: Floats
    """The objective of each instance's reference route."""

    def gaps_pct(self, achieved: Floats) -> Floats:
        """Positive where the reference is better, and 0 where its objective is 0."""
        loss = -self.instances.problem.objective.sign * (achieved - self.reference)
        return np.asarray(100 * loss / np.where(self.reference > 0, self.reference, np.inf))


def build(problem: RoutingProblem, test: Testing, folder: Path) -> None:
    instances = problem.standard(test.instances, "test")
    routes = problem.reference_routes(instances, test.reference_iterations)
    reference = problem.objectives(instances, routes)
    if not (reference >= 0).all():
        raise InputError(
            f"{type(problem).__name__}.objectives gave {reference.min():g}, but a gap is a share "
            "of the objective, so that must be at least 0."
        )
    arrays = instances.arrays | {"routes": routes, "reference": reference}
    save_arrays(folder / FILE, _KIND, arrays, {})


def load(problem: RoutingProblem, folder: Path) -> ScoredInstances:
    arrays, _ = load_arrays(folder / FILE, _KIND)
    reference, _ = arrays.pop("reference"), arrays.pop("routes")
    return ScoredInstances(Instances(problem, **arrays), reference)
