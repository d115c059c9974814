"""A standard test set with its reference routes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from paretolab.rl.weights import load_arrays, save_arrays
from paretolab.routing.problems.checker import objectives
from paretolab.routing.problems.instances import Floats, Instances, standard
from paretolab.routing.settings import RoutingProblem, Testing

FILE = "instances.safetensors"
_KIND = "routing test set"


class ScoredInstances(NamedTuple):
    instances: Instances
    reference: Floats
    """The objective of each instance's reference route."""

    def gaps_pct(self, achieved: Floats) -> Floats:
        """Positive where the reference is better, and 0 where no prize can be reached."""
        loss = achieved - self.reference
        loss = loss if self.instances.kind == "tsp" else -loss
        return 100 * loss / np.where(self.reference > 0, self.reference, np.inf)


def build(problem: RoutingProblem, test: Testing, size: int, folder: Path) -> None:
    from paretolab.routing.problems.reference import reference_routes

    instances = standard(problem.kind, problem.prize, size, test.instances, "test")
    routes = reference_routes(instances, test.reference_iterations)
    arrays = {name: array for name, array in vars(instances).items() if array is not None}
    arrays |= {"routes": routes, "reference": objectives(instances, routes)}
    save_arrays(folder / FILE, _KIND, arrays, {})


def load(folder: Path) -> ScoredInstances:
    arrays, _ = load_arrays(folder / FILE, _KIND)
    instances = Instances(arrays["points"], arrays.get("prizes"), arrays.get("budget"))
    return ScoredInstances(instances, arrays["reference"])
