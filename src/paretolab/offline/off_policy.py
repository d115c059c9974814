"""The OPE stage: estimate a policy's value from the OPE set, beside the simulator's truth."""

import math

import numpy as np

from paretolab.offline import datasets
from paretolab.offline.domain import Offline
from paretolab.offline.evaluation import trained_policy
from paretolab.offline.methods import OfflineMethod
from paretolab.offline.policy import Policy
from paretolab.offline.problems import SwimmerProblem
from paretolab.offline.swimmer import task
from paretolab.offline.swimmer.rollouts import roll_out
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.ope import diagnostics
from paretolab.ope.episodes import Episodes
from paretolab.ope.importance import ImportanceSampling
from paretolab.ope.intervals import bootstrap
from paretolab.study.context import Context
from paretolab.study.domain import Estimate
from paretolab.study.files import write_json

FORMAT_VERSION = 1
_ROLLOUTS_AT_ONCE = 500


def estimate(study: Offline, method: OfflineMethod, context: Context) -> list[Estimate]:
    episodes = datasets.load("ope", context.datasets)
    policy = trained_policy(study, method, episodes, context)
    usual = task.TIME_LIMIT if isinstance(study.problem, SwimmerProblem) else episodes.lengths.max()
    horizon = study.horizon or int(usual)
    settings = study.off_policy
    truth = _true_value(study, policy, episodes, horizon, context) if study.simulator else None

    p = policy.probabilities(episodes.obs, episodes.mask())
    sampling = ImportanceSampling(episodes, p, study.discount, horizon)
    warnings = diagnostics.coverage_warnings(episodes, horizon)
    if {"pdis", "wpdis"} & set(settings.estimators):
        warnings += diagnostics.sample_size_warnings(sampling.effective_size)

    estimates = []
    for name in dict.fromkeys(settings.estimators):
        rng = context.rng(name)
        if name == "fqe":
            from paretolab.ope.fqe import fit_q

            next_obs = np.where(np.isnan(episodes.next_obs), episodes.obs, episodes.next_obs)
            next_p = policy.probabilities(next_obs, episodes.next_mask())
            fitted = fit_q(episodes, p, next_p, study.discount, horizon, settings.fqe, rng)
            interval = fitted.interval(settings.resamples, rng)
            warnings += diagnostics.settling_warnings(
                fitted.earlier_value, interval.value, fitted.scale
            )
            warnings += diagnostics.range_warnings(
                interval.value, episodes, study.discount, horizon
            )
        else:
            statistic = {"pdis": sampling.pdis, "wpdis": sampling.wpdis}[name]
            interval = bootstrap(statistic, episodes.group, settings.resamples, rng)
        estimates.append(Estimate(name, *interval, truth))

    for warning in warnings:
        context.recorder.note(warning)
    write_json(
        context.folder / "diagnostics.json",
        {
            "format_version": FORMAT_VERSION,
            "episodes": episodes.count,
            "groups": episodes.group_count,
            "discount": study.discount,
            "horizon": horizon,
            "logger_return": float(episodes.returns(study.discount, horizon).mean()),
            "effective_sample_size": sampling.effective_size,
            "warnings": warnings,
        },
    )
    return estimates


def _true_value(
    study: Offline, policy: Policy, episodes: Episodes, horizon: int, context: Context
) -> float:
    """The mean return of rollouts that start equally often from each OPE episode's first state."""
    assert study.simulator
    rng = context.rng("truth")
    starts = np.tile(episodes.first, math.ceil(study.off_policy.true_rollouts / episodes.count))
    returns = []
    for rows in np.array_split(starts, math.ceil(len(starts) / _ROLLOUTS_AT_ONCE)):
        obs, allowed = episodes.obs[rows], episodes.mask()[rows]
        swimmers = Swimmers.from_features(obs, allowed, study.simulator.noise)
        returns.append(roll_out(policy, swimmers, horizon, rng).returns(study.discount, horizon))
    return float(np.concatenate(returns).mean())
