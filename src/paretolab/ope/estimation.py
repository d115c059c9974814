"""Running the estimators on one policy."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from paretolab.errors import InputError
from paretolab.ope import diagnostics
from paretolab.ope.assessment import Assessment, Bounded, Estimated, Fit
from paretolab.ope.behaviour_policy import ESTIMATED_NOTE, estimate_probabilities
from paretolab.ope.choices import DIRECT, FITTED, WEIGHTED, Estimator
from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimators import tabular
from paretolab.ope.estimators.clock import estimand_with_clock
from paretolab.ope.estimators.dynamics import Dynamics
from paretolab.ope.estimators.fitted import FittedValues, Valued, doubly_robust
from paretolab.ope.estimators.folds import Folds
from paretolab.ope.estimators.fqe import fit_q
from paretolab.ope.estimators.hidden_state import allowing_for_hidden_state
from paretolab.ope.estimators.importance import Weights, uncensored_rewards
from paretolab.ope.estimators.intervals import Statistic, bootstrap, interval, mean_of
from paretolab.ope.estimators.representation import choose
from paretolab.ope.settings import EstimationSettings, OffPolicySettings
from paretolab.ope.support import support_warnings
from paretolab.study.context import named_rng

_LOGGED, _FOR_FITTED, _FOR_DIRECT = "logged", "behaviour, for fits", "behaviour, for fqe"


class _Estimator(NamedTuple):
    statistic: Statistic
    margin: float = 0.0
    bias: float = 0.0
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, valued: Valued) -> "_Estimator":
        return cls(valued.statistic, valued.margin, valued.bias, valued.warnings)


@dataclass(frozen=True)
class _Fits:
    q: FittedValues
    model: Valued | None
    description: Fit


def assess(
    estimand: Estimand, settings: EstimationSettings, seed: int, dynamics: Dynamics | None = None
) -> Assessment:
    """Policies that are assessed with one `seed` share their folds, first weights and resamples,
    which makes their differences less noisy. `dynamics` saves fitting one to the same episodes,
    as `with_clock` gives them."""
    left_out = _left_out(estimand, settings.estimators)
    names = [name for name in settings.estimators if name not in left_out]
    estimand, notes = _with_probabilities(estimand, names, settings.states, seed)
    episodes, weights, fits = estimand.episodes, None, None
    if not episodes.continuous:
        weights = Weights(episodes, estimand.ratio, estimand.discount, estimand.horizon)
    if set(names) & set(FITTED):
        fits = _fit(estimand, settings, "model" in names, seed, dynamics)
    if fits and "model" in names and fits.model is None:
        names.remove("model")
        notes.append(
            "model is left out: it needs the policy itself, at states that were not logged."
        )
    estimators = {name: _estimator(name, estimand, weights, fits) for name in names}

    baselines = _baselines(estimand, fits)
    draws = bootstrap(
        {name: found.statistic for name, found in (*baselines.items(), *estimators.items())},
        episodes.group,
        settings.resamples,
        named_rng(seed, "resamples"),
        width=min(estimand.horizon, int(episodes.lengths.max())),
    )

    groups, estimates = episodes.group_count, dict[str, Estimated]()
    general = [*diagnostics.group_warnings(episodes), *support_warnings(estimand, seed)]
    for name, (_, margin, bias, own) in estimators.items():
        value, low, high = interval(draws[name], groups, margin, bias)
        against = _FOR_DIRECT if name in DIRECT else _FOR_FITTED if name in FITTED else _LOGGED
        _, more_margin, more_bias, more = baselines[against]
        gain = interval(
            draws[name] - draws[against], groups, math.hypot(margin, more_margin), bias + more_bias
        )
        warnings = [*general, *own, *more]
        if name != "pdis_trimmed":
            warnings += diagnostics.range_warnings(
                name, value, episodes, estimand.discount, estimand.horizon
            )
        estimates[name] = Estimated(
            value=value, low=low, high=high, gain=Bounded(**gain._asdict()), warnings=warnings
        )
    warnings = [*left_out.values(), *notes, *diagnostics.missing_action_warnings(episodes)]
    warnings += [warning for estimate in estimates.values() for warning in estimate.warnings]
    return Assessment(
        episodes=episodes.count,
        groups=groups,
        discount=estimand.discount,
        horizon=estimand.horizon,
        logger_return=float(draws[_FOR_FITTED][0]),
        cut_episodes=int(estimand.cut_short.sum()),
        effective_sample_size=weights.effective_size if weights else None,
        fit=fits.description if fits else None,
        estimates=estimates,
        warnings=list(dict.fromkeys(warnings)),
    )


def confirm(estimand: Estimand, settings: OffPolicySettings, seed: int) -> Assessment:
    """By the selecting estimator alone, on episodes that selection did not see."""
    assert settings.rule
    only = settings.model_copy(update={"estimators": [settings.rule.estimator]})
    return assess(estimand, only, seed)


def fit_dynamics(episodes: Episodes, settings: EstimationSettings, seed: int) -> Dynamics:
    return Dynamics.fit(episodes, settings.model, named_rng(seed, "dynamics"))


def _left_out(estimand: Estimand, wanted: list[Estimator]) -> dict[str, str]:
    """The reason for each estimator that cannot be run."""
    reasons: dict[str, str] = {}
    if estimand.episodes.continuous:
        if not set(wanted) & set(DIRECT):
            raise InputError(f"{diagnostics.NO_WEIGHTS} Choose fqe or model.")
        reasons |= dict.fromkeys((*WEIGHTED, "pdis_trimmed"), diagnostics.NO_WEIGHTS)
    if estimand.episodes.group_count < 2:
        reason = "fqe, dr, wdr and model are left out: they need two episodes or groups."
        reasons |= dict.fromkeys(FITTED, reason)
    return {name: reasons[name] for name in wanted if name in reasons}


def _with_probabilities(
    estimand: Estimand, names: list[Estimator], states: str, seed: int
) -> tuple[Estimand, list[str]]:
    """Estimated, if the log has none. `fqe` and `model` are right without them, but they tell
    whether the log supports the policy."""
    episodes = estimand.episodes
    if episodes.continuous or episodes.behavior_prob is not None:
        return estimand, []
    episodes = replace(episodes, behavior_prob=estimate_probabilities(episodes, seed, states))
    notes = [ESTIMATED_NOTE] if set(names) & set(WEIGHTED) else []
    return replace(estimand, episodes=episodes), notes


def _fit(
    estimand: Estimand,
    settings: EstimationSettings,
    with_model: bool,
    seed: int,
    dynamics: Dynamics | None,
) -> _Fits:
    logged = estimand.episodes
    estimand = replace(estimand_with_clock(estimand), horizon=estimand.reach)
    episodes, rng = estimand.episodes, named_rng(seed, "fqe")
    folds = Folds(episodes, settings.fqe.folds, rng)
    states, reason = choose(episodes, settings.states, seed)
    if states:
        if states := tabular.states_for(estimand, states, settings.states):
            table = allowing_for_hidden_state(estimand, tabular.fit_table(estimand, states, folds))
            return _Fits(table, table.policy, Fit(kind="tables", reason=reason))
        reason = "a table would need too many states"
    q, model = allowing_for_hidden_state(estimand, fit_q(estimand, folds, settings.fqe, rng)), None
    if with_model and estimand.policy:
        dynamics = dynamics or fit_dynamics(episodes, settings, seed)
        model = dynamics.values(estimand, settings.model.rollouts, named_rng(seed, "model"))
        model = model.checked_against(q.policy)
        model = replace(model, warnings=(*diagnostics.wrap_warnings(logged), *model.warnings))
    return _Fits(q, model, Fit(kind="networks", reason=reason))


def _baselines(estimand: Estimand, fits: _Fits | None) -> dict[str, _Estimator]:
    """The behaviour policy's return, as each kind of estimator would find it."""
    episodes = replace(estimand.episodes, reward=uncensored_rewards(estimand.episodes))
    returns = episodes.returns(estimand.discount, estimand.horizon)
    logged = fitted = direct = _Estimator(mean_of(returns))
    if fits and estimand.cut_short.any():
        fitted = direct = _Estimator.of(fits.q.behaviour)
    elif fits:
        # What a fit gets wrong even for the behaviour policy is no gain.
        direct = logged._replace(bias=abs(fits.q.behaviour.value - float(returns.mean())))
    return {_LOGGED: logged, _FOR_FITTED: fitted, _FOR_DIRECT: direct}


def _estimator(
    name: Estimator, estimand: Estimand, weights: Weights | None, fits: _Fits | None
) -> _Estimator:
    episodes = estimand.episodes
    if name in DIRECT:
        assert fits
        valued = fits.model if name == "model" else fits.q.policy
        assert valued
        return _Estimator.of(valued)
    if name == "pdis_trimmed":
        ratio = estimand.ratio_to_uniform()
        published = Weights(episodes, ratio, estimand.discount, estimand.horizon)
        return _Estimator(published.per_decision_trimmed(episodes.reward))
    assert weights
    warnings = diagnostics.sample_size_warnings(weights.effective_size)
    warnings = warnings or diagnostics.mean_weight_warnings(*weights.mean_weight())
    if estimand.cut_short.any():
        warnings += diagnostics.cut_warnings(episodes, estimand.horizon)
    if name in FITTED:
        assert fits
        statistic = doubly_robust(weights, fits.q, normalised=name == "wdr")
    else:
        statistic = {
            "is": weights.whole,
            "wis": weights.whole_normalised,
            "pdis": weights.per_decision,
            "wpdis": weights.per_decision_normalised,
        }[name](uncensored_rewards(episodes))
    return _Estimator(statistic, warnings=tuple(warnings))
