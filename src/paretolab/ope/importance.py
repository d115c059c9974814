"""Per-decision importance sampling, for episodes of any length."""

import numpy as np

from paretolab.ope.episodes import Episodes, Floats, Ints

# A weight beyond this has long been meaningless, and a larger one would overflow.
_MAX_LOG_WEIGHT = 300.0


class ImportanceSampling:
    """`p` is (steps, actions): the probabilities of the policy to evaluate, at the logged states.

    The estimators take the number of times that each episode counts, for the bootstrap.
    """

    def __init__(self, episodes: Episodes, p: Floats, discount: float, horizon: int) -> None:
        if episodes.behavior_prob is None:
            raise ValueError("Importance sampling needs the logger's probabilities.")
        ratio = p[np.arange(episodes.steps), episodes.action] / episodes.behavior_prob
        ratio = ratio[episodes.time < horizon]
        self._episodes = episodes = episodes.up_to(horizon)
        log_weight = episodes.running_total(np.log(np.where(ratio > 0, ratio, 1.0)))
        log_weight[episodes.running_total((ratio == 0).astype(float)) > 0] = -np.inf
        self._reward = discount**episodes.time * episodes.reward
        self._weighted_returns = episodes.total(
            np.exp(np.minimum(log_weight, _MAX_LOG_WEIGHT)) * self._reward
        )
        self._final_log_weight = log_weight[episodes.last]
        self._steps = int(episodes.lengths.max())
        self._weight, self._log_unit = _in_units(log_weight, episodes.time, self._steps)
        self._final_weight, self._final_log_unit = _in_units(
            self._final_log_weight, episodes.lengths, self._steps + 1
        )

    def pdis(self, counts: Floats) -> float:
        return float(np.average(self._weighted_returns, weights=counts))

    def wpdis(self, counts: Floats) -> float:
        """Weights are normalised at each step. A finished episode keeps its last weight."""
        episodes = self._episodes
        weight = counts[episodes.episode] * self._weight
        rewards = np.bincount(episodes.time, weight * self._reward)
        running = np.bincount(episodes.time, weight)
        ending = np.bincount(episodes.lengths, counts * self._final_weight)
        with np.errstate(divide="ignore", over="ignore"):
            log_finished = np.logaddexp.accumulate(np.log(ending) + self._final_log_unit)[:-1]
            total = running + np.exp(log_finished - self._log_unit)
        return float((rewards[total > 0] / total[total > 0]).sum())

    @property
    def effective_size(self) -> float:
        """Kish's size for the groups' final weights: their number, if the policy is the logger."""
        if np.isneginf(self._final_log_weight).all():
            return 0.0
        weight = np.exp(self._final_log_weight - self._final_log_weight.max())
        by_group = np.bincount(self._episodes.group, weight)
        return float(by_group.sum() ** 2 / (by_group**2).sum())


def _in_units(log_weight: Floats, bins: Ints, count: int) -> tuple[Floats, Floats]:
    """Weights as shares of the largest in their bin, and the logarithm of that largest."""
    log_unit = np.full(count, -np.inf)
    np.maximum.at(log_unit, bins, log_weight)
    log_unit[np.isneginf(log_unit)] = 0
    return np.exp(log_weight - log_unit[bins]), log_unit
