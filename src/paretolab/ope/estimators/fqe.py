"""Fitted Q evaluation with networks, up to a horizon, cross-fitted.

The value of a state depends on the steps that are left, so that number is an input. A transition
is as true with any number of steps left, and is drawn with a random one.

A network's error is added up once for every time that it is bootstrapped from, and three things
keep that sum small. Steps without a choice are passed over. A target follows the log for as long as
the policy might have acted alike (Retrace). And transitions like the policy's are drawn more often.
"""

import numpy as np

from paretolab.ope.diagnostics import reach_warnings, settling_warnings, spread_warnings
from paretolab.ope.episodes import Floats, Ints
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimators.fitted import FittedValues
from paretolab.ope.estimators.folds import Folds
from paretolab.ope.estimators.intervals import jackknife_margin
from paretolab.ope.settings import FqeSettings
from paretolab.rl.compiled.adam import CompiledAdamW
from paretolab.rl.compiled.losses import regression_gradient
from paretolab.rl.compiled.mlp import CompiledMlps
from paretolab.rl.finite import require_finite
from paretolab.rl.networks.scaling import Scaling

_EMPHASIS_KEPT, _MAX_EMPHASIS, _LEAST_RATIO = 0.9, 100.0, 0.05
_LONGEST_STRIDE = 4
# A slower target is steadier, but a reward matters for about this many times 1 / (1 - discount).
_LEAST_TAU, _TIME_CONSTANTS = 0.1, 4


def fit_q(
    estimand: Estimand, folds: Folds, settings: FqeSettings, rng: np.random.Generator
) -> FittedValues:
    episodes, strides = estimand.episodes, _Strides(estimand)
    sizes = [episodes.features + 1, *settings.hidden, episodes.action_count]
    network = CompiledMlps.drawn(folds.count, sizes, rng).start_at_zero()
    target = network.copy()
    optimiser = CompiledAdamW(network, settings.learning_rate, last_step=settings.steps)
    reach = min(estimand.horizon, _TIME_CONSTANTS / max(1 - estimand.discount, 1e-9))
    tau = settings.tau or min(max(_LEAST_TAU, 2 * reach / settings.steps), 1)
    weight = strides.fitted * _emphasis(estimand)
    pools = [
        folds.pool(k, weight, settings.steps * settings.batch_size) for k in range(folds.count)
    ]

    def start_values() -> Floats:
        """(folds, episodes)"""
        x = strides.inputs(episodes.first, np.full(episodes.count, estimand.horizon))
        q = np.array([network.predict(x, fold) for fold in range(folds.count)], float)
        values: Floats = strides.scale * (q * estimand.p[episodes.first]).sum(axis=-1)
        return values

    earlier = start_values()
    for step in range(1, settings.steps + 1):
        for fold, pool in enumerate(pools):
            rows = pool[rng.integers(len(pool), size=settings.batch_size)]
            left = rng.integers(1, estimand.horizon + 1, settings.batch_size)
            goal = strides.retrace(target, fold, rows, left, settings.trace_length, rng)
            x = strides.inputs(rows, left)
            loss, g = regression_gradient(network.forward(x, fold), episodes.action[rows], goal)
            require_finite(loss, "the loss of fqe", step)
            network.backward(x, g, fold)
        optimiser.step()
        target.move_towards(network, tau)
        if step == settings.steps * 3 // 4:
            earlier = start_values()

    values = start_values()
    warnings = reach_warnings(settings.steps * tau, reach)
    warnings = warnings or settling_warnings(earlier.mean(), values.mean(), strides.scale)
    return FittedValues(
        start=values[folds.of_episode, np.arange(episodes.count)],
        residual=strides.residuals(network, folds),
        margin=jackknife_margin(values.mean(axis=1)),
        warnings=(*warnings, *spread_warnings("fqe", values.mean(axis=1), estimand.scale)),
    )


