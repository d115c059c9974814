"""Estimating one policy's value from logs, outside the workflow."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.offline.logs.joining import read_logs
from paretolab.offline.logs.log import Log, as_actions, check_rewards
from paretolab.offline.policies.network import NetworkPolicy
from paretolab.offline.policies.policy import Policy, UniformPolicy
from paretolab.offline.swimmer import relabelling
from paretolab.offline.swimmer import task as swimmer_task
from paretolab.offline.swimmer.steering import SteeringPolicy
from paretolab.ope.assessment import Assessment
from paretolab.ope.behaviour_policy import ESTIMATED_NOTE, estimate_probabilities
from paretolab.ope.episodes import Episodes
from paretolab.ope.estimand import Estimand
from paretolab.ope.estimation import assess
from paretolab.ope.settings import EstimationSettings
from paretolab.rl.weights import WEIGHTS_FILE
from paretolab.storage.layout import SELECTED_POLICY

_RULES: dict[str, Policy] = {"uniform": UniformPolicy(), "steering": SteeringPolicy()}


def assess_on_logs(
    paths: Sequence[Path],
    policy_name: str | None,
    settings: EstimationSettings,
    *,
    discount: float,
    horizon: int | None,
    swimmer: bool,
    seed: int,
) -> Assessment:
    """Without a `policy_name`, the policy is the one in the logs' `target_prob` columns."""
    if policy_name == "steering" and not swimmer:
        raise InputError("steering is a rule for the swimmer. Add --swimmer.")
    policy = None if policy_name is None else _RULES.get(policy_name) or _saved(policy_name)
    log = read_logs(paths)
    if not log.has_rewards:
        raise InputError(
            f"{log.path}: a state log has no rewards, so there is nothing to estimate."
        )
    check_rewards(log)
    if policy is None and log.episodes.target_prob is None:
        raise InputError(
            f"{log.path}: there is no policy to evaluate. Give --policy with saved weights or "
            "'uniform', or use a table with the columns target_prob_0, target_prob_1 and so on."
        )
    episodes = _as_swimmers(log, policy) if swimmer else log.episodes
    if isinstance(policy, NetworkPolicy):
        episodes = _fitted(episodes, log, policy, str(policy_name))
    notes = list(log.notes)
    if policy and episodes.target_prob is not None:
        notes.append("--policy is evaluated, so the target_prob columns are not used.")
    if episodes.behavior_prob is None:
        logged = estimate_probabilities(episodes, seed, settings.states)
        episodes = replace(episodes, behavior_prob=logged)
        notes.append(ESTIMATED_NOTE)
    horizon = horizon or int(episodes.lengths.max())
    estimand = Estimand.of(episodes, policy.probabilities if policy else None, discount, horizon)
    found = assess(estimand, settings, seed)
    return found.model_copy(update={"warnings": [*notes, *found.warnings]})


def as_text(found: Assessment) -> str:
    lines = [
        f"Return at discount {found.discount:g} over {found.horizon} steps, from "
        f"{found.episodes} episodes",
        f"{'estimator':<14}{'value':>12}   95% interval",
    ]
    for name, estimate in found.estimates.items():
        bounds = f"{estimate.low:.5g} to {estimate.high:.5g}"
        remark = "biased" if name == "pdis_trimmed" else "see warnings" * bool(estimate.warnings)
        lines.append(f"{name:<14}{estimate.value:>12.5g}   {bounds:<28}{remark}".rstrip())
    lines += [
        f"The logger's own return is {found.logger_return:.5g}.",
        f"The effective sample size is {found.effective_sample_size:.1f} of {found.groups}.",
    ]
    return "\n".join(lines + [f"Warning: {warning}" for warning in found.warnings])


def _saved(name: str) -> NetworkPolicy:
    path = user_path(name)
    inside = (path / WEIGHTS_FILE, path / SELECTED_POLICY, path / "selection" / SELECTED_POLICY)
    if file := next((p for p in (path, *inside) if p.is_file()), None):
        return NetworkPolicy.load(file)
    raise InputError(
        f"{name}: there is no policy here. Give a file of weights, the folder of a run or of a "
        "study, 'uniform' or 'steering'."
    )


def _as_swimmers(log: Log, policy: Policy | None) -> Episodes:
    short = isinstance(policy, NetworkPolicy) and policy.sizes[0] == swimmer_task.SHORT
    masked = relabelling.checked(log, needs_outcomes=False)
    episodes = relabelling.as_features(masked, swimmer_task.SHORT if short else None)
    given = log.episodes.target_prob
    if policy or given is None:
        return episodes
    if given.shape[1] != episodes.action_count:
        raise InputError(f"{log.path}: a swimmer has 4 actions, so it needs 4 target_prob columns.")
    return replace(episodes, target_prob=given)


def _fitted(episodes: Episodes, log: Log, policy: NetworkPolicy, name: str) -> Episodes:
    """The log may lack the policy's last actions, if no column says how many there are."""
    features, actions = policy.sizes[0], policy.sizes[-1]
    as_actions(episodes.action.astype(float), log.where, actions)
    if episodes.next_allowed is None:
        episodes = replace(episodes, action_count=actions, target_prob=None)
    if (episodes.features, episodes.action_count) != (features, actions):
        raise InputError(
            f"{name}: the policy takes {features} features and has {actions} actions, but "
            f"{log.path} has {episodes.features} and {episodes.action_count}."
            + " For a swimmer's log, add --swimmer."
            * (features in (12, 15))
        )
    return episodes
