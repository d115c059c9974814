"""Estimating the logger's probabilities, for logs that lack them."""

import numpy as np
import torch

from paretolab.ope.episodes import Episodes, Floats
from paretolab.ope.folds import Folds
from paretolab.rl.adam import AdamW, require_finite
from paretolab.rl.masking import negative_log_likelihood
from paretolab.rl.mlp import Mlps, Scaling
from paretolab.study.context import named_rng

FLOOR = 1e-3
"""The least probability that is returned, which keeps one surprise from owning an estimate."""

_FOLDS, _HIDDEN, _BATCH_SIZE, _LEARNING_RATE = 3, (64, 64), 256, 2e-3
_ROUNDS, _STEPS_PER_ROUND, _PATIENCE = 40, 100, 5


def estimate_probabilities(episodes: Episodes, seed: int) -> Floats:
    """The probability of each logged action, from a classifier that did not see its group.

    The classifier starts as the uniform policy, and the round that predicts best is kept.
    """
    decisions = episodes.mask().sum(axis=1) > 1
    if not decisions.any():
        return np.ones(episodes.steps)
    rng = named_rng(seed, "logger model")
    folds = Folds(episodes, _FOLDS, decisions.astype(float), seed)
    network = Mlps(folds.count, [episodes.features, *_HIDDEN, episodes.action_count], rng)
    network.start_at_zero()
    optimiser = AdamW(network.flat, _LEARNING_RATE)
    obs = Scaling.of(episodes.obs)(episodes.obs)
    allowed, action = torch.tensor(episodes.mask()), torch.tensor(episodes.action)

    def held_out_losses() -> Floats:
        logits = network.predict(obs)[folds.of_row, np.arange(episodes.steps)]
        return negative_log_likelihood(logits.double(), allowed, action).numpy()

    best, best_round = held_out_losses(), 0
    for round_ in range(1, _ROUNDS + 1):
        for step in range((round_ - 1) * _STEPS_PER_ROUND, round_ * _STEPS_PER_ROUND):
            rows = folds.sample(_BATCH_SIZE, rng)
            loss = negative_log_likelihood(network(obs[rows]), allowed[rows], action[rows]).mean()
            require_finite(loss.item(), "the loss of the logger's model", step + 1)
            loss.backward()
            optimiser.step()
        losses = held_out_losses()
        if losses.mean() < best.mean():
            best, best_round = losses, round_
        elif round_ - best_round >= _PATIENCE:
            break
    return np.maximum(np.exp(-best), FLOOR)
