"""Descending a tour's length through its hard choices."""

import numpy as np
from torch import Tensor
from torch.nn.functional import one_hot

from paretolab.rl.masking import bounded_distribution
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment


def soft_length(p: Tensor, actions: Tensor, distances: Tensor) -> Tensor:
    """Each tour's length, with the gradient that it would have if each choice were `p`.

    `p` is (instances, rollouts, steps, nodes).
    """
    picked = one_hot(actions, p.shape[-1]) + (p - p.detach())
    return ((picked @ distances.unsqueeze(1)) * picked.roll(-1, 2)).sum((-1, -2))


class StraightThroughTrainer(Trainer):
    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        policy = self.model.policy(environment)
        episodes = self.explore(policy, Sampling(rng))
        p, _ = bounded_distribution(policy.scores(episodes.states), episodes.states.allowed)
        loss = soft_length(p, episodes.actions, environment.distances).mean()
        self.optimiser.step(loss)
        return episodes, {"actor_loss": loss}
