"""REINFORCE for choices that are each rewarded before the next is made."""

from dataclasses import astuple
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.rl.losses.reinforce import reinforce_loss
from paretolab.rl.moments import Moments
from paretolab.rl.optimisers.optimiser import Optimiser
from paretolab.rl.weights import seed_weights

_HIDDEN = 32


class Chooser:
    """An MLP that picks one of `choices` in each of `groups`. It starts out uniform."""

    def __init__(
        self, inputs: int, groups: int, choices: int, learning_rate: float, rng: np.random.Generator
    ) -> None:
        seed_weights(rng)
        last = nn.Linear(_HIDDEN, groups * choices)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self._network = nn.Sequential(
            nn.Linear(inputs, _HIDDEN), nn.Tanh(), last, nn.Unflatten(0, (groups, choices))
        )
        self._optimiser = Optimiser(self._network, learning_rate)
        self._rewards = Moments()

    @torch.no_grad()
    def chances(self, features: np.ndarray) -> np.ndarray:
        """(groups, choices)."""
        return self._logits(features).double().softmax(-1).numpy()

    def learn(self, features: np.ndarray, picks: np.ndarray, reward: float) -> float:
        """Returns the loss. The advantage is the reward, standardised by all rewards so far."""
        self._rewards.add(reward)
        advantage = (reward - self._rewards.mean) / self._rewards.std
        loss = reinforce_loss(self._logits(features), torch.as_tensor(picks), advantage)
        self._optimiser.step(loss)
        return loss.item()

    def state(self) -> dict[str, Any]:
        return {"network": self._optimiser.state(), "rewards": astuple(self._rewards)}

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state["network"])
        self._rewards = Moments(*state["rewards"])

    def _logits(self, features: np.ndarray) -> Tensor:
        logits: Tensor = self._network(torch.as_tensor(features, dtype=torch.float32))
        return logits
