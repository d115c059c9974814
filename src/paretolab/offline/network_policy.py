"""A trained policy: a network, the scaling of its inputs, and how it picks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from paretolab.offline.policy import Policy
from paretolab.ope.episodes import Flags, Floats
from paretolab.rl.masking import masked_distribution
from paretolab.rl.mlp import Mlps, Scaling
from paretolab.rl.weights import load_weights, save_weights
from paretolab.study.errors import InputError

KIND = "policy for logged transitions"


@dataclass(frozen=True, kw_only=True)
class NetworkPolicy(Policy):
    actor: Mlps
    scaling: Scaling
    greedy: bool = False

    @property
    def sizes(self) -> list[int]:
        """The number of features, the hidden layers' widths, and the number of actions."""
        return self.actor.sizes

    def check_fits(self, features: int, actions: int, source: str) -> None:
        if (self.sizes[0], self.sizes[-1]) != (features, actions):
            raise InputError(
                f"{source}: the policy takes {self.sizes[0]} features and has {self.sizes[-1]} "
                f"actions, but the data has {features} and {actions}. Use logs of one shape, or "
                "set the problem's 'features' (swimmer) or 'actions' (log)."
            )

    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        logits = self.actor.predict(self.scaling(obs, self.actor.flat.device))[0].cpu().double()
        p = masked_distribution(logits, torch.tensor(allowed))[0].numpy()
        return (np.arange(p.shape[1]) == p.argmax(1)[:, None]).astype(float) if self.greedy else p

    def save(self, path: Path, critics: Mlps | None = None) -> None:
        tensors = {f"actor.{name}": t for name, t in self.actor.named().items()}
        if critics:
            tensors |= {f"critics.{name}": t for name, t in critics.named().items()}
        tensors["input_mean"] = torch.tensor(self.scaling.mean)
        tensors["input_deviation"] = torch.tensor(self.scaling.deviation)
        save_weights(path, KIND, tensors, {"sizes": self.sizes, "greedy": self.greedy})

    @classmethod
    def load(cls, path: Path | str) -> Self:
        tensors, description = load_weights(Path(path), KIND)
        try:
            actor = Mlps(1, description["sizes"], np.random.default_rng(0))
            actor.load_named(_under("actor.", tensors))
            scaling = Scaling(tensors["input_mean"].numpy(), tensors["input_deviation"].numpy())
            return cls(actor=actor, scaling=scaling, greedy=description["greedy"])
        except (KeyError, RuntimeError, TypeError, ValueError):
            raise InputError(f"{path}: the weights do not match their description.") from None


def saved_critics(path: Path) -> dict[str, Tensor]:
    """Empty for weights that came from cloning."""
    return _under("critics.", load_weights(path, KIND)[0])


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
