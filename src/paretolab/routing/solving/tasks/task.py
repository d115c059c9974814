"""The kinds of task that the model knows, and the limits of every file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from paretolab.errors import InputError
from paretolab.routing.problems.instances import Floats, Instances
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.routing.search.annealing import Improver, Route, route_length
from paretolab.routing.search.exact import MAX_EXACT_SITES
from paretolab.routing.solving.tasks.fleet_task import FleetTask

MAX_NODES = 10_000
"""The distances of so many take 800 MB."""
MAX_MAGNITUDE = 1e12


@dataclass(frozen=True, eq=False, kw_only=True)
class RoutingTask(FleetTask, ABC):
    """One vehicle's round trip over symmetric distances. Each kind of it is a subclass."""

    problem: ClassVar[RoutingProblem]

    @property
    def kind(self) -> str:
        return self.problem.name

    def length(self, route: Route) -> float:
        return route_length(self.cost, route)

    def score(self, route: Route) -> float:
        """What the route collects. More is better, and length decides only between equals."""
        return 0.0

    def instances(self, points: Floats) -> Instances:
        """The task as a batch of one, with its nodes at `points`."""
        return Instances(self.problem, points[None])

    def for_model(self, points: Floats, scale: float) -> Instances:
        """The same in the unit square, where a length of 1 in the file is about `scale`."""
        return self.instances(points)

    @property
    def first_moves(self) -> int:
        """How many ways there are to begin a route."""
        return self.nodes

    @abstractmethod
    def plain_start(self, first: int) -> Route:
        """A start for local search that needs no model, and begins with the node `first`."""

    @abstractmethod
    def made_valid(self, route: Route) -> Route:
        """The model's route under the file's own rules, which the model saw only roughly."""

    @abstractmethod
    def improver(self) -> Improver: ...

    @property
    @abstractmethod
    def rounds(self) -> int:
        """Of local search."""

    @property
    def needs_wider_search(self) -> bool:
        """Whether it can be solved exactly, or the improver's moves may miss the best route."""
        return len(self.sites) <= MAX_EXACT_SITES

    def is_better(self, route: Route, other: Route) -> bool:
        gain = self.score(route) - self.score(other)
        if abs(gain) > 1e-12 * self.score(other):
            return gain > 0
        return self.length(route) < self.length(other) * (1 - 1e-12)

    def measures(self, route: Route) -> dict[str, float]:
        """What the JSON gives of the model's route."""
        return {"length": self.length(route)}


def check_range(value: float, name: str, place: str, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{place}: {name} is {value:g}, but it must be from {low:g} to {high:g}.")
