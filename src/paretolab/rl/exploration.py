"""Bonuses for reaching unfamiliar states: random network distillation (RND), and NovelD."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.rl.optimisers.optimiser import Optimiser
from paretolab.rl.weights import seed_weights

_HIDDEN, _FEATURES = 64, 32


def novelty_bonus(now: Tensor, following: Tensor, share_of_now: float, scale: float) -> Tensor:
    """NovelD's bonus from the novelties of a transition's two states. A share of 0 is RND's."""
    return scale * (following - share_of_now * now)


class Distillation:
    """A predictor learns a fixed random network's output, and is wrong where it has not been."""

    def __init__(
        self, inputs: int, learning_rate: float, device: torch.device, rng: np.random.Generator
    ) -> None:
        self._inputs = inputs
        self.fixed = _network(inputs, rng).to(device).requires_grad_(False)
        self.predictor = _network(inputs, rng).to(device)
        self._optimiser = Optimiser(self.predictor, learning_rate)

    @torch.no_grad()
    def novelty(self, states: Tensor) -> Tensor:
        """The squared error for each of (batch, inputs)."""
        return self._error(states)

    def update(self, states: Tensor) -> float:
        loss = self._error(states).mean()
        self._optimiser.step(loss)
        return loss.item()

    def reset(self, rng: np.random.Generator) -> None:
        """Make every state new again."""
        self.predictor.load_state_dict(_network(self._inputs, rng).state_dict())
        self._optimiser.forget()

    def state(self) -> dict[str, Any]:
        return {"fixed": dict(self.fixed.state_dict()), "predictor": self._optimiser.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.fixed.load_state_dict(state["fixed"])
        self._optimiser.restore(state["predictor"])

    def _error(self, states: Tensor) -> Tensor:
        error: Tensor = self.predictor(states) - self.fixed(states)
        return error.square().sum(-1)


def _network(inputs: int, rng: np.random.Generator) -> nn.Module:
    seed_weights(rng)
    first, last = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, _FEATURES)
    for layer in (first, last):
        # Torch's default shrinks the output until the bonus is lost beside any reward.
        nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(first, nn.ReLU(), last)
