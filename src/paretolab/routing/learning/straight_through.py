"""Descending a tour's length through its hard choices."""

import numpy as np

from paretolab.rl.masking import bounded_distribution
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.rollouts import Episodes, Sampling
from paretolab.routing.problems.environment import Environment


class StraightThroughTrainer(Trainer):
    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        policy = self.model.policy(environment)
        episodes = self.explore(policy, Sampling(rng))
        p, _ = bounded_distribution(policy.scores(episodes.states), episodes.states.allowed)
        loss = environment.soft_loss(p, episodes.actions).mean()
        self.optimiser.step(loss)
        return episodes, {"actor_loss": loss}
