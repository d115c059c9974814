"""A routing study's problem, and how its methods are tested."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from paretolab.study.settings import Settings

Size = Annotated[int, Field(ge=2, le=500)]
Prize = Literal["const", "unif", "dist"]
Decoding = Literal["greedy", "sample", "multistart", "augment"]

SYMMETRIES = 8


class RoutingProblem(Settings):
    kind: Literal["tsp", "op"] = "tsp"
    """The travelling salesman problem, or orienteering."""
    size: Size = 20
    """Nodes, not counting OP's depot. Methods train at this size, and the Pareto test uses it."""
    prize: Prize = "dist"
    """OP's prizes: all 1, uniform, or rising with the distance from the depot."""

    @model_validator(mode="after")
    def _prizes_need_orienteering(self) -> Self:
        if self.kind == "tsp" and self.prize != "dist":
            raise ValueError("'prize' needs 'kind: op'")
        return self

    def label(self, size: int) -> str:
        return f"{self.kind}{size}"


class Testing(Settings):
    sizes: list[Size] = Field([5, 10, 20, 30, 40, 50, 100], max_length=50)
    """The sizes to test at. The problem's own is always added."""
    instances: int = Field(1000, ge=1, le=10_000)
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

    def rollouts(self, decoding: Decoding, size: int) -> int:
        """The routes that a decoding builds for each instance."""
        counts = {"sample": self.samples, "multistart": size, "augment": SYMMETRIES * size}
        return counts.get(decoding, 1)
