"""Fitted Q evaluation up to a horizon, cross-fitted.

The value of a state depends on the steps that are left, so that number is an input. A transition
is as true with any number of steps left, and is drawn with a random one. Transitions like those
that the policy would make are drawn more often, which spends the network where it matters.
"""

import math
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import stdtrit
from torch import Tensor

from paretolab.ope.episodes import Episodes, Floats, Ints
from paretolab.ope.folds import Folds
from paretolab.ope.intervals import Interval, bootstrap
from paretolab.ope.settings import FqeSettings
from paretolab.rl.adam import AdamW, require_finite
from paretolab.rl.masking import chosen
from paretolab.rl.mlp import Mlps, Scaling

_EMPHASIS_KEPT, _MAX_EMPHASIS, _LEAST_RATIO = 0.9, 100.0, 0.05


@dataclass(frozen=True, kw_only=True)
class FittedQ:
    start_values: Floats
    """(folds, episodes): every network's value of every start state."""
    fold: Ints
    """The network that did not see each episode."""
    group: Ints
    earlier_value: float
    """The estimate at three quarters of the steps."""
    scale: float
    """The size of a typical logged return."""

    def interval(self, resamples: int, rng: np.random.Generator) -> Interval:
        """Covers the draw of start states and the spread among the folds' networks, but not the
        bias that the networks share."""
        folds = len(self.start_values)
        held_out = self.start_values[self.fold, np.arange(len(self.fold))]
        value, low, high = bootstrap(
            lambda counts: float(np.average(held_out, weights=counts)), self.group, resamples, rng
        )
        jackknife_error = math.sqrt((folds - 1) * self.start_values.mean(axis=1).var())
        fitting = float(stdtrit(folds - 1, 0.975)) * jackknife_error
        return Interval(
            value,
            value - math.hypot(value - low, fitting),
            value + math.hypot(high - value, fitting),
        )


def fit_q(
    episodes: Episodes,
    p: Floats,
    next_p: Floats,
    discount: float,
    horizon: int,
    settings: FqeSettings,
    rng: np.random.Generator,
) -> FittedQ:
    """`p` and `next_p` are the policy's probabilities at each step's state and next state."""
    weight = episodes.has_outcome * _emphasis(episodes, p)
    folds = Folds(episodes, settings.folds, weight, int(rng.integers(2**62)))
    sizes = [episodes.features + 1, *settings.hidden, episodes.action_count]
    network = Mlps(folds.count, sizes, rng)
    network.start_at_zero()
    target = deepcopy(network).requires_grad_(False)
    optimiser = AdamW(network.flat, settings.learning_rate, last_step=settings.steps)

    scaling = Scaling.of(episodes.obs)
    returns = episodes.returns(discount, horizon)
    scale = math.sqrt(max(np.mean(returns**2), np.mean(episodes.reward**2))) or 1.0
    obs, next_obs = scaling(episodes.obs), scaling(episodes.next_obs)
    action = torch.tensor(episodes.action)
    reward = torch.tensor(episodes.reward / scale).float()
    next_weight = torch.tensor(discount * ~episodes.terminated[:, None] * next_p).float()
    # By steps left: their total discount, which a value is near to proportional to, from -2 to 2.
    worth = np.append(0, np.cumsum(discount ** np.arange(horizon)))
    clock = torch.tensor(4 * worth / worth[-1] - 2).float()[:, None]

    def timed(states: Tensor, left: Tensor) -> Tensor:
        return torch.cat([states, clock[left]], dim=-1)

    def start_values() -> Floats:
        q = network.predict(timed(obs[episodes.first], torch.full((episodes.count,), horizon)))
        values: Floats = scale * (q.double().numpy() * p[episodes.first]).sum(-1)
        return values

    earlier = start_values()
    for step in range(1, settings.steps + 1):
        rows = folds.sample(settings.batch_size, rng)
        left = torch.as_tensor(rng.integers(1, horizon + 1, tuple(rows.shape)))
        with torch.no_grad():
            next_v = (target(timed(next_obs[rows], left - 1)) * next_weight[rows]).sum(-1)
            goal = reward[rows] + (left > 1) * next_v
        loss = (chosen(network(timed(obs[rows], left)), action[rows]) - goal).square().mean()
        require_finite(loss.item(), "the loss of fqe", step)
        loss.backward()
        optimiser.step()
        target.flat.lerp_(network.flat.detach(), settings.tau)
        if step == settings.steps * 3 // 4:
            earlier = start_values()

    return FittedQ(
        start_values=start_values(),
        fold=folds.of_episode,
        group=episodes.group,
        earlier_value=float(earlier[folds.of_episode, np.arange(episodes.count)].mean()),
        scale=scale,
    )


def _emphasis(episodes: Episodes, p: Floats) -> Floats:
    """High where the logger has lately acted as the policy would, and does so now.

    It depends on nothing after the action, so the Bellman targets stay unbiased.
    """
    ratio = p[np.arange(episodes.steps), episodes.action]
    if episodes.behavior_prob is not None:
        ratio = np.minimum(ratio / episodes.behavior_prob, _MAX_EMPHASIS)
    trace = np.ones(episodes.steps)
    rows = episodes.first
    while len(rows := rows[episodes.time[rows] + 1 < episodes.lengths[episodes.episode[rows]]]):
        trace[rows + 1] = np.minimum(1 + _EMPHASIS_KEPT * ratio[rows] * trace[rows], _MAX_EMPHASIS)
        rows = rows + 1
    return trace * (ratio + _LEAST_RATIO)
