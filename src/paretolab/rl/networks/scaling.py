"""Scaling a network's inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Scaling:
    """Works in double precision, so that a feature with a large offset keeps its detail."""

    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, obs: np.ndarray) -> Self:
        mean, std = obs.mean(0), obs.std(0)
        return cls(mean, np.where(np.ptp(obs, axis=0) > 1e-12 * abs(mean), std, 1.0))

    @classmethod
    def identity(cls, features: int) -> Self:
        return cls(np.zeros(features), np.ones(features))

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        """In single precision. A state that is not known becomes the mean state."""
        scaled: np.ndarray = ((obs - self.mean) / self.std).astype(np.float32, order="C")
        scaled[np.isnan(scaled)] = 0
        return scaled
