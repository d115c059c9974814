"""How a routing study's methods are tested."""

from typing import Literal

from pydantic import Field

from paretolab.routing.problems.problem import STANDARD_COUNT, RoutingProblem, Size
from paretolab.study.settings import Settings

Decoding = Literal["greedy", "sample", "multistart", "augment"]

SYMMETRIES = 8


class Testing(Settings):
    sizes: list[Size] = Field([5, 10, 20, 30, 40, 50, 100], max_length=50)
    """The sizes to test at. The problem's own is always added."""
    instances: int = Field(1000, ge=1, le=STANDARD_COUNT)
    """How many of the standard test set's instances, from its first on."""
    decodings: list[Decoding] = Field(["greedy", "sample", "multistart", "augment"], min_length=1)
    """How a model's routes are made. A baseline has one route, which counts as `greedy`."""
    samples: int = Field(64, ge=1, le=10_000)
    """The routes that `sample` draws for each instance."""
    local_search: bool = False
    """Also improve each greedy route by local search, as the separate case `greedy-improved`."""
    probabilities: int = Field(0, ge=0, le=100)
    """For this many instances, write every step's probabilities with the greedy route."""
    reference_iterations: int | None = Field(None, ge=0)
    """PyVRP's iterations on each reference route, after local search. By default 3."""

    def problems(self, own: RoutingProblem) -> dict[str, RoutingProblem]:
        """The problem at each size, by the name of its dataset. Its own size is first."""
        varied = map(own.varied, [own.size, *sorted(self.sizes)])
        return {problem.label: problem for problem in varied}

    def rollouts(self, decoding: Decoding, size: int) -> int:
        """The routes that a decoding builds for each instance."""
        counts = {"sample": self.samples, "multistart": size, "augment": SYMMETRIES * size}
        return counts.get(decoding, 1)
