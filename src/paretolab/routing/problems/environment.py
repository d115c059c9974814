"""TSP and orienteering as batched tensors: any number of rollouts for each instance."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor

from paretolab.routing.problems.instances import Instances


class State(NamedTuple):
    """Each field is (instances, ...), and `allowed` has a last axis of nodes.

    A node that is out of reach stays so, which makes this all that the future depends on.
    """

    current: Tensor
    """Before a tour's first move, the number of nodes stands for "nowhere"."""
    first: Tensor
    """Where the route must end."""
    remaining: Tensor
    """The budget that is left; 0 in TSP."""
    allowed: Tensor


class Step(NamedTuple):
    state: State
    reward: Tensor
    done: Tensor


class Environment(ABC):
    prizes: Tensor
    """(instances, nodes); 0 in TSP."""
    budget: Tensor
    """(instances,); 0 in TSP."""

    def __init__(self, instances: Instances, device: torch.device) -> None:
        self.instances, self.device = instances, device
        self.kind, self.count, self.nodes = instances.kind, len(instances), instances.nodes
        self.points = torch.as_tensor(instances.points, dtype=torch.float32, device=device)
        x, y = self.points.unbind(-1)
        self.distances = torch.hypot(x[:, None] - x[..., None], y[:, None] - y[..., None])
        self.legs = torch.nn.functional.pad(self.distances, (0, 0, 0, 1))
        """The distances, and a row of 0 from nowhere."""
        self.prizes, self.budget = torch.zeros_like(x), torch.zeros_like(x[:, 0])
        self._rows = torch.arange(self.count, device=device)[:, None]

    @abstractmethod
    def start(self, rollouts: int) -> State: ...

    @abstractmethod
    def step(self, state: State, action: Tensor) -> Step:
        """`action` is (instances, rollouts), and must be allowed."""


class Tsp(Environment):
    """The first city is free, each move earns minus its length, and the last pays the way home."""

    def start(self, rollouts: int) -> State:
        nowhere = torch.full((self.count, rollouts), self.nodes, device=self.device)
        allowed = torch.ones(*nowhere.shape, self.nodes, dtype=torch.bool, device=self.device)
        return State(nowhere, nowhere, torch.zeros_like(nowhere, dtype=torch.float32), allowed)

    def step(self, state: State, action: Tensor) -> Step:
        first = torch.where(state.first == self.nodes, action, state.first)
        allowed = state.allowed.scatter(-1, action.unsqueeze(-1), False)
        done = ~allowed.any(-1)
        length = self.legs[self._rows, state.current, action]
        length += done * self.legs[self._rows, first, action]
        return Step(State(action, first, state.remaining, allowed), -length, done)


class Orienteering(Environment):
    """A move earns the node's prize. Choosing the depot, which is always allowed, ends the episode,
    and from then on is the only move."""

    def __init__(self, instances: Instances, device: torch.device) -> None:
        super().__init__(instances, device)
        self.prizes[:, 1:] = torch.as_tensor(instances.prizes)[:, 1:]
        self.budget[:] = torch.as_tensor(instances.budget)
        # From each node, to each other one and on to the depot.
        self._needed = self.distances + self.distances[:, :1]
        self._needed[..., 0] = -torch.inf

    def start(self, rollouts: int) -> State:
        depot = torch.zeros(self.count, rollouts, dtype=torch.long, device=self.device)
        remaining = self.budget[:, None].repeat(1, rollouts)
        return State(depot, depot, remaining, self._within_reach(depot, remaining))

    def step(self, state: State, action: Tensor) -> Step:
        done = action == 0
        remaining = state.remaining - self.legs[self._rows, state.current, action]
        allowed = state.allowed & self._within_reach(action, remaining.masked_fill(done, -1))
        allowed.scatter_(-1, action.unsqueeze(-1), done.unsqueeze(-1))
        following = State(action, state.first, remaining, allowed)
        return Step(following, self.prizes.gather(1, action), done)

    def _within_reach(self, node: Tensor, remaining: Tensor) -> Tensor:
        return self._needed[self._rows, node] <= remaining.unsqueeze(-1)


def make_environment(instances: Instances, device: torch.device) -> Environment:
    return (Tsp if instances.kind == "tsp" else Orienteering)(instances, device)
