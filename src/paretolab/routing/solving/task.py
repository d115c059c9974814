"""What a user's file asks for, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from paretolab.errors import InputError
from paretolab.routing.problems.instances import Floats, Instances
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.routing.search.annealing import Improver, Route, route_length

MAX_NODES = 10_000
"""The distances of so many take 800 MB."""
MAX_MAGNITUDE = 1e12


@dataclass(frozen=True, eq=False)
class RoutingTask(ABC):
    """Each kind of problem that a file can hold is a subclass. Nodes are indexed from 0."""

    problem: ClassVar[RoutingProblem]

    path: Path
    ids: Sequence[int | str]
    """What the file calls each node."""
    metric: str
    cost: Floats
    """(nodes, nodes), symmetric, in the file's own metric."""
    plane: Floats
    """(nodes, 2): where the model and drawings see the nodes."""
    coordinates: dict[str, Floats] = field(default_factory=dict)
    """The file's own columns."""
    notes: Sequence[str] = ()

    @property
    def kind(self) -> str:
        return self.problem.name

    @property
    def nodes(self) -> int:
        return len(self.ids)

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

    def remarks(self, route: Route) -> list[str]:
        """Notes on an answer."""
        return []

    def limits(self) -> dict[str, float]:
        """What the JSON gives of the task."""
        return {}

    def measures(self, route: Route) -> dict[str, float]:
        """What the JSON gives of a route."""
        return {"length": self.length(route)}

    def summary(self, route: Route) -> str:
        return f"length {shown(self.length(route))}"

    def columns(self) -> dict[str, Floats]:
        """What a table of the stops gives of each node."""
        return self.coordinates

    def sol_keywords(self, route: Route) -> dict[str, float]:
        """The figures in the head of a .sol file. Without any, the file is a tour."""
        return {}


def shown(value: float) -> str:
    return f"{value:.0f}" if value % 1 == 0 or value >= 1e7 else f"{value:.7g}"


def check_range(value: float, name: str, place: str, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{place}: {name} is {value:g}, but it must be from {low:g} to {high:g}.")
