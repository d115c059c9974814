"""The travelling salesman's masks and dynamics."""

import numpy as np
import torch
from torch import Tensor

from paretolab.compiling import Compiler
from paretolab.routing.kernels import Play, decide
from paretolab.routing.problems.environment import Environment, State, Step, allowed_sum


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

    def play(self, play: Play) -> None:
        _play(play, self.legs.numpy())

    def expected_return(self, states: State, actions: Tensor, rewards: Tensor) -> Tensor:
        """A leg is charged half to each of its ends, since a tour may run either way."""
        legs = self.distances[self.rows[..., None], actions.roll(1, -1), actions]
        usual = self.usual_rewards(actions, -(legs + legs.roll(-1, -1)) / 2)
        ends = usual.gather(-1, actions[..., :-1]) + usual.gather(-1, states.first[..., 1:])
        expected = allowed_sum(states, usual)
        expected[..., 1:] += ends / 2
        return expected

    def soft_loss(self, p: Tensor, actions: Tensor) -> Tensor:
        """Going to a later city now costs what the 2-opt move does that brings it forward.

        The tour then still visits each city once. Any first city gives the same tour.
        """
        before, after = actions.roll(1, -1), actions.roll(-1, -1)
        rows = self.rows[..., None, None]
        arriving = self.distances[rows, before.unsqueeze(-1), actions.unsqueeze(-2)]
        leaving = self.distances[rows, actions.unsqueeze(-1), after.unsqueeze(-2)]
        legs_in, legs_out = arriving.diagonal(0, -2, -1), leaving.diagonal(0, -2, -1)
        # By step, and by the place in the tour of the city that is taken instead.
        change = (arriving + leaving - legs_in.unsqueeze(-1) - legs_out.unsqueeze(-2)).triu(1)
        in_order = p.gather(-1, actions.unsqueeze(-2).expand_as(p))
        expected = (in_order * change)[..., 1:, :].sum((-1, -2))
        return legs_in.sum(-1) + expected - expected.detach()


@Compiler()
def _play(play: Play, legs: np.ndarray) -> None:
    """One instance at a time, so that its tables stay in the processor's cache."""
    current, first, _, allowed = play.state
    actions, rewards, discount = play.actions, play.rewards, play.discount
    count, rollouts, nodes = allowed.shape
    for i in range(count):
        for step in range(nodes):
            decide(play, i, step)
            for r in range(rollouts):
                move, done = actions[i, r, step], step == nodes - 1
                first[i, r] = first[i, r] if step else move
                length = legs[i, current[i, r], move]
                rewards[i, r, step] = -(length + legs[i, first[i, r], move]) if done else -length
                current[i, r], allowed[i, r, move], discount[i, r, step] = move, False, not done
