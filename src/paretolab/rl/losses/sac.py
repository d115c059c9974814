"""Soft actor-critic for discrete actions, with exact expectations.

`p` and `log_p` are (batch, actions), from `masked_distribution`. `q` is (critics, batch, actions).
"""

from torch import Tensor

from paretolab.rl.masking import chosen, negative_log_likelihood


def soft_value(p: Tensor, log_p: Tensor, q: Tensor, temperature: float | Tensor) -> Tensor:
    """V = E[min Q - temperature * log p], the minimum over critics being taken for each action."""
    return (p * (q.amin(0) - temperature * log_p)).sum(-1)


def critic_loss(q: Tensor, action: Tensor, reward: Tensor, discount: Tensor, v: Tensor) -> Tensor:
    """Each critic's mean squared error, summed. `v` is the next state's soft value under the
    target critics, and `discount` is 0 at a terminal."""
    return (chosen(q, action) - (reward + discount * v.detach())).square().mean(-1).sum()


def actor_loss(p: Tensor, log_p: Tensor, q: Tensor, temperature: float | Tensor) -> Tensor:
    return -soft_value(p, log_p, q.detach(), temperature).mean()


def conservative_penalty(q: Tensor, allowed: Tensor, action: Tensor) -> Tensor:
    """CQL: how far the allowed actions' soft maximum lies above the logged action's value. Each
    critic's mean, summed."""
    return negative_log_likelihood(q, allowed, action).mean(-1).sum()