class _Strides:
    """A stride is a step, with the forced steps that follow it. Values are in units of `scale`."""

    def __init__(self, estimand: Estimand) -> None:
        self._estimand, episodes = estimand, estimand.episodes
        self.scale = estimand.scale
        scaling = Scaling.of(episodes.obs)
        # The last column is for the clock.
        self._obs = np.pad(scaling(episodes.obs), ((0, 0), (0, 1)))
        # By steps left: their total discount, which a value is near to proportional to.
        worth = np.append(0, np.cumsum(estimand.discount ** np.arange(estimand.horizon)))
        self._clock = (4 * worth / worth[-1] - 2).astype(np.float32)

        rows = np.arange(episodes.steps)
        joined = estimand.shows_dynamics & ~episodes.terminated & ~episodes.leaves_log
        joined[episodes.last] = False
        joined &= np.roll(estimand.shows_dynamics, -1)
        passed = np.roll(joined, 1) & ~episodes.decisions
        passed &= (rows - np.maximum.accumulate(rows * ~passed)) % _LONGEST_STRIDE > 0
        self.starts = ~passed
        self.fitted = self.starts & estimand.shows_dynamics
        if not self.fitted.any():
            self.fitted = self.starts

        starts = np.flatnonzero(self.starts)
        end = np.append(starts[1:] - 1, rows[-1])[np.cumsum(self.starts) - 1]
        self._length = end + 1 - rows
        ahead = np.arange(_LONGEST_STRIDE)
        rewards = episodes.reward[np.minimum(rows[:, None] + ahead, rows[-1])] / self.scale
        rewards *= estimand.discount**ahead * (ahead < self._length[:, None])
        self._reward = rewards.cumsum(axis=1).astype(np.float32)
        """By row, and by the steps that are left, less one."""
        self._discount = (estimand.discount**self._length * ~episodes.terminated[end]).astype(
            np.float32
        )
        self._next_obs = np.pad(scaling(episodes.next_obs[end]), ((0, 0), (0, 1)))
        self._next_p = estimand.next_p[end].astype(np.float32)
        self._has_outcome = estimand.has_outcome[end]
        self._trace = np.zeros(episodes.steps)
        if episodes.behavior_prob is not None:
            self._trace = (joined * np.roll(np.minimum(estimand.ratio, 1), -1))[end]

    def inputs(self, rows: Ints, left: Ints) -> np.ndarray:
        x = self._obs.take(rows, axis=0)
        x[:, -1] = self._clock[left]
        return x

    def retrace(
        self,
        target: CompiledMlps,
        fold: int,
        rows: Ints,
        left: Ints,
        depth: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """The targets. Each goes on to the next stride with the probability of its trace."""
        later = np.maximum(left - self._length[rows], 0)
        q = target.forward(self._next_inputs(rows, later), fold)
        goal = self._backed_up(rows, left, later, q)
        if depth > 1:
            on = np.flatnonzero((rng.random(len(rows)) < self._trace[rows]) & (later > 0))
            if len(on):
                source = rows[on]
                following = source + self._length[source]
                further = self.retrace(target, fold, following, later[on], depth - 1, rng)
                taken = q[on, self._estimand.episodes.action[following]]
                goal[on] += self._discount[source] * (further - taken)
        return goal

    def residuals(self, network: CompiledMlps, folds: Folds) -> Floats:
        """A stride's residual stands at its first step, whose weight its other steps share."""
        episodes, horizon = self._estimand.episodes, self._estimand.horizon
        rows = np.flatnonzero(self.starts & (episodes.time < horizon))
        left, fold = horizon - episodes.time[rows], folds.of_row[rows]
        later = np.maximum(left - self._length[rows], 0)
        q = network.predict_each(self.inputs(rows, left), fold)
        next_q = network.predict_each(self._next_inputs(rows, later), fold)
        taken = q[np.arange(len(rows)), episodes.action[rows]]
        residual = np.zeros(episodes.steps)
        whole = self._has_outcome[rows] | (later == 0)
        residual[rows] = whole * (self._backed_up(rows, left, later, next_q) - taken)
        return self.scale * residual

    def _next_inputs(self, rows: Ints, later: Ints) -> np.ndarray:
        x = self._next_obs.take(rows, axis=0)
        x[:, -1] = self._clock[later]
        return x

    def _backed_up(self, rows: Ints, left: Ints, later: Ints, next_q: np.ndarray) -> np.ndarray:
        next_v = np.einsum("ij,ij->i", next_q, self._next_p.take(rows, axis=0))
        reward = self._reward[rows, np.minimum(left, _LONGEST_STRIDE) - 1]
        goal: np.ndarray = reward + (later > 0) * self._discount[rows] * next_v
        return goal


def _emphasis(estimand: Estimand) -> Floats:
    """High where the behaviour policy has lately acted as the policy would, and does so now.

    It depends on nothing after the action, so the Bellman targets stay unbiased.
    """
    episodes = estimand.episodes
    known = episodes.behavior_prob is not None
    ratio = np.minimum(estimand.ratio if known else estimand.p_logged, _MAX_EMPHASIS)
    trace = np.ones(episodes.steps)
    rows = episodes.first
    while len(rows := rows[episodes.time[rows] + 1 < episodes.lengths[episodes.episode[rows]]]):
        trace[rows + 1] = np.minimum(1 + _EMPHASIS_KEPT * ratio[rows] * trace[rows], _MAX_EMPHASIS)
        rows = rows + 1
    return trace * (ratio + _LEAST_RATIO)
