"""Playing scenarios to their end, and every measure of how well the targets were watched."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from paretolab.monitoring.arrays import ArrayState
from paretolab.monitoring.belief.gaussian_process import Belief
from paretolab.monitoring.belief.kernels import PER_LENGTH, PER_TIME
from paretolab.monitoring.constants import GRID, RADIUS
from paretolab.monitoring.watcher import Watcher
from paretolab.monitoring.world.scenarios import Scenario
from paretolab.monitoring.world.simulation import World

Scores = dict[str, np.ndarray]
"""Each metric's value in each episode. It is NaN where the episode gives it none."""

_AXIS = np.linspace(0, 1, GRID)
GRID_POINTS = (_AXIS + 1j * _AXIS[:, None]).ravel()
_FLOOR = 1e-8
_SIGNAL = 0.01
"""The weight of the covariance in `residual_information`."""
_BATCH = 100
_AT_TARGETS: tuple[str, ...] = ("uncertainty", "uncertainty_spread")
_ON_GRID = ("rmse", "jsd", "jsd_spread", "kld")


def play(
    watcher: Watcher,
    scenarios: Sequence[Scenario],
    rng: np.random.Generator,
    field_every: int | None = None,
    finals: bool = False,
) -> Scores:
    """The belief is compared with the field on the whole grid at one sensing in `field_every`. By
    default that is left out, with the final metrics. `finals` adds the last JSD and RMSE to those.
    """
    numbers, parts = [], []
    for first in range(0, len(scenarios), _BATCH):
        world = World.of(scenarios[first : first + _BATCH], watcher.eigenvectors)
        tally = Tally(world, field_every, finals)
        watcher.begin(world.agent, rng)
        while len((agent := tally.world.agent).rows):
            tally.world.step(watcher.act(agent), tally.sensed)
            # One episode on very short edges would otherwise make all the others wait with it.
            if (done := agent.done).mean() >= 0.25:
                numbers.append(first + agent.episodes[done])
                parts.append(tally.only(done).scores())
                tally = tally.only(~done)
    order = np.concatenate(numbers).argsort()
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def episodes_mean(values: np.ndarray) -> float:
    """Of the episodes that have a value."""
    return math.nan if np.isnan(values).all() else float(np.nanmean(values))


