"""Scoring a policy: against the expert's actions, and in the simulator where there is one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paretolab.errors import InputError
from paretolab.offline import datasets
from paretolab.offline.domain import FRESH_TARGETS, Offline
from paretolab.offline.evaluation.agreement import agreement, write_comparison
from paretolab.offline.methods import OfflineMethod
from paretolab.offline.policies.network import NetworkPolicy
from paretolab.offline.policies.policy import Policy, UniformPolicy
from paretolab.offline.problems import SwimmerProblem
from paretolab.offline.swimmer import task
from paretolab.offline.swimmer.rollouts import roll_out
from paretolab.offline.swimmer.simulator import Swimmers
from paretolab.ope.episodes import Episodes, Flags, Floats
from paretolab.study.context import Context, named_rng
from paretolab.study.domain import VALIDATION, Evaluation, Point, Score


@dataclass(frozen=True)
class _WithoutForces(Policy):
    """Lets a swimmer's policy of 12 features act on 15."""

    inner: Policy

    def probabilities(self, obs: Floats, allowed: Flags) -> Floats:
        return self.inner.probabilities(task.without_forces(obs), allowed)


def fitted_to(study: Offline, policy: Policy, episodes: Episodes, source: str = "") -> Policy:
    """The policy, ready for these episodes and for the simulator."""
    if not isinstance(policy, NetworkPolicy):
        return policy
    if isinstance(study.problem, SwimmerProblem) and policy.sizes[0] == task.SHORT:
        return _WithoutForces(policy)
    source = source or "The base and expert logs differ"
    policy.check_fits(episodes.features, episodes.action_count, source)
    return policy


def evaluate(study: Offline, method: OfflineMethod, context: Context) -> Evaluation:
    expert = datasets.load("expert", context.datasets)
    trained = method.policy(context.trained)
    policy = fitted_to(study, trained, expert)
    cases, points = {}, []
    if study.simulator:
        from paretolab.offline.swimmer.paths_figure import draw_paths

        swum = to_fresh_targets(study, policy, context.rng("fresh targets"))
        draw_paths(context.folder / "paths.png", swum)
        cases[FRESH_TARGETS] = _performance(study, swum)
        points.append(Point(FRESH_TARGETS, "policy", cases[FRESH_TARGETS]))
        cases[VALIDATION] = _performance(
            study, to_fresh_targets(study, policy, context.rng(VALIDATION))
        )

    held_out = datasets.load_held_out_expert(context.datasets)
    logs = {"expert-held-out": held_out, "expert-training": expert}
    for case, path in context.files.items():
        logs[case] = datasets.comparison_log(study.problem, path, expert.action_count)
    for case, episodes in logs.items():
        if episodes:
            seeing = fitted_to(study, trained, episodes, str(context.files.get(case, "")))
            p = seeing.probabilities(episodes.obs, episodes.mask())
            cases[case] = agreement(p, episodes)
            if case != "expert-training" or not held_out:
                write_comparison(context.folder / f"{case}.csv", p, episodes)
            if study.action_costs and not study.simulator:
                cases[case]["action_cost"] = _expected_cost(p, study.action_costs)
    scores = [Score(c, name, value) for c, named in cases.items() for name, value in named.items()]
    return Evaluation(scores, points)


def reference_point(study: Offline) -> dict[str, float]:
    """A tenth worse than the uniform policy's return, and than the dearest action's cost."""
    swum = to_fresh_targets(study, UniformPolicy(), named_rng("reference"))
    uniform = _performance(study, swum)["return"]
    return {"return": uniform - 0.1 * abs(uniform), "action_cost": 1.1 * max(task.ACTION_COSTS)}


def to_fresh_targets(study: Offline, policy: Policy, rng: np.random.Generator) -> Episodes:
    assert study.simulator and study.simulated_horizon
    swimmers = Swimmers.with_fresh_targets(study.fresh_targets, study.simulator, rng)
    return roll_out(policy, swimmers, study.simulated_horizon, rng)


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
