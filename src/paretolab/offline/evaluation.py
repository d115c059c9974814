"""Scoring a policy: against the expert's actions, and in the simulator where there is one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paretolab.offline import datasets
from paretolab.offline.domain import FRESH_TARGETS, Offline
from paretolab.offline.methods import NetworkMethod, OfflineMethod
from paretolab.offline.policy import Policy, UniformPolicy
from paretolab.offline.problems import SwimmerProblem
from paretolab.offline.swimmer import task
from paretolab.offline.swimmer.rollouts import roll_out
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.ope.episodes import Episodes, Flags, Floats
from paretolab.study.context import Context, named_rng
from paretolab.study.domain import Evaluation, Point, Score
from paretolab.study.errors import InputError


@dataclass(frozen=True)
class _WithoutForces(Policy):
    """Lets a swimmer's policy of 12 features act on 15."""

    inner: Policy

    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        return self.inner.probabilities(task.without_forces(obs), allowed)


def trained_policy(study: Offline, method: OfflineMethod, on: Episodes, context: Context) -> Policy:
    """The run's policy, ready for the episodes `on` and for the simulator."""
    policy = method.policy(context.trained)
    if not isinstance(method, NetworkMethod):
        return policy
    from paretolab.offline.network_policy import NetworkPolicy

    assert isinstance(policy, NetworkPolicy)
    if isinstance(study.problem, SwimmerProblem) and policy.sizes[0] == task.SHORT:
        return _WithoutForces(policy)
    policy.check_fits(on.features, on.action_count, "The base and expert logs differ")
    return policy


def evaluate(study: Offline, method: OfflineMethod, context: Context) -> Evaluation:
    expert = datasets.load("expert", context.datasets)
    policy = trained_policy(study, method, expert, context)
    cases, points = {}, []
    if study.simulator:
        from paretolab.offline.swimmer.paths_figure import draw_paths

        swum = _to_fresh_targets(study, policy, context.rng("fresh targets"))
        draw_paths(context.folder / "paths.png", swum)
        cases[FRESH_TARGETS] = _performance(study, swum)
        points.append(Point(FRESH_TARGETS, "policy", cases[FRESH_TARGETS]))

    held_out = datasets.load_held_out_expert(context.datasets)
    for case, episodes in {"expert-held-out": held_out, "expert-training": expert}.items():
        if episodes:
            p = policy.probabilities(episodes.obs, episodes.mask())
            cases[case] = agreement(p, episodes)
            if study.action_costs and not study.simulator:
                cases[case]["action_cost"] = _expected_cost(p, study.action_costs)
    scores = [Score(c, name, value) for c, named in cases.items() for name, value in named.items()]
    return Evaluation(scores, points)


def agreement(p: Floats, episodes: Episodes) -> dict[str, float]:
    """How often the likeliest action is the logged one. Tied actions share the credit."""
    best = p == p.max(axis=1, keepdims=True)
    credit = best[np.arange(episodes.steps), episodes.action] / best.sum(axis=1)
    decisions = episodes.mask().sum(axis=1) > 1
    at_decisions = {"decision_agreement": credit[decisions].mean()} if decisions.any() else {}
    return {k: float(v) for k, v in (at_decisions | {"agreement": credit.mean()}).items()}


def reference_point(study: Offline) -> dict[str, float]:
    """A tenth worse than the uniform policy's return, and than the dearest action's cost."""
    swum = _to_fresh_targets(study, UniformPolicy(), named_rng("reference"))
    uniform = _performance(study, swum)["return"]
    return {"return": uniform - 0.1 * abs(uniform), "action_cost": 1.1 * max(task.ACTION_COSTS)}


def _to_fresh_targets(study: Offline, policy: Policy, rng: np.random.Generator) -> Episodes:
    assert study.simulator
    swimmers = Swimmers.with_fresh_targets(study.fresh_targets, study.simulator.noise, rng)
    return roll_out(policy, swimmers, study.horizon or task.TIME_LIMIT, rng)


def _performance(study: Offline, swum: Episodes) -> dict[str, float]:
    return {
        "success_rate": float(swum.terminated[swum.last].mean()),
        "return": float(swum.returns(study.discount, int(swum.lengths.max())).mean()),
        "action_cost": float(np.take(task.ACTION_COSTS, swum.action).mean()),
        "episode_steps": float(swum.lengths.mean()),
    }


def _expected_cost(p: Floats, costs: Sequence[float]) -> float:
    if len(costs) != p.shape[1]:
        raise InputError(
            f"action_costs has {len(costs)} values, but the log has {p.shape[1]} actions. "
            "Give one for each, or set the problem's 'actions'."
        )
    return float((p @ np.array(costs)).mean())
