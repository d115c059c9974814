"""REINFORCE's loss."""

from torch import Tensor

from paretolab.rl.masking import chosen


def reinforce_loss(logits: Tensor, picks: Tensor, advantage: float) -> Tensor:
    """For independent picks, (groups,), each from its row of `logits`, (groups, choices)."""
    return -advantage * chosen(logits.log_softmax(-1), picks).sum()
