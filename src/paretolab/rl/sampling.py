"""Drawing actions, from probabilities or from their values."""

import numpy as np


def sample(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One index for each row; never one of probability 0."""
    sums = probabilities.cumsum(axis=1)
    drawn: np.ndarray = (sums <= rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)
    return drawn


def epsilon_greedy(
    q: np.ndarray, allowed: np.ndarray, epsilon: float, rng: np.random.Generator
) -> int:
    """For one state. Exploration stays among the allowed actions too."""
    if rng.random() < epsilon:
        return int(rng.choice(np.flatnonzero(allowed)))
    return int(np.where(allowed, q, -np.inf).argmax())


def softmax_action(
    q: np.ndarray, allowed: np.ndarray, temperature: float, rng: np.random.Generator
) -> int:
    """For one state: an allowed action, in proportion to exp(q / temperature)."""
    noisy = q.astype(float) / temperature + rng.gumbel(size=len(q))
    return int(np.where(allowed, noisy, -np.inf).argmax())
