"""What every algorithm has: the model, its optimisers, and a way to play a batch."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.rl.optimisers.optimiser import Optimiser
from paretolab.rl.optimisers.schedules import Schedule, rate_share
from paretolab.routing.learning import signals
from paretolab.routing.learning.critics import make_critic
from paretolab.routing.learning.settings import CriticSettings, EntropySettings, ModelSettings
from paretolab.routing.model.network import Model, Policy
from paretolab.routing.model.rollouts import FREE, Episodes, Sampling, best_first_moves, play
from paretolab.routing.problems.environment import Environment

Metrics = dict[str, Tensor | float]


class Trainer(ABC):
    greedy_start: ClassVar[bool] = False
    """A tour's first city is free, so values cannot tell them apart. A method that acts on values
    would wander over all of them, and have to learn the tour from each."""

    def __init__(self, settings: ModelSettings, model: Model) -> None:
        self.model, self._common = model, settings
        self.step = 0
        self._optimisers: list[tuple[Optimiser, float, Schedule]] = []
        self._forced = settings.forced_rollouts
        self.optimiser = self.optimiser_for(model, settings.learning_rate)

    @property
    def progress(self) -> float:
        return self.step / self._common.steps

    @abstractmethod
    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        """Play the batch, and learn."""

    def validated_best(self) -> None:  # noqa: B027 - few algorithms care
        """Called when the model is the best so far."""

    def state(self) -> dict[str, Any]:
        return {"optimisers": [optimiser.state() for optimiser, _, _ in self._optimisers]}

    def restore(self, state: dict[str, Any]) -> None:
        for (optimiser, _, _), saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.restore(saved)

    def optimiser_for(
        self, network: nn.Module, rate: float, schedule: Schedule | None = None
    ) -> Optimiser:
        """One that is scheduled and saved with the trainer."""
        s = self._common
        optimiser = Optimiser(network, rate, s.optimiser, max_norm=s.gradient_norm)
        self._optimisers.append((optimiser, rate, schedule or s.schedule))
        return optimiser

    def add_critic(
        self, settings: CriticSettings, twins_of_q: int = 0
    ) -> tuple[nn.Module, Optimiser]:
        critic = make_critic(self.model, settings.critic, twins_of_q)
        rate = settings.critic_learning_rate
        return critic, self.optimiser_for(critic, rate, settings.critic_schedule)

    def descend(
        self,
        settings: EntropySettings,
        losses: Tensor,
        entropy: Tensor,
        own: Tensor,
    ) -> Metrics:
        """Update the policy on the `own` steps' losses, less the entropy bonus."""
        bonus = settings.entropy_weight(self.model.problem, self.progress)
        loss = signals.mean(losses - bonus * entropy, own)
        self.optimiser.step(loss)
        return {"actor_loss": loss, "entropy": signals.mean(entropy, own)}

    def begin(self, step: int) -> None:
        s = self._common
        self.step = step
        for optimiser, rate, schedule in self._optimisers:
            share = rate_share(schedule, step, s.steps, s.lowest_rate, s.cycles)
            optimiser.set_learning_rate(rate * share)

    def explore(self, policy: Policy, sampling: Sampling) -> Episodes:
        environment, rollouts = policy.environment, self._common.rollouts
        moves = torch.full((environment.count, rollouts), FREE, device=environment.device)
        if self.greedy_start and not environment.has_depot:
            moves[:] = best_first_moves(policy, 1)
        if self._forced:
            allowed = environment.start(1).allowed[:, 0].cpu().numpy().copy()
            allowed[:, 0] &= not environment.has_depot  # staying at the depot is no start
            order = np.argsort(sampling.rng.random(allowed.shape) - allowed)
            choices = allowed.sum(1, keepdims=True)
            spread = np.take_along_axis(order, np.arange(self._forced) % choices.clip(1), 1)
            moves[:, : self._forced] = torch.from_numpy(np.where(choices > 0, spread, FREE))
        return play(policy, rollouts, sampling, moves)

    def own_moves(self, episodes: Episodes) -> Tensor:
        """1 for the steps that the policy chose, and 0 for forced starts and after the end."""
        own = episodes.live
        own[:, : self._forced, 0] = 0
        return own
