"""A2C and PPO, which differ in how the actor uses a batch's advantages."""

import numpy as np
import torch
from torch import Tensor

from paretolab.rl.losses.ppo import clipped_loss, is_clipped
from paretolab.rl.losses.returns import gae
from paretolab.routing.learning import signals
from paretolab.routing.learning.settings import A2cSettings, PpoSettings
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.network import Model, Policy
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment

_SHARED_ERROR_WEIGHT = 0.1


class A2cTrainer(Trainer):
    def __init__(self, settings: A2cSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._settings = settings
        self._critic, self._critic_optimiser = self.add_critic(settings)

    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        policy = self.model.policy(environment)
        episodes = self.explore(policy, Sampling(rng))
        s, live = self._settings, episodes.live
        value = self._critic(environment, episodes.states)[1][0]
        known, discount = value.detach(), s.discount * episodes.discount
        after_end = torch.zeros_like(known[..., 0])
        advantage = gae(episodes.rewards, discount, known, after_end, s.gae_lambda)
        critic_loss = signals.regression_loss(value - known - advantage, live, _SHARED_ERROR_WEIGHT)
        self._critic_optimiser.step(critic_loss)
        if s.normalise_advantages:
            advantage = signals.scaled(signals.less_the_others(advantage, live), live)
        return episodes, self._improve(policy, episodes, advantage) | {"critic_loss": critic_loss}

    def _improve(self, policy: Policy, episodes: Episodes, advantage: Tensor) -> Metrics:
        log_p, entropy = signals.choices(policy, episodes)
        return self.descend(self._settings, -advantage * log_p, entropy, self.own_moves(episodes))


class PpoTrainer(A2cTrainer):
    _settings: PpoSettings

    def _improve(self, policy: Policy, episodes: Episodes, advantage: Tensor) -> Metrics:
        clip, own = self._settings.clip, self.own_moves(episodes)
        log_p, entropy = signals.choices(policy, episodes)
        played = log_p.detach()
        for done in range(self._settings.passes):
            if done:
                log_p, entropy = signals.choices(self.model.policy(policy.environment), episodes)
            metrics = self.descend(
                self._settings, clipped_loss(log_p, played, advantage, clip), entropy, own
            )
        return metrics | {"clipped_share": signals.mean(is_clipped(log_p, played, clip), own)}
