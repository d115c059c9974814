"""Returns and advantages. Time is the last axis, and `discount` is 0 at an episode's end."""

import torch
from torch import Tensor


def discounted_sums(terms: Tensor, discount: Tensor) -> Tensor:
    """For each step, its term and the discounted terms of all later steps."""
    total = torch.zeros_like(terms[..., 0])
    sums = []
    for term, factor in zip(terms.unbind(-1)[::-1], discount.unbind(-1)[::-1], strict=True):
        total = torch.addcmul(term, factor, total)
        sums.append(total)
    return torch.stack(sums[::-1], -1)


def gae(reward: Tensor, discount: Tensor, value: Tensor, last_value: Tensor, lam: float) -> Tensor:
    """Generalised advantage estimates. Adding `value` gives the critic's targets.

    `value` is that of the state before each step. `last_value`, (...), is that of the state after
    the last one: it counts where the rollout was cut before the episode's end.
    """
    following = torch.cat([value[..., 1:], last_value.unsqueeze(-1)], -1)
    return discounted_sums(reward + discount * following - value, discount * lam)


def n_step_targets(one_step: Tensor, taken_q: Tensor, discount: Tensor, steps: int) -> Tensor:
    """Targets for Q that look `steps` ahead, from those that look one ahead.

    This is the n-step return, with each later action's shortfall from the state's value given
    back, so that exploring does not lower it. `taken_q` is the target network's Q of each action.
    """
    error = (one_step - taken_q)[..., 1:]
    later = torch.zeros_like(one_step)
    for _ in range(min(steps, one_step.shape[-1]) - 1):
        later[..., :-1] = discount[..., :-1] * (error + later[..., 1:])
    return one_step + later