class Tally(ArrayState):
    """Episodes may have different numbers of targets."""

    def __init__(self, world: World, field_every: int | None, finals: bool = False) -> None:
        self.world, self._field_every, self._finals = world, field_every, finals
        shape = world.agent.present.shape
        self._names = _AT_TARGETS + (_ON_GRID if field_every else ())
        self._totals, self._counts = np.zeros((2, shape[0], len(self._names)))
        self._visits, self._first, self._last, self._longest = np.zeros((4, *shape))

    def clear(self, row: int) -> None:
        """For a new episode in that row."""
        for sums in vars(self).values():
            if isinstance(sums, np.ndarray):
                sums[row] = 0

    def sensed(self, rows: np.ndarray, seen: np.ndarray) -> None:
        world, agent = self.world, self.world.agent
        time = agent.time[rows, None]
        self._longest[rows] = np.maximum(self._longest[rows], time - self._last[rows])
        self._first[rows] += time * (seen & (self._visits[rows] == 0))
        self._last[rows] = np.where(seen, time, self._last[rows])
        self._visits[rows] += seen

        uncertainty, present = world.uncertainty(rows), agent.present[rows]
        self._add(
            rows,
            uncertainty=uncertainty.mean(1, where=present),
            uncertainty_spread=uncertainty.std(1, where=present),
        )
        if every := self._field_every:
            # From the middle of each stretch, which makes the mean of a few close to that of all.
            rows = rows[agent.sensings[rows] % every == every // 2]
            self._add(rows, **_errors(*self._fields(rows), agent.present[rows]))

    def scores(self) -> Scores:
        agent, visits, present = self.world.agent, self._visits, self.world.agent.present
        gaps = np.ma.masked_array(
            (self._last - self._first) / np.maximum(visits - 1, 1), visits < 2
        )
        with np.errstate(invalid="ignore"):
            scores = dict(zip(self._names, (self._totals / self._counts).T, strict=True))
        unseen = np.maximum(self._longest, agent.time[:, None] - self._last)
        scores |= {
            "longest_unseen": unseen.max(1, initial=0, where=present),
            "visits": visits.mean(1, where=present),
            "visits_spread": visits.std(1, where=present),
            "visits_min": visits.min(1, initial=np.inf, where=present),
            "visit_gap": gaps.mean(1).filled(np.nan),
            "visit_gap_spread": gaps.std(1).filled(np.nan),
        }
        if self._field_every:
            rows, belief = agent.rows, agent.belief
            mean, truth = self._fields(rows)
            r2 = 1 - np.square(mean - truth).mean(-1) / truth.var(-1)
            trace = belief.near(rows, self.world.targets(rows), agent.time)[1]
            information = [
                residual_information(belief, *now).mean() for now in enumerate(agent.time.tolist())
            ]
            scores |= {
                "r2": r2.mean(1, where=present),
                "residual_information": np.array(information),
                "covariance_trace": trace.mean(1, where=present),
            }
            if self._finals:
                last = _errors(mean, truth, present)
                scores |= {"final_jsd": last["jsd"], "final_rmse": last["rmse"]}
        return scores

    def _fields(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        agent = self.world.agent
        mean = agent.belief.mean(rows, GRID_POINTS, agent.time[rows, None])
        return mean, true_field(self.world.targets(rows))

    def _add(self, rows: np.ndarray, **values: np.ndarray) -> None:
        for name, value in values.items():
            self._totals[rows, self._names.index(name)] += value
            self._counts[rows, self._names.index(name)] += 1


def _errors(mean: np.ndarray, truth: np.ndarray, present: np.ndarray) -> Scores:
    jsd, kld = divergences(truth, mean)
    return {
        "rmse": np.sqrt(np.square(mean - truth).mean(-1)).mean(1, where=present),
        "jsd": jsd.mean(1, where=present),
        "jsd_spread": jsd.std(1, where=present),
        "kld": kld.mean(1, where=present),
    }


def true_field(targets: np.ndarray) -> np.ndarray:
    """(..., grid points)"""
    across, up = (
        np.exp(-((_AXIS - centre[..., None]) ** 2) / (2 * RADIUS**2)).astype(np.float32)
        # Far smaller values would make subnormal products, which are slow.
        + np.float32(1e-15)
        for centre in (targets.real, targets.imag)
    )
    return np.reshape(up[..., None] * across[..., None, :], (*targets.shape, GRID**2))


def divergences(truth: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Jensen-Shannon's, and Kullback-Leibler's of the truth from the mean, over the last axis."""
    p, q = truth + _FLOOR, np.maximum(mean, 0) + _FLOOR
    p /= p.sum(-1, keepdims=True)
    q /= q.sum(-1, keepdims=True)
    log_p, log_q, log_middle = np.log(p), np.log(q), np.log((p + q) / 2)
    jsd = (np.vecdot(p, log_p - log_middle) + np.vecdot(q, log_q - log_middle)) / 2
    return jsd, np.vecdot(p, log_p - log_q)


def residual_information(belief: Belief, row: int, time: float) -> np.ndarray:
    """0.5 ln det(I + 0.01 S) of each target, where S is the posterior covariance on the grid.

    S is the prior's less a matrix of the data's rank, so only the prior's is ever factored.
    """
    grid, factor, prior = _grid_prior()
    used, targets = belief.used[row], belief.targets[row]
    data = belief.data[row, :targets, :3][..., used].mT - [0, 0, time * PER_TIME]
    # The targets share all their misses.
    points, which = np.unique(data.reshape(-1, 3), axis=0, return_inverse=True)
    covariance = _matern(cdist(grid, points)).astype(np.float32)
    solved = solve_triangular(factor, covariance, lower=True, check_finite=False).astype(float)
    which = which.reshape(targets, -1)
    products = (solved.T @ solved)[which[..., None], which[:, None]]
    roots = belief.roots[row, :targets][..., used]
    remaining = np.eye(roots.shape[1]) - _SIGNAL * roots @ products @ roots.mT
    return np.asarray(prior + np.linalg.slogdet(remaining)[1] / 2)


@cache
def _grid_prior() -> tuple[np.ndarray, np.ndarray, float]:
    """The scaled grid, the Cholesky factor of I + 0.01 K, and the logarithm of its determinant."""
    grid = np.stack([GRID_POINTS.real, GRID_POINTS.imag, np.zeros(GRID**2)], 1) * PER_LENGTH
    factor = cholesky(np.eye(len(grid)) + _SIGNAL * _matern(cdist(grid, grid)), lower=True)
    factor[np.abs(factor) < 1e-15] = 0
    return grid, np.asfortranarray(factor, np.float32), float(np.log(factor.diagonal()).sum())


def _matern(r: np.ndarray) -> np.ndarray:
    return np.asarray((1 + r) * np.exp(-r))
