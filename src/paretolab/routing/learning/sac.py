"""Discrete soft actor-critic."""

from typing import Any

import numpy as np
import torch

from paretolab.rl.losses.sac import actor_loss, soft_value
from paretolab.rl.masking import bounded_distribution, entropy
from paretolab.rl.optimisers.temperature import Temperature
from paretolab.routing.learning import signals
from paretolab.routing.learning.critics import q_values
from paretolab.routing.learning.off_policy import QFitting, following
from paretolab.routing.learning.settings import SacSettings
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.network import Model
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment

_TEMPERATURE_BOUNDS = (1e-4, 10.0)


class SacTrainer(Trainer):
    greedy_start = True

    def __init__(self, settings: SacSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._settings = s = settings
        self._critics, self._critic_optimiser = self.add_critic(s, twins_of_q=2)
        self._fitting = QFitting(s, self._critics)
        rate = s.temperature_learning_rate
        self._temperature = Temperature(s.temperature, rate, _TEMPERATURE_BOUNDS)

    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        with torch.no_grad():
            played = self.explore(self.model.policy(environment), Sampling(rng))
        environment, episodes = self._fitting.replay.exchange(environment, played, rng)
        allowed, temperature = episodes.states.allowed, self._temperature.value

        scores = self.model.policy(environment).scores(episodes.states)
        p, log_p = bounded_distribution(scores, allowed)
        moves, value = self._critics(environment, episodes.states)
        q = q_values(moves, value, p.detach())
        self._fitting.follow(self.step)
        target_q = self._fitting.target_q(environment, episodes, p.detach())
        value = soft_value(p.detach(), log_p.detach(), target_q, temperature)
        one_step = episodes.rewards + self._settings.discount * episodes.discount * following(value)
        critic_loss = self._fitting.loss(q, target_q.amin(0), one_step, episodes)
        self._critic_optimiser.step(critic_loss)
        own = slice(not environment.has_depot, None)  # a free start is not the actor's to learn
        loss = actor_loss(p[:, :, own], log_p[:, :, own], q[..., own, :], temperature)
        self.optimiser.step(loss)

        reached = float(signals.mean(entropy(p, log_p).detach(), episodes.live))
        largest = float(signals.mean(allowed.sum(-1).log(), episodes.live))
        self._temperature.learn(reached, self._settings.target_entropy_ratio * largest)
        losses = {"actor_loss": loss, "critic_loss": critic_loss}
        return played, {**losses, "entropy": reached, "temperature": temperature}

    def state(self) -> dict[str, Any]:
        return super().state() | self._fitting.state() | {"temperature": self._temperature.state()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._fitting.restore(state)
        self._temperature.restore(state["temperature"])
