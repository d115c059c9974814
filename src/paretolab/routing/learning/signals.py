"""Learning signals from an instance's rollouts. Tensors are (instances, rollouts, steps)."""

from typing import NamedTuple

from torch import Tensor

from paretolab.rl.masking import bounded_distribution, chosen, entropy
from paretolab.routing.model.network import Policy
from paretolab.routing.model.rollouts import Episodes

_SMALLEST_STD = 0.01


class Choices(NamedTuple):
    log_p: Tensor
    """Of each move that was made."""
    entropy: Tensor


def choices(policy: Policy, episodes: Episodes) -> Choices:
    """All steps in one pass, with gradients."""
    p, log_p = bounded_distribution(policy.scores(episodes.states), episodes.states.allowed)
    return Choices(chosen(log_p, episodes.actions), entropy(p, log_p))


def mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)


def shared(values: Tensor, live: Tensor) -> Tensor:
    """At each step, the mean over an instance's rollouts that are still going."""
    return (values * live).sum(-2, keepdim=True) / live.sum(-2, keepdim=True).clamp(min=1)


def less_the_others(values: Tensor, live: Tensor) -> Tensor:
    """Each value less the mean of the instance's other rollouts at that step, if there are any."""
    others = (live.sum(1, keepdim=True) - live).clamp(min=1)
    return (values - ((values * live).sum(1, keepdim=True) - values * live) / others) * live


def scaled(advantage: Tensor, live: Tensor) -> Tensor:
    """To a root mean square near 1, so that nearly solved instances teach as much as others.

    A single rollout is scaled by the whole batch.
    """
    axes = (1, 2) if advantage.shape[1] > 1 else (0, 1, 2)
    squares = (advantage.square() * live).sum(axes, keepdim=True) / live.sum(axes, keepdim=True)
    return advantage / (squares.sqrt() + _SMALLEST_STD)


def regression_loss(error: Tensor, live: Tensor, shared_weight: float) -> Tensor:
    """The mean squared error, in which the part that an instance's rollouts share counts less.

    That part is the misjudged difficulty of the whole instance. It dwarfs the differences between
    moves, and ranks none of them. `error` may have an axis of twins in front.
    """
    if error.shape[-2] == 1:
        return mean(error.square(), live)
    common = shared(error, live)
    return mean((error - common).square() + shared_weight * common.square(), live)
