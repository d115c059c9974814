"""Playing episodes to their end."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paretolab.routing import kernels
from paretolab.routing.model.network import Policy
from paretolab.routing.model.tables import as_array
from paretolab.routing.problems.environment import State

FREE = -1
"""In place of a first move that the policy chooses."""


class Episodes(NamedTuple):
    """Each tensor is (instances, rollouts, steps), and `states.allowed` has an axis of nodes."""

    states: State
    """Before each step."""
    actions: Tensor
    rewards: Tensor
    discount: Tensor
    """0 at an episode's last step and after it, and otherwise 1."""

    @property
    def live(self) -> Tensor:
        """1 for the steps of an episode, and 0 for those that fill it up to the longest."""
        return torch.nn.functional.pad(self.discount[..., :-1], (1, 0), value=1)

    @property
    def returns(self) -> Tensor:
        return self.rewards.sum(-1)

    def trimmed(self) -> "Episodes":
        """Without the steps after the longest episode."""
        steps = int(self.discount.sum(-1).max()) + 1
        states = State.of(field[:, :, :steps].contiguous() for field in self.states.seen)
        return Episodes(states, *(field[..., :steps].contiguous() for field in self[1:]))


@dataclass(frozen=True)
class Sampling:
    """A `share` of the moves is drawn from softmax(scores / temperature). The rest are greedy."""

    rng: np.random.Generator
    share: float = 1.0
    temperature: float = 1.0

    def draws(self, shape: tuple[int, ...]) -> np.ndarray:
        """The quantile of each move, or more than 1 for the best."""
        return (1 - self.rng.random(shape, np.float32)) / np.float32(max(self.share, 1e-9))


@torch.no_grad()
def best_first_moves(policy: Policy, count: int) -> Tensor:
    """The `count` allowed first moves that score highest, (instances, count), the best first.

    Where fewer are allowed, the best stands in for the rest.
    """
    state = policy.environment.start(1)
    scores = policy.scores(state)[:, 0]
    if policy.environment.has_depot:  # staying there is the last resort
        scores[:, 0] = torch.finfo(scores.dtype).min
    scores = torch.where(state.allowed[:, 0], scores, -torch.inf)
    ordered, moves = scores.sort(dim=-1, descending=True, stable=True)
    return torch.where(ordered.isfinite(), moves, moves[:, :1])[:, :count]


@torch.no_grad()
def play(
    policy: Policy,
    rollouts: int,
    sampling: Sampling | None = None,
    first_moves: Tensor | None = None,
    keep_states: bool = True,
    compiled: bool = True,
) -> Episodes:
    """Greedy without `sampling`. Without `keep_states`, `states` holds only the first."""
    environment = policy.environment
    shape = (environment.count, rollouts, environment.max_steps)
    draws = sampling.draws(shape) if sampling else np.full(shape, 2, np.float32)
    temperature = sampling.temperature if sampling else 1.0
    if first_moves is None:
        first_moves = torch.full(shape[:2], FREE, device=environment.device)
    playing = _play_compiled if compiled and environment.device.type == "cpu" else _play_in_torch
    return playing(policy, torch.from_numpy(draws), temperature, first_moves, keep_states)


def _play_in_torch(
    policy: Policy, draws: Tensor, temperature: float, first_moves: Tensor, keep_states: bool
) -> Episodes:
    environment = policy.environment
    state = environment.start(draws.shape[1])
    states, actions, rewards, ends = [state.seen], [], [], []
    for step, draw in enumerate(draws.to(environment.device).unbind(-1)):
        scores = torch.where(state.allowed, policy.scores(state, compiled=False), -torch.inf)
        sums = (scores / temperature).softmax(-1).cumsum(-1)
        reached = state.allowed & (sums >= draw.unsqueeze(-1) * sums[..., -1:])
        action = torch.where(reached.any(-1), reached.byte().argmax(-1), scores.argmax(-1))
        if step == 0:
            action = torch.where(first_moves == FREE, action, first_moves)
        state, reward, done = environment.step(state, action)
        actions.append(action)
        rewards.append(reward)
        ends.append(done)
        if done.all():
            break
        if keep_states:
            states.append(state.seen)
    else:
        raise environment.unfinished()
    history = State.of(torch.stack(field, 2) for field in zip(*states, strict=True))
    discount = 1 - torch.stack(ends, 2).float()
    return Episodes(history, torch.stack(actions, 2), torch.stack(rewards, 2), discount)


def _play_compiled(
    policy: Policy, draws: Tensor, temperature: float, first_moves: Tensor, keep_states: bool
) -> Episodes:
    environment = policy.environment
    count, rollouts, steps = draws.shape
    start = environment.start(rollouts)
    kept = (count, rollouts, steps if keep_states else 1)
    history = State.of(field.new_empty(*kept, *field.shape[2:]) for field in start.seen)
    actions = torch.zeros_like(draws, dtype=torch.long)
    rewards, discount = torch.zeros_like(draws), torch.zeros_like(draws)
    tables = policy.tables.arrays()
    environment.play(
        kernels.Play(
            tables=tables,
            has_budget=environment.has_budget,
            budget=as_array(environment.budget),
            clip=float(policy.clip or 0),
            temperature=float(temperature),
            draws=as_array(draws),
            first_moves=as_array(first_moves),
            state=tuple(as_array(field).copy() for field in start.seen),
            history=tuple(map(as_array, history.seen)),
            actions=actions.numpy(),
            rewards=rewards.numpy(),
            discount=discount.numpy(),
            scratch=kernels.scratch(*tables[:2], rollouts),
        )
    )
    return Episodes(history, actions, rewards, discount).trimmed()
