"""Double Q-learning, with the attention model as the Q network."""

from typing import Any

import numpy as np
import torch

from paretolab.rl.losses.dqn import double_q_target
from paretolab.rl.optimisers.schedules import decayed
from paretolab.routing.learning.critics import Q_PER_SCORE, q_values
from paretolab.routing.learning.off_policy import QFitting, following
from paretolab.routing.learning.settings import DqnSettings
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.network import Model
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment

_UNIFORM, _BARRED = 1e6, 1e20


class DqnTrainer(Trainer):
    greedy_start = True

    def __init__(self, settings: DqnSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._settings, self._fitting = settings, QFitting(settings, model)

    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        s = self._settings
        epsilon = decayed(*s.epsilon, s.steps / 4, self.step)
        softness = s.exploration_temperature or self.model.problem.exploration_temperature
        temperature = _UNIFORM if s.exploration == "uniform" else softness / Q_PER_SCORE
        with torch.no_grad():
            played = self.explore(
                self.model.policy(environment), Sampling(rng, epsilon, temperature)
            )
        environment, episodes = self._fitting.replay.exchange(environment, played, rng)

        scores, value = self.model(environment, episodes.states)
        lowered = torch.add(scores[0].detach(), ~episodes.states.allowed, alpha=-_BARRED)
        p = (lowered / temperature).softmax(-1).mul_(epsilon)
        p.scatter_(-1, lowered.argmax(-1, keepdim=True), 1 - epsilon, reduce="add")
        q = q_values(scores, value, p)
        self._fitting.follow(self.step)
        (target_q,) = self._fitting.target_q(environment, episodes, p)
        nexts = map(following, (q[0].detach(), target_q, episodes.states.allowed))
        one_step = double_q_target(episodes.rewards, s.discount * episodes.discount, *nexts)
        loss = self._fitting.loss(q, target_q, one_step, episodes)
        self.optimiser.step(loss)
        return played, {"critic_loss": loss, "epsilon": epsilon}

    def state(self) -> dict[str, Any]:
        return super().state() | self._fitting.state()

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._fitting.restore(state)
