"""The travelling salesman's masks and dynamics."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from paretolab.compiling import Compiler
from paretolab.routing.problems.environment import Arrays, Environment, State, Step, allowed_sum


class TspEnvironment(Environment):
    """The first city is free, each move earns minus its length, and the last pays the way home."""

    has_depot = False

    def start(self, rollouts: int) -> State:
        nowhere = torch.full((self.count, rollouts), self.nodes, device=self.device)
        allowed = torch.ones(*nowhere.shape, self.nodes, dtype=torch.bool, device=self.device)
        return State(nowhere, nowhere, torch.zeros_like(nowhere, dtype=torch.float32), allowed)

    def step(self, state: State, action: Tensor) -> Step:
        first = torch.where(state.first == self.nodes, action, state.first)
        allowed = state.allowed.scatter(-1, action.unsqueeze(-1), False)
        done = ~allowed.any(-1)
        length = self.legs[self.rows, state.current, action]
        length += done * self.legs[self.rows, first, action]
        return Step(State(action, first, state.remaining, allowed), -length, done)

    def advance(self, state: Arrays, action: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _advance(self.legs.numpy(), state, action)

    def expected_return(self, states: State, actions: Tensor, rewards: Tensor) -> Tensor:
        """A leg is charged half to each of its ends, since a tour may run either way."""
        legs = self.distances[self.rows[..., None], actions.roll(1, -1), actions]
        usual = self.usual_rewards(actions, -(legs + legs.roll(-1, -1)) / 2)
        ends = usual.gather(-1, actions[..., :-1]) + usual.gather(-1, states.first[..., 1:])
        expected = allowed_sum(states, usual)
        expected[..., 1:] += ends / 2
        return expected

    def soft_loss(self, p: Tensor, actions: Tensor) -> Tensor:
        picked = one_hot(actions, self.nodes) + (p - p.detach())
        return ((picked @ self.distances.unsqueeze(1)) * picked.roll(-1, 2)).sum((-1, -2))


@Compiler()
def _advance(legs: np.ndarray, state: Arrays, action: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    current, first, _, allowed = state
    count, rollouts, nodes = allowed.shape
    reward, done = np.empty(action.shape, np.float32), np.empty(action.shape, np.bool_)
    for i in range(count):
        for r in range(rollouts):
            move, going = action[i, r], False
            allowed[i, r, move] = False
            for node in range(nodes):
                going |= allowed[i, r, node]
            if first[i, r] == nodes:
                first[i, r] = move
            length = legs[i, current[i, r], move]
            reward[i, r] = -length if going else -(length + legs[i, first[i, r], move])
            current[i, r], done[i, r] = move, not going
    return reward, done
