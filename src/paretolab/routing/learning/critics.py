"""The two critics. Each maps an environment and states to (scores of moves, values)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from paretolab.routing.model.architecture import Critic
from paretolab.routing.model.encoder import Encoder, feature_count
from paretolab.routing.model.network import Model
from paretolab.routing.problems.environment import Environment, State
from paretolab.routing.problems.problem import RoutingProblem

Q_PER_SCORE = 0.05
"""Scores are on the scale of logits, and moves differ by a few hundredths in return."""
_VALUE_GRADIENT = 0.02
"""The value's far larger errors must not take over the encoder from the moves' leads."""
_LEAK = 0.2


class ReencodingCritic(nn.Module):
    """Writes the state into the nodes' features, and encodes them anew for every state."""

    def __init__(self, problem: RoutingProblem, shape: Critic, twins: int) -> None:
        super().__init__()
        self.encoder = Encoder(feature_count(problem) + 5, shape)
        self.hidden = nn.Sequential()
        for _ in range(2 if shape.activation else 0):
            slope = _LEAK if shape.activation == "leaky" else 0.0
            self.hidden.extend([nn.Linear(shape.width, shape.width), nn.LeakyReLU(slope)])
        self.out = nn.Linear(shape.width, 2 * twins)
        self._flags_allowed = shape.invert_visited

    def forward(self, environment: Environment, state: State) -> tuple[Tensor, Tensor]:
        """In the shapes that `Model` gives."""
        nodes, states = environment.nodes, state.current[0].numel()
        current, first = state.current.flatten(1), state.first.flatten(1)
        allowed = state.allowed.flatten(1, -2).float()
        here, goal = (one_hot(node, nodes + 1)[..., :nodes].float() for node in (current, first))
        remaining = state.remaining.flatten(1).unsqueeze(-1).expand_as(allowed)
        apart = environment.spacings
        flag = allowed if self._flags_allowed else 1 - allowed
        marks = torch.stack([flag, here, goal, remaining, here @ apart], -1)
        fixed = environment.features().unsqueeze(1).expand(-1, states, -1, -1)
        features = torch.cat([fixed, marks], -1).flatten(0, 1)
        encoded = self.hidden(self.encoder(features, apart.repeat_interleave(states, 0)))
        scores, shares = self.out(encoded).movedim(-1, 0).unflatten(1, state.current.shape).chunk(2)
        return scores, shares.sum(-1) / nodes**0.5


class _Negated(nn.Module):
    def __init__(self, critic: nn.Module) -> None:
        super().__init__()
        self.critic = critic

    def forward(self, environment: Environment, state: State) -> tuple[Tensor, Tensor]:
        scores, values = self.critic(environment, state)
        return -scores, -values


def make_critic(actor: Model, shape: Critic, twins_of_q: int = 0) -> nn.Module:
    """A V critic, or with `twins_of_q` that many Q critics on one encoder."""
    twins = max(twins_of_q, 1)
    critic = (
        ReencodingCritic(actor.problem, shape, twins)
        if shape.kind == "reencode"
        else Model(actor.problem, shape, moves=twins_of_q > 0, value=True, twins=twins)
    )
    return (_Negated(critic) if shape.negate else critic).to(actor.device)


def q_values(scores: Tensor, value: Tensor, p: Tensor) -> Tensor:
    """A duelling head: the state's value, and each move's lead over those that `p` plays.

    Centred so, an error in the value pushes no move's score up or down on average.
    """
    value = torch.lerp(value.detach(), value, _VALUE_GRADIENT)
    level = value - Q_PER_SCORE * (p * scores).sum(-1)
    return torch.add(level.unsqueeze(-1), scores, alpha=Q_PER_SCORE)
