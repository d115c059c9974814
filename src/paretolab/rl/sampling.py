"""Drawing from discrete distributions."""

import numpy as np


def sample(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One index for each row; never one of probability 0."""
    sums = probabilities.cumsum(axis=1)
    drawn: np.ndarray = (sums <= rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)
    return drawn
