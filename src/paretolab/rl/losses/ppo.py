"""Proximal policy optimisation's objective."""

import torch
from torch import Tensor


def clipped_loss(log_p: Tensor, old_log_p: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Each step's loss, from its action's log-probability now and when it was taken."""
    ratio = (log_p - old_log_p).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def is_clipped(log_p: Tensor, old_log_p: Tensor, clip: float) -> Tensor:
    """Where an action's probability has moved by more than `clip`."""
    return (log_p.detach() - old_log_p).expm1().abs() > clip
