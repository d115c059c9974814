"""Running the estimators on one policy."""

from typing import NamedTuple

import numpy as np

from paretolab.ope import diagnostics
from paretolab.ope.assessment import Assessment, Bounded, Estimated
from paretolab.ope.choices import Estimator
from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimators import tabular
from paretolab.ope.estimators.clock import estimand_with_clock
from paretolab.ope.estimators.dynamics import Dynamics
from paretolab.ope.estimators.fitted import FittedValues, direct, doubly_robust
from paretolab.ope.estimators.folds import Folds
from paretolab.ope.estimators.fqe import fit_q
from paretolab.ope.estimators.importance import Weights
from paretolab.ope.estimators.intervals import Statistic, bootstrap, interval, mean_of
from paretolab.ope.settings import EstimationSettings
from paretolab.study.context import named_rng

WEIGHTED = ("is", "wis", "pdis", "wpdis", "dr", "wdr")
_BEHAVIOUR = "behaviour"
_NEGLIGIBLE_SHARE = 1e-3


class _Estimator(NamedTuple):
    statistic: Statistic
    margin: float = 0.0
    warnings: tuple[str, ...] = ()


def assess(
    estimand: Estimand, settings: EstimationSettings, seed: int, dynamics: Dynamics | None = None
) -> Assessment:
    """Policies that are assessed with one `seed` share their folds, first weights and resamples,
    which makes their differences less noisy. `dynamics` saves fitting one to the same episodes,
    as `with_clock` gives them."""
    episodes = estimand.episodes
    weights = Weights(episodes, estimand.ratio, estimand.discount, estimand.horizon)
    fitted, left_out = _fit(estimand_with_clock(estimand), settings, seed, dynamics)
    estimators = {
        name: _estimator(name, estimand, weights, fitted)
        for name in settings.estimators
        if name not in left_out
    }
    statistics = {_BEHAVIOUR: mean_of(estimand.logged_returns)}
    statistics |= {name: estimator.statistic for name, estimator in estimators.items()}
    draws = bootstrap(statistics, episodes.group, settings.resamples, named_rng(seed, "resamples"))

    counted = episodes.decisions & (episodes.time < estimand.horizon)
    general = [
        *diagnostics.group_warnings(episodes),
        *diagnostics.support_warnings(estimand.ratio[counted]),
    ]
    missing = diagnostics.missing_action_warnings(episodes)
    if np.delete(estimand.p, episodes.action, axis=1).sum(axis=1).mean() > _NEGLIGIBLE_SHARE:
        general += missing
    cut = diagnostics.cut_warnings(episodes, estimand.horizon)
    estimates: dict[str, Estimated] = {}
    for name, (_, margin, own) in estimators.items():
        value, low, high = interval(draws[name], episodes.group_count, margin)
        warnings = [*general, *own]
        if name in WEIGHTED:
            warnings += diagnostics.sample_size_warnings(weights.effective_size) + cut
        if name != "pdis_trimmed":
            warnings += diagnostics.range_warnings(
                name, value, episodes, estimand.discount, estimand.horizon
            )
        gain = interval(draws[name] - draws[_BEHAVIOUR], episodes.group_count, margin)
        estimates[name] = Estimated(
            value=value, low=low, high=high, gain=Bounded(**gain._asdict()), warnings=warnings
        )
    warnings = [*left_out.values(), *missing, *cut]
    warnings += [warning for estimate in estimates.values() for warning in estimate.warnings]
    return Assessment(
        episodes=episodes.count,
        groups=episodes.group_count,
        discount=estimand.discount,
        horizon=estimand.horizon,
        logger_return=float(draws[_BEHAVIOUR][0]),
        effective_sample_size=weights.effective_size,
        estimates=estimates,
        warnings=list(dict.fromkeys(warnings)),
    )


def fit_dynamics(episodes: Episodes, settings: EstimationSettings, seed: int) -> Dynamics:
    return Dynamics.fit(episodes, settings.model, named_rng(seed, "dynamics"))


def _fit(
    estimand: Estimand, settings: EstimationSettings, seed: int, dynamics: Dynamics | None
) -> tuple[dict[str, FittedValues], dict[str, str]]:
    """The fits that the estimators need, and the reason for each estimator that is left out."""
    wanted = [name for name in settings.estimators if name in ("fqe", "dr", "wdr", "model")]
    if not wanted:
        return {}, {}
    if estimand.episodes.group_count < 2:
        reason = "fqe, dr, wdr and model are left out: they need two episodes or groups."
        return {}, dict.fromkeys(wanted, reason)
    rng = named_rng(seed, "fqe")
    folds = Folds(estimand.episodes, settings.fqe.folds, rng)
    if states := tabular.states_for(estimand, settings.states):
        return dict.fromkeys(("fqe", "model"), tabular.fit_table(estimand, states, folds)), {}
    fitted = {} if set(wanted) == {"model"} else {"fqe": fit_q(estimand, folds, settings.fqe, rng)}
    if "model" in wanted:
        if estimand.policy is None:
            reason = (
                "model is left out: it needs the policy itself, at states that were not logged."
            )
            return fitted, {"model": reason}
        dynamics = dynamics or fit_dynamics(estimand.episodes, settings, seed)
        fitted["model"] = dynamics.values(
            estimand, settings.model.rollouts, named_rng(seed, "model")
        )
    return fitted, {}


def _estimator(
    name: Estimator, estimand: Estimand, weights: Weights, fitted: dict[str, FittedValues]
) -> _Estimator:
    reward = estimand.episodes.reward
    match name:
        case "is":
            return _Estimator(weights.whole(reward))
        case "wis":
            return _Estimator(weights.whole_normalised(reward))
        case "pdis":
            return _Estimator(weights.per_decision(reward))
        case "wpdis":
            return _Estimator(weights.per_decision_normalised(reward))
        case "pdis_trimmed":
            ratio = estimand.ratio_to_uniform()
            published = Weights(estimand.episodes, ratio, estimand.discount, estimand.horizon)
            return _Estimator(published.per_decision_trimmed(reward))
        case "fqe" | "model":
            fit = fitted[name]
            return _Estimator(direct(fit), fit.margin, fit.warnings)
        case "dr" | "wdr":
            return _Estimator(doubly_robust(weights, fitted["fqe"], normalised=name == "wdr"))
