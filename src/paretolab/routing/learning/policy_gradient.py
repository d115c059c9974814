"""The policy gradient with a return for each step, and no critic."""

import numpy as np
import torch
from torch import Tensor

from paretolab.rl.losses.returns import discounted_sums
from paretolab.routing.learning import signals
from paretolab.routing.learning.settings import PolicyGradientSettings
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.network import Model
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment


class PolicyGradientTrainer(Trainer):
    def __init__(self, settings: PolicyGradientSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._settings = settings

    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        policy = self.model.policy(environment)
        episodes = self.explore(policy, Sampling(rng))
        advantage = discounted_sums(episodes.rewards, self._settings.discount * episodes.discount)
        if self._settings.normalise_advantages:
            advantage = signals.scaled(_centred(advantage, environment, episodes), episodes.live)
        log_p, entropy = signals.choices(policy, episodes)
        gain = advantage * log_p
        if self._settings.push_away:
            gain = torch.where(advantage < 0, -advantage * (-0.99 * log_p.exp()).log1p(), gain)
        return episodes, self.descend(self._settings, -gain, entropy, self.own_moves(episodes))


def _centred(returns: Tensor, environment: Environment, episodes: Episodes) -> Tensor:
    """By the instance's other rollouts, or with only one by the batch's other instances."""
    live = episodes.live
    if returns.shape[1] == 1:
        return returns - signals.shared(returns[:, 0], live[:, 0])
    baseline = environment.expected_return(episodes.states, episodes.actions, episodes.rewards)
    return signals.less_the_others(returns - baseline, live)
