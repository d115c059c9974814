"""A network that predicts a tree's area and delay, in percent of Wallace's."""

import math
from pathlib import Path

import numpy as np
import torch
from scipy.special import huber
from torch import Tensor, nn

from paretolab.circuit.search.learning.encoders import Residual
from paretolab.circuit.settings.search_parts import ModelBased, Pretrained
from paretolab.rl.finite import require_finite
from paretolab.rl.optimisers.optimiser import Optimiser
from paretolab.rl.weights import save_weights, seed_weights
from paretolab.storage.checkpoint import State

_ROWS_AT_ONCE = 1024


class _Network(nn.Module):
    """Area is nearly a sum over the adders, and delay nearly a maximum over the columns."""

    origin: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(self, origin: np.ndarray, width: int, blocks: int) -> None:
        super().__init__()
        _, stages, columns = origin.shape
        self.register_buffer("origin", torch.tensor(origin).float())
        self.register_buffer("mean", torch.zeros(2))
        self.register_buffer("deviation", torch.ones(2))
        self.encoder = Residual(stages, columns, width, blocks)
        self.by_column = nn.Linear(width, 4)
        self.by_count = nn.Linear(2, 2)

    def forward(self, states: Tensor) -> Tensor:
        """Standardised."""
        picture = states - self.origin
        root = math.sqrt(picture.shape[-1])
        summed, peaked = self.by_column(self.encoder(picture).relu()).chunk(2, -1)
        counted: Tensor = self.by_count(picture.sum((2, 3)) / root)
        result: Tensor = counted + summed.sum(1) / root + peaked.logsumexp(1) - 2 * math.log(root)
        return result


class Surrogate:
    def __init__(
        self,
        settings: ModelBased | Pretrained,
        origin: np.ndarray,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._device, self.updates = settings, device, 0
        seed_weights(rng)
        self._network = _Network(origin, settings.width, settings.blocks).to(device)
        self._optimiser = Optimiser(self._network, settings.learning_rate)

    def fit(
        self, states: np.ndarray, values: np.ndarray, updates: int, rng: np.random.Generator
    ) -> float:
        """Go on fitting `values`, (trees, 2). Returns the last loss. The first fit scales."""
        s, network, loss = self._settings, self._network, math.nan
        inputs = torch.as_tensor(states, device=self._device)
        wanted = torch.as_tensor(values, dtype=torch.float32, device=self._device)
        if not self.updates:
            network.mean.copy_(wanted.mean(0))
            network.deviation.copy_(wanted.std(0, correction=0).clamp(min=1e-3))
        wanted = (wanted - network.mean) / network.deviation
        for _ in range(updates):
            rows = torch.as_tensor(rng.integers(len(states), size=s.batch_size))
            error = nn.functional.huber_loss(network(inputs[rows]), wanted[rows])
            self.updates, loss = self.updates + 1, error.item()
            require_finite(loss, "the surrogate's loss", self.updates)
            self._optimiser.step(error)
            if self.updates % s.decay_every == 0:
                decays = self.updates // s.decay_every
                self._optimiser.set_learning_rate(s.learning_rate * s.decay**decays)
        return loss

    def losses(self, states: np.ndarray, values: np.ndarray) -> list[float]:
        """Of area and of delay, which `fit` lowers the mean of."""
        errors = (self.predict(states) - values) / self._network.deviation.cpu().numpy()
        return [float(huber(1.0, column).mean()) for column in errors.T]

    @torch.no_grad()
    def predict(self, states: np.ndarray) -> np.ndarray:
        """(trees, 2)."""
        network, inputs = self._network, torch.as_tensor(states, device=self._device)
        standardised = torch.cat([network(rows) for rows in inputs.split(_ROWS_AT_ONCE)])
        return (network.mean + network.deviation * standardised).cpu().double().numpy()

    def save(self, path: Path) -> None:
        shape = {"width": self._settings.width, "blocks": self._settings.blocks}
        save_weights(path, "tree surrogate", self._network.state_dict(), shape)

    def state(self) -> State:
        return {"network": self._optimiser.state(), "updates": self.updates}

    def restore(self, state: State) -> None:
        self._optimiser.restore(state["network"])
        self.updates = state["updates"]
