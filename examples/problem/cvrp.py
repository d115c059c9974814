"""A kind of routing problem in one file: the capacitated vehicle routing problem (CVRP).

One vehicle delivers each customer's demand, and goes back to the depot whenever it must reload.
"""

import numpy as np
import pyvrp
import torch
from pydantic import Field
from pyvrp.stop import MaxIterations

from paretolab.routing.problems import checker
from paretolab.routing.problems.environment import CPU, Environment, State, Step
from paretolab.routing.problems.instances import Floats, Instances, Routes
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.study.domain import Metric


class CvrpEnvironment(Environment):
    """The budget is the vehicle's load, which the model sees as a share of its capacity."""

    has_budget = True

    def __init__(self, instances: Instances, device: torch.device = CPU) -> None:
        super().__init__(instances, device)
        self.demands = self.tensor(instances.demands / instances.problem.capacity)
        self.budget += 1

    @property
    def max_steps(self) -> int:
        return 2 * (self.nodes - 1)

    def start(self, rollouts: int) -> State:
        depot = torch.zeros(self.count, rollouts, dtype=torch.long, device=self.device)
        customers = (self.demands > 0)[:, None].repeat(1, rollouts, 1)
        # The mask hides a customer who does not fit in the load, so `own` keeps who still waits.
        return State(depot, depot, torch.ones_like(depot).float(), customers, own=(customers,))

    def step(self, state: State, action: torch.Tensor) -> Step:
        at_depot = action == 0
        waiting = state.own[0].scatter(-1, action.unsqueeze(-1), False)
        load = torch.where(at_depot, 1, state.remaining - self.demands.gather(1, action))
        done = at_depot & ~waiting.any(-1)
        allowed = waiting & (self.demands[:, None] <= load.unsqueeze(-1) + 1e-5)
        allowed[..., 0] = done | ~at_depot
        length = self.legs[self.rows, state.current, action]
        return Step(State(action, state.first, load, allowed, own=(waiting,)), -length, done)

    def features(self) -> torch.Tensor:
        own = [4 * self.demands, 2.0 * (self.demands == 0), self.distances[:, 0]]
        return torch.cat([super().features(), torch.stack(own, -1)], -1)


class Cvrp(RoutingProblem):
    name = "cvrp"
    title = "capacitated vehicle routing"
    objective = Metric("Length", "min")

    capacity: int = Field(30, ge=9, le=1000)
    """Of the vehicle. A customer's demand is from 1 to 9."""

    def generate(self, count: int, rng: np.random.Generator) -> Instances:
        demands = rng.integers(1, 10, (count, self.size + 1))
        demands[:, 0] = 0
        return Instances(self, rng.random((count, self.size + 1, 2)), demands=demands)

    def environment_class(self) -> type[Environment]:
        return CvrpEnvironment

    def objectives(self, instances: Instances, routes: Routes) -> Floats:
        checker.check_nodes(instances, routes, 2 * (instances.nodes - 1))
        checker.refuse(routes[:, 0] != 0, "does not start at the depot")
        checker.refuse(checker.visits(instances, routes)[:, 1:] != 1, "must serve everyone once")
        delivered = np.take_along_axis(instances.demands, routes, 1).cumsum(1)
        before_trip = np.maximum.accumulate(delivered * (routes == 0), 1)
        checker.refuse(delivered - before_trip > self.capacity, "overloads the vehicle")
        return checker.lengths(instances, routes)

    def reference_routes(self, instances: Instances, iterations: int | None = None) -> Routes:
        nodes = instances.nodes
        routes = np.zeros((len(instances), 2 * (nodes - 1)), np.int64)
        places, depots = [pyvrp.Location(0, 0)] * nodes, [pyvrp.Depot(0)]
        fleet = [pyvrp.VehicleType(nodes - 1, capacity=[self.capacity])]
        for index, demands in enumerate(instances.demands.tolist()):
            cost = np.rint(1e5 * instances.distances(index)).astype(np.int64)
            clients = [pyvrp.Client(node, delivery=[demands[node]]) for node in range(1, nodes)]
            data = pyvrp.ProblemData(places, clients, depots, fleet, [cost], [0 * cost])
            stop = MaxIterations(200 if iterations is None else iterations)
            route = []
            for trip in pyvrp.solve(data, stop, seed=0, collect_stats=False).best.routes():
                route += [0, *(visit.idx + 1 for visit in trip if visit.is_client())]
            routes[index, : len(route)] = route
        return routes
