"""REINFORCE on whole routes, with each of its baselines."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paretolab.routing.learning import signals
from paretolab.routing.learning.settings import ReinforceSettings
from paretolab.routing.learning.trainer import Metrics, Trainer
from paretolab.routing.model.network import Model
from paretolab.routing.model.rollouts import Episodes, Sampling, play
from paretolab.routing.problems.environment import Environment

_DECAY = 0.8


class ReinforceTrainer(Trainer):
    def __init__(self, settings: ReinforceSettings, model: Model) -> None:
        super().__init__(settings, model)
        self._settings = s = settings
        self._means: dict[int, float] = {}
        """The running mean for each turn in the mix of sizes and prizes."""
        self._best = copy.deepcopy(model).eval() if s.baseline == "rollout" else None
        if s.has_critic:
            self._critic, self._critic_optimiser = self.add_critic(settings)

    def update(
        self, environment: Environment, rng: np.random.Generator
    ) -> tuple[Episodes, Metrics]:
        policy = self.model.policy(environment)
        episodes = self.explore(policy, Sampling(rng))
        returns = episodes.returns.unsqueeze(-1)
        advantage = self._advantage(environment, returns)
        if self._settings.normalise_advantages:
            advantage = signals.scaled(advantage, torch.ones_like(returns))
        log_p, entropy = signals.choices(policy, episodes)
        own = self.own_moves(episodes)
        return episodes, self.descend(self._settings, -advantage * log_p, entropy, own)

    def _advantage(self, environment: Environment, returns: Tensor) -> Tensor:
        match self._settings.baseline:
            case "shared":
                return signals.less_the_others(returns, torch.ones_like(returns))
            case "rollout":
                assert self._best is not None
                with torch.no_grad():
                    greedy = play(self._best.policy(environment), 1, keep_states=False)
                return returns - greedy.returns.unsqueeze(-1)
            case "critic":
                value: Tensor = self._critic(environment, environment.start(1))[1][0]
                error = returns - value.unsqueeze(-1)
                self._critic_optimiser.step(error.square().mean())
                return error.detach()
            case "exponential":
                s, latest = self._settings, float(returns.mean())
                turn = self.step % (len(s.sizes or [0]) * len(s.prizes or [0]))
                before = self._means.get(turn, latest)
                self._means[turn] = _DECAY * before + (1 - _DECAY) * latest
                return returns - before
        return returns

    def validated_best(self) -> None:
        if self._best is not None:
            self._best.load_state_dict(self.model.state_dict())

    def state(self) -> dict[str, Any]:
        best = self._best and dict(self._best.state_dict())
        return super().state() | {"means": self._means, "best": best}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._means = state["means"]
        if self._best is not None:
            self._best.load_state_dict(state["best"])
