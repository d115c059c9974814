"""A file that asks for the most prize within a budget. Node 0 is the depot."""

from dataclasses import dataclass, field

import numpy as np

from paretolab.routing.problems.instances import Floats, Instances
from paretolab.routing.problems.orienteering import Orienteering
from paretolab.routing.search.annealing import Improver, OrienteeringSearch, Route
from paretolab.routing.search.lone_vehicle import orienteering_rounds
from paretolab.routing.solving.tasks.task import RoutingTask


@dataclass(frozen=True, eq=False, kw_only=True)
class OrienteeringTask(RoutingTask):
    problem = Orienteering()

    budget: float = field()

    @property
    def prizes(self) -> Floats:
        return self.places.rules["prize"]

    @property
    def limit(self) -> float:
        """The budget is inclusive, also where a sum of fractions overshoots in its last digits."""
        return self.budget * (1 + 1e-14)

    def score(self, route: Route) -> float:
        """The depot's own prize counts."""
        return float(self.prizes[route].sum())

    def instances(self, points: Floats) -> Instances:
        prizes, budget = self.prizes[None], np.array([self.budget])
        return Instances(self.problem, points[None], prizes=prizes, budget=budget)

    def for_model(self, points: Floats, scale: float) -> Instances:
        prizes = np.append(0, self.prizes[1:])[None]
        # A longer budget than any tour needs means the same, and might overflow in the model.
        budget = np.array([min(self.budget * scale, 1.5 * self.nodes)])
        return self.instances(points).replace(prizes=prizes / (prizes.max() or 1), budget=budget)

    @property
    def first_moves(self) -> int:
        return self.nodes - 1

    def plain_start(self, first: int) -> Route:
        return np.unique([0, first])

    def made_valid(self, route: Route) -> Route:
        cost, route = self.cost, np.append(0, route[(route != 0) & (self.prizes[route] > 0)])
        while self.length(route) > self.limit:
            before, nodes, beyond = route[:-1], route[1:], np.append(route[2:], 0)
            saving = cost[before, nodes] + cost[nodes, beyond] - cost[before, beyond]
            route = np.delete(route, 1 + (saving / self.prizes[nodes]).argmax())
        return route

    def improver(self) -> Improver:
        return OrienteeringSearch(self.cost, self.prizes, self.limit)

    @property
    def rounds(self) -> int:
        return orienteering_rounds(self.nodes)

    @property
    def needs_wider_search(self) -> bool:
        """In a matrix, the way to a prize may lead through nodes that have none."""
        stepping_stones = self.units.metric == "EXPLICIT" and not self.prizes[1:].all()
        return super().needs_wider_search or stepping_stones

    def measures(self, route: Route) -> dict[str, float]:
        return {"score": self.score(route), **super().measures(route)}
