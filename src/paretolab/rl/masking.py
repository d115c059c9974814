"""Distributions over allowed actions. A mask is True where an action is allowed."""

import torch
from torch import Tensor


def masked_distribution(logits: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
    """Probabilities and their logarithms over the last axis.

    Both are 0 where an action is not allowed, so that expectations and their gradients stay finite.
    """
    log_p = torch.where(allowed, logits, -torch.inf).log_softmax(-1)
    return log_p.exp(), torch.where(allowed, log_p, 0.0)


def bounded_distribution(logits: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
    """The same for logits that are all finite, at twice the speed for large batches on a CPU."""
    mask = allowed.view(torch.uint8).to(logits.dtype)
    lowered = torch.add(logits, 1 - mask, alpha=-1e9)
    return lowered.softmax(-1), lowered.log_softmax(-1) * mask


def entropy(p: Tensor, log_p: Tensor) -> Tensor:
    return -(p * log_p).sum(-1)


def chosen(values: Tensor, action: Tensor) -> Tensor:
    """`values` (..., batch, actions) at `action`, which is (batch,) or (..., batch)."""
    return values.gather(-1, action.expand(values.shape[:-1]).unsqueeze(-1)).squeeze(-1)


def negative_log_likelihood(logits: Tensor, allowed: Tensor, action: Tensor) -> Tensor:
    """Of each action. A forced action costs nothing, and teaches nothing."""
    return -chosen(masked_distribution(logits, allowed)[1], action)
