"""Deep Q-learning's targets and its way of acting."""

import math

import numpy as np
import torch
from torch import Tensor


def q_target(reward: Tensor, discount: Tensor, target_q: Tensor, allowed: Tensor) -> Tensor:
    """The reward, plus the discounted value of the best allowed action in the next state.

    `reward` and `discount` (0 at a terminal) are (batch,); the rest are (batch, actions).
    """
    best = target_q.masked_fill(~allowed, -torch.inf).amax(-1)
    return reward + discount * torch.where(allowed.any(-1), best, 0.0)


def decayed(first: float, last: float, time_constant: float, step: int) -> float:
    return last + (first - last) * math.exp(-step / time_constant)


def epsilon_greedy(
    q: np.ndarray, allowed: np.ndarray, epsilon: float, rng: np.random.Generator
) -> int:
    """For one state. Exploration stays among the allowed actions too."""
    if rng.random() < epsilon:
        return int(rng.choice(np.flatnonzero(allowed)))
    return int(np.where(allowed, q, -np.inf).argmax())
