"""Orienteering's masks, dynamics and features."""

import numpy as np
import torch
from torch import Tensor

from paretolab.compiling import Compiler
from paretolab.routing.kernels import Play, decide
from paretolab.routing.problems.environment import CPU, Environment, State, Step
from paretolab.routing.problems.instances import Instances


class OrienteeringEnvironment(Environment):
    """A move earns the node's prize. Choosing the depot, which is always allowed, ends the episode,
    and from then on is the only move. A node that is out of reach stays so."""

    has_budget = True

    def __init__(self, instances: Instances, device: torch.device = CPU) -> None:
        super().__init__(instances, device)
        self.prizes, self.budget = self.tensor(instances.prizes), self.tensor(instances.budget)
        self.prizes[:, 0] = 0
        # From each node, to each other one and on to the depot.
        self._needed = self.distances + self.distances[:, :1]
        self._needed[..., 0] = -torch.inf

    def start(self, rollouts: int) -> State:
        depot = torch.zeros(self.count, rollouts, dtype=torch.long, device=self.device)
        remaining = self.budget[:, None].repeat(1, rollouts)
        return State(depot, depot, remaining, self._within_reach(depot, remaining))

    def step(self, state: State, action: Tensor) -> Step:
        done = action == 0
        remaining = state.remaining - self.legs[self.rows, state.current, action]
        allowed = state.allowed & self._within_reach(action, remaining.masked_fill(done, -1))
        allowed.scatter_(-1, action.unsqueeze(-1), done.unsqueeze(-1))
        following = State(action, state.first, remaining, allowed)
        return Step(following, self.prizes.gather(1, action), done)

    def _within_reach(self, node: Tensor, remaining: Tensor) -> Tensor:
        return self._needed[self.rows, node] <= remaining.unsqueeze(-1)

    def play(self, play: Play) -> None:
        _play(play, self.legs.numpy(), self._needed.numpy(), self.prizes.numpy())

    def features(self) -> Tensor:
        """Also the prize and the budget, the position as seen from the depot when facing the
        middle, and the prize that lies near by, which attention can average but not add up."""
        common, apart = super().features(), self.spacings
        common[..., :2] /= 4
        home, budget = self.distances[:, 0], self.budget[:, None]
        is_depot = torch.zeros_like(home)
        is_depot[:, 0] = 1
        spare = budget - 2 * home
        prizes = self.prizes * (spare >= 0)
        offsets = torch.view_as_complex(self.points - self.points[:, :1])
        turned = 4 * offsets * offsets.mean(1, keepdim=True).sgn().conj()
        near = [((-apart / reach).exp() * prizes[:, None]).sum(-1) for reach in (0.5, 1.0, 2.0)]
        near = [(total + 0.1).log() for total in near]
        columns = [4 * prizes - 2, 2 * is_depot, (budget - 3).expand_as(home), 4 * home - 2]
        columns += [(4 * spare).tanh(), turned.real - 2, turned.imag]
        columns += [3 * (total - total.mean(1, keepdim=True)) for total in near]
        return torch.cat([common, torch.stack(columns, -1)], -1)


@Compiler()
def _play(play: Play, legs: np.ndarray, needed: np.ndarray, prizes: np.ndarray) -> None:
    current, _, remaining, allowed = play.state
    actions, rewards, discount = play.actions, play.rewards, play.discount
    count, rollouts, nodes = allowed.shape
    for i in range(count):
        for step in range(nodes):
            if not decide(play, i, step):
                continue
            for r in range(rollouts):
                move = np.uint64(actions[i, r, step])
                done = move == 0
                remaining[i, r] -= legs[i, current[i, r], move]
                left = np.float32(-1) if done else remaining[i, r]
                for node in range(nodes):
                    allowed[i, r, node] &= needed[i, move, node] <= left
                current[i, r], allowed[i, r, move] = move, done
                rewards[i, r, step], discount[i, r, step] = prizes[i, move], not done
