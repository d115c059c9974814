"""A problem's dynamics as batched tensors: any number of rollouts for each instance."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from paretolab.errors import InputError
from paretolab.routing.kernels import Play, decide_all
from paretolab.routing.problems.instances import Floats, Instances, Routes

CPU = torch.device("cpu")
_NEAREST = 4


class State(NamedTuple):
    """Each field is (instances, ...), and `allowed` has a last axis of nodes."""

    current: Tensor
    """Before a tour's first move, the number of nodes stands for "nowhere"."""
    first: Tensor
    """Where the route must end."""
    remaining: Tensor
    """What is left of the budget, or 0 without one."""
    allowed: Tensor
    own: tuple[Tensor, ...] = ()
    """Whatever else a kind's `step` must remember. The model does not see it."""

    @property
    def seen(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """All that the model sees, and all that is kept of an episode."""
        return self[:4]

    @staticmethod
    def of(seen: Iterable[Tensor]) -> "State":
        current, first, remaining, allowed = seen
        return State(current, first, remaining, allowed)


class Step(NamedTuple):
    state: State
    reward: Tensor
    done: Tensor


class Environment(ABC):
    """An episode's rewards add up to its objective, or to minus that if less is better.

    An episode that is done while others go on must allow one move, which earns 0 and is done too.
    """

    has_depot: ClassVar[bool] = True
    """Routes start at node 0 and end with a move to it. Otherwise the first move is the start."""
    has_budget: ClassVar[bool] = False
    """The decoder's goal is then the share of `budget` that remains, and otherwise `first`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # An inherited compiled loop would go on playing by the old rules.
        if "play" not in vars(cls):
            cls.play = Environment.play  # type: ignore[method-assign]

    def __init__(self, instances: Instances, device: torch.device = CPU) -> None:
        self.instances, self.device = instances, device
        self.count, self.nodes = len(instances), instances.nodes
        self.points = self.tensor(instances.points)
        x, y = self.points.unbind(-1)
        self.distances = torch.hypot(x[:, None] - x[..., None], y[:, None] - y[..., None])
        self.legs = torch.nn.functional.pad(self.distances, (0, 0, 0, 1))
        """The distances, and a row of 0 from nowhere."""
        self.budget = torch.zeros_like(x[:, 0])
        """(instances,): the most that `State.remaining` can be."""
        self.rows = torch.arange(self.count, device=device)[:, None]
        """Indexes the instances beside an (instances, rollouts) tensor of nodes."""

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32, device=self.device)

    @property
    def max_steps(self) -> int:
        """The most moves of an episode, and the places of a route."""
        return self.nodes

    @abstractmethod
    def start(self, rollouts: int) -> State: ...

    @abstractmethod
    def step(self, state: State, action: Tensor) -> Step:
        """`action` is (instances, rollouts), and must be allowed."""

    def play(self, play: Play) -> None:
        """On a CPU, step the episodes to their end while the compiled decoder chooses the moves.

        A kind may replace this by a compiled loop, which its subclasses do not inherit.
        """
        state = self.start(play.actions.shape[1])
        for step in range(self.max_steps):
            if not state.allowed.any(-1).all():
                raise InputError(f"{type(self).__name__} left an episode with no allowed move.")
            for array, field in zip(play.state, state.seen, strict=True):
                array[...] = field.numpy()
            decide_all(play, step)
            state, reward, done = self.step(state, torch.tensor(play.actions[..., step]))
            play.rewards[..., step], play.discount[..., step] = reward.numpy(), ~done.numpy()
            if done.all():
                return
        raise self.unfinished()

    def routes(self, actions: Tensor) -> Routes:
        """(instances, rollouts, places), from whole episodes' moves."""
        moves: Routes = actions.cpu().numpy()
        if self.has_depot:
            moves = np.concatenate([0 * moves[..., :1], moves[..., :-1]], -1)
        filling = moves[..., :1].repeat(self.max_steps - moves.shape[2], -1)
        return np.concatenate([moves, filling], -1)

    def walk(self, appeal: Callable[[Floats], Floats]) -> Routes:
        """Go to the allowed node of most `appeal`, a function of the distances to the nodes.

        The depot is the last resort.
        """
        state, actions = self.start(1), []
        for _ in range(self.max_steps):
            away = self.legs[self.rows, state.current][:, 0].double().cpu().numpy()
            scores = self.tensor(appeal(away))[:, None]
            if self.has_depot:
                scores[..., 0] = torch.finfo(scores.dtype).min
            actions.append(scores.masked_fill(~state.allowed, -torch.inf).argmax(-1))
            state, _, done = self.step(state, actions[-1])
            if done.all():
                return self.routes(torch.stack(actions, -1))[:, 0]
        raise self.unfinished()

    def unfinished(self) -> InputError:
        return InputError(
            f"{type(self).__name__}: an episode is not done after {self.max_steps} moves. If it "
            "may need more, raise `max_steps`."
        )

    @cached_property
    def spacings(self) -> Tensor:
        """Distances in units of the typical spacing, so that they mean the same at every size."""
        scaled: Tensor = self.distances * self.nodes**0.5
        return scaled

    def features(self) -> Tensor:
        """(instances, nodes, features): the position, and how far the nearest nodes are."""
        nearest = self.spacings.topk(min(_NEAREST + 1, self.nodes), largest=False).values
        ranks = torch.arange(1, _NEAREST + 1, device=self.device).clamp(max=self.nodes - 1)
        return torch.cat([4 * (self.points - 0.5), nearest[..., ranks] - 1], -1)

    def expected_return(self, states: State, actions: Tensor, rewards: Tensor) -> Tensor:
        """A baseline for each state: what the instance's other rollouts earned at the nodes that it
        still allows. Returns alone would mostly measure which nodes are left."""
        return allowed_sum(states, self.usual_rewards(actions, rewards))

    def usual_rewards(self, actions: Tensor, rewards: Tensor) -> Tensor:
        """(instances, rollouts, nodes): the mean that the other rollouts earned at each node."""
        earned = rewards.new_zeros(*actions.shape[:2], self.nodes).scatter_add_(
            -1, actions, rewards
        )
        return (earned.sum(1, keepdim=True) - earned) / (earned.shape[1] - 1)

    def soft_loss(self, p: Tensor, actions: Tensor) -> Tensor:
        """Minus each episode's return, with the gradient that it would have if each choice were
        `p`, (instances, rollouts, steps, nodes). Only a problem that `is_differentiable` has it."""
        raise NotImplementedError


def allowed_sum(states: State, of_nodes: Tensor) -> Tensor:
    """For each step of each rollout, its (instances, rollouts, nodes) values at allowed nodes."""
    return (states.allowed.float() @ of_nodes.unsqueeze(-1)).squeeze(-1)


def make_environment(instances: Instances, device: torch.device = CPU) -> Environment:
    environment: Environment = instances.problem.environment_class()(instances, device)
    return environment
