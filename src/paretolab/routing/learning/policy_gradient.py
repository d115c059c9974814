"""The policy gradient with a return for each step, and no critic."""

import numpy as np
import torch
from torch import Tensor

from paretolab.rl.losses.returns import discounted_sums
from paretolab.routing.learning import signals
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.methods import PolicyGradient
from paretolab.routing.model.network import Model
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment


class PolicyGradientTrainer(Trainer):
    def __init__(self, settings: PolicyGradient, model: Model) -> None:
        super().__init__(settings, model)
        self._settings = settings

    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        policy = self.model.policy(environment)
        episodes = self.explore(policy, Sampling(rng))
        live, own = episodes.live, self.own_moves(episodes)
        advantage = discounted_sums(episodes.rewards, episodes.discount)
        if advantage.shape[1] > 1:
            baseline = expected_return(environment, episodes)
            advantage = signals.less_the_others(advantage - baseline, live)
        else:
            advantage = advantage - signals.shared(advantage[:, 0], live[:, 0])
        advantage = signals.scaled(advantage, live)
        log_p, entropy = signals.choices(policy, episodes)
        gain = advantage * log_p
        if self._settings.push_away:
            gain = torch.where(advantage < 0, -advantage * (-0.99 * log_p.exp()).log1p(), gain)
        return episodes, self.descend(self._settings, -gain, entropy, own)


def expected_return(environment: Environment, episodes: Episodes) -> Tensor:
    """A baseline for each state: what the instance's other rollouts earned at the nodes that it
    still allows. Returns alone would mostly measure which nodes are left."""
    rewards, states = episodes.rewards, episodes.states
    if environment.kind == "tsp":
        # A leg is charged half to each of its ends, since a tour may run either way.
        rows = torch.arange(environment.count, device=environment.device)[:, None, None]
        legs = environment.distances[rows, episodes.actions.roll(1, -1), episodes.actions]
        rewards = -(legs + legs.roll(-1, -1)) / 2
    earned = torch.zeros_like(states.allowed[:, :, 0], dtype=rewards.dtype)
    earned.scatter_(-1, episodes.actions, rewards)
    usual = (earned.sum(1, keepdim=True) - earned) / (earned.shape[1] - 1)
    expected = (states.allowed.float() @ usual.unsqueeze(-1)).squeeze(-1)
    if environment.kind == "tsp":
        ends = usual.gather(-1, episodes.actions[..., :-1]) + usual.gather(
            -1, states.first[..., 1:]
        )
        expected[..., 1:] += ends / 2
    return expected
