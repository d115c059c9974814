"""A run's scores and points.

A run's front has the policies that no other dominates on validation, measured on test. Its other
scores are those of its policy with the best validation return. With several environments, returns
are normalised from the random policy's, at 0, to `target`, at 1.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paretolab.analysis.fronts import on_front
from paretolab.control import names
from paretolab.control.methods import ControlMethod, Fixed
from paretolab.control.names import POLICY_FILE, RETURN, TEST
from paretolab.control.policies.tradeoff_list import Tradeoff, read_tradeoffs
from paretolab.control.scoring.baselines import Ranges, read_floor
from paretolab.control.scoring.episodes import Arena, Outcomes, episode_seeds
from paretolab.environments.agents import FunctionAgent
from paretolab.environments.making import registration
from paretolab.environments.settings import EnvironmentSettings
from paretolab.environments.tally import signs
from paretolab.study.context import Context
from paretolab.study.domain import VALIDATION, Evaluation, Point, Score

if TYPE_CHECKING:
    from paretolab.control.domain import Control


@dataclass(frozen=True)
class Scorer:
    study: Control
    method: ControlMethod
    context: Context

    def evaluation(self) -> Evaluation:
        evaluation = self._evaluation()
        if isinstance(self.method, Fixed):
            self._note_any_memory()
        return evaluation

    def _note_any_memory(self) -> None:
        """A controller that carries its integral term into the next episode scores too low."""
        problem, seed = self.study.problem, episode_seeds(VALIDATION, 1)[0]
        first = problem.environments()[0]
        with closing(Arena(first, problem.objectives, self.method.wrappers)) as arena:
            agent = self.method.agent(arena.env, self.context.trained, self.context.seed)
            returns = arena.play(agent, [seed, seed]).returns
        if not np.array_equal(returns[0], returns[1], equal_nan=True):
            self.context.recorder.note(
                "The same episode, played twice, gave two returns. If the policy has a memory, "
                "such as an integral term, it carries that from one episode into the next. Keep "
                "it in a class, and name the class: each episode then gets a new instance."
            )

    def _evaluation(self) -> Evaluation:
        if self.study.problem.is_list:
            return Evaluation([self.validation(), *self._test_of_each()])
        own = {case: self._play(case, self.context.trained) for case in (TEST, VALIDATION)}
        scores = [score for case, found in own.items() for score in self._scores(case, found)]
        if not self.study.pareto_test():
            return Evaluation(scores)
        if tradeoffs := read_tradeoffs(self.context.trained):
            return Evaluation(scores, list(self._front(tradeoffs)))
        whole = Tradeoff("", {})
        return Evaluation(scores, [self._point(case, whole, found) for case, found in own.items()])

    def validation(self) -> Score:
        trained = self.context.trained
        if self.study.problem.is_list:
            shares = [self._normalised(each) for each in self.study.problem.environments()]
            return Score(VALIDATION, names.NORMALISED_RETURN, float(np.mean(shares)))
        if tradeoffs := read_tradeoffs(trained):
            played = (self._play(VALIDATION, trained / each.folder) for each in tradeoffs)
            points = np.array([outcomes.objectives.mean(axis=0) for outcomes in played])
            ranges = Ranges.read(self.context.datasets[names.RANGES])
            return Score(VALIDATION, names.HYPERVOLUME, ranges.hypervolume(points))
        return next(self._scores(VALIDATION, self._play(VALIDATION, trained)))

    def _play(self, case: str, folder: Path, each: EnvironmentSettings | None = None) -> Outcomes:
        problem, note = self.study.problem, self.context.recorder.note
        each = each or problem.environments()[0]
        with closing(Arena(each, problem.objectives, self.method.wrappers)) as arena:
            agent = self.method.agent(arena.env, folder, self.context.seed)
            outcomes = arena.play(agent, episode_seeds(case, self.study.episodes()[case]))
        if agent and not np.isfinite(np.c_[outcomes.returns, outcomes.objectives]).all():
            note(
                f"In a {case} episode of {each.label}, an observation, action, reward or objective "
                "was NaN or infinite, so the score is NaN."
            )
        if isinstance(agent, FunctionAgent) and agent.was_clipped:
            note("The policy gave actions outside the action space, which were clipped to it.")
        return outcomes

    def _scores(self, case: str, outcomes: Outcomes) -> Iterator[Score]:
        objectives = zip(self.study.problem.objectives, outcomes.objectives.T, strict=True)
        for metric, values in ((RETURN, outcomes.returns), *objectives):
            yield Score(case, metric, float(values.mean()), values.tolist())
        yield Score(case, names.EPISODE_LENGTH, float(outcomes.lengths.mean()))

    def _front(self, tradeoffs: list[Tradeoff]) -> Iterator[Point]:
        """Only the policies that no other dominates or repeats on validation meet the test."""
        trained = self.context.trained
        checked = [self._play(VALIDATION, trained / each.folder) for each in tradeoffs]
        means = np.array([outcomes.objectives.mean(axis=0) for outcomes in checked])
        undominated = np.flatnonzero(on_front(-means * signs(self.study.problem.objectives)))
        distinct = undominated[np.unique(means[undominated], axis=0, return_index=True)[1]]
        for each in (tradeoffs[number] for number in sorted(distinct)):
            yield self._point(TEST, each, self._play(TEST, trained / each.folder))
        for each, outcomes in zip(tradeoffs, checked, strict=True):
            yield self._point(VALIDATION, each, outcomes)

    def _point(self, case: str, tradeoff: Tradeoff, outcomes: Outcomes) -> Point:
        means = outcomes.objectives.mean(axis=0).tolist()
        values = dict(zip(self.study.problem.objectives, means, strict=True))
        values[RETURN] = float(outcomes.returns.mean())
        values |= {f"weight_{name}": weight for name, weight in tradeoff.weights.items()}
        path = self.context.trained / tradeoff.folder / POLICY_FILE
        file = Path(os.path.relpath(path, self.context.folder)).as_posix() if path.exists() else ""
        return Point(case, tradeoff.folder or "policy", values, file)

    def _test_of_each(self) -> Iterator[Score]:
        for each in self.study.problem.environments():
            case = f"{TEST}/{each.label}"
            yield from self._scores(case, self._play(TEST, self.context.trained / each.label, each))
            yield Score(case, names.RANDOM_RETURN, float(self._floor(each, TEST).mean()))
            if (target := self._target(each)) is not None:
                yield Score(case, names.TARGET_RETURN, target)

    def _normalised(self, each: EnvironmentSettings) -> float:
        """0 for the random policy, and 1 at the target."""
        returns = self._play(VALIDATION, self.context.trained / each.label, each).returns
        floor, target = self._floor(each, VALIDATION), self._target(each)
        if target is not None and target > floor.mean():
            span = target - floor.mean()
        else:
            span = max(abs(floor.mean()), floor.std()) or 1.0
            self.context.recorder.note(
                f"{each.label} has no target above the random policy's return, so in the "
                f"validation score a gain of {span:.4g} counts as 1. Give it a 'target'."
            )
        return float((returns.mean() - floor.mean()) / span)

    def _floor(self, each: EnvironmentSettings, case: str) -> np.ndarray:
        return read_floor(self.context.datasets[names.FLOORS[case]], each.label)

    @staticmethod
    def _target(each: EnvironmentSettings) -> float | None:
        spec = registration(each)
        return spec.reward_threshold if spec and each.target is None else each.target
