"""What a user's file asks for, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paretolab.errors import InputError
from paretolab.routing.problems.instances import Floats
from paretolab.routing.search.annealing import Route, route_length

MAX_NODES = 10_000
"""The distances of so many take 800 MB."""
MAX_MAGNITUDE = 1e12


@dataclass(frozen=True, eq=False)
class RoutingTask:
    """Nodes are indexed from 0, and in OP node 0 is the depot."""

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
    prizes: Floats | None = None
    budget: float = 0.0
    paths: Sequence[Sequence[int]] = ()
    """Runs of nodes that fixed edges join."""
    notes: Sequence[str] = ()

    @property
    def kind(self) -> Literal["tsp", "op"]:
        return "tsp" if self.prizes is None else "op"

    @property
    def nodes(self) -> int:
        return len(self.ids)

    @property
    def limit(self) -> float:
        """The budget is inclusive, also where a sum of fractions overshoots in its last digits."""
        return self.budget * (1 + 1e-14)

    def length(self, route: Route) -> float:
        return route_length(self.cost, route)

    def score(self, route: Route) -> float:
        """The depot's own prize counts."""
        return 0.0 if self.prizes is None else float(self.prizes[route].sum())


def check_range(value: float, name: str, place: str, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{place}: {name} is {value:g}, but it must be from {low:g} to {high:g}.")
