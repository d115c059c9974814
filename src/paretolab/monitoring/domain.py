"""Persistent monitoring of moving targets from a roadmap."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from paretolab.monitoring import needs
from paretolab.monitoring.constants import EXPERT, SCENARIOS
from paretolab.monitoring.methods import BASELINES, TEAM_BASELINES, Cloning, MonitoringMethod, Ppo
from paretolab.monitoring.settings import MonitoringProblem, Training
from paretolab.study.domain import Domain, Evaluation, Metric, Needs, ParetoTest, Score
from paretolab.study.method import Method, derived

if TYPE_CHECKING:
    from paretolab.study.context import Context
    from paretolab.study.rehearsal import Rehearsal
    from paretolab.study.rehearser import Rehearser


class Monitoring(Domain):
    algorithms: ClassVar[Mapping[str, type[Method]]] = {
        "ppo": Ppo,
        "cloning": Cloning,
        **BASELINES,
        **TEAM_BASELINES,
    }

    problem: MonitoringProblem = MonitoringProblem()
    """The scenarios on which every method is scored."""
    training: Training = Training()
    """The scenarios that learners train on."""
    field_every: int = Field(5, ge=1, le=100)
    """`rmse`, `jsd` and `kld` take the whole grid, and are measured at one sensing in this many."""
    final_errors: bool = False
    """Also score `final_jsd` and `final_rmse`, which are those at an episode's end."""
    animation_frames: int = Field(120, ge=0, le=2000)
    """The most frames of each run's animation. With 0 there is none."""

    def describe(self) -> str:
        problem = self.problem
        counts = " or ".join(map(str, sorted(problem.targets)))
        targets = f"the targets of {Path(problem.tracks).name}" if problem.tracks else None
        what = f"Persistently monitor {targets or f'{counts} moving targets'}"
        what += f" with {problem.agents} agents" * (problem.agents > 1)
        if problem.site:
            what += f" in {Path(problem.site).name}"
        if problem.roadmap:
            what += f" from the nodes of {Path(problem.roadmap).name}"
        elif not (problem.site or problem.tracks):
            what += f" from a roadmap of {problem.nodes} random nodes"
        if problem.window and problem.tracks:
            return f"{what}, in windows of {problem.window:.10g} s"
        if problem.tracks:  # how many scenarios they make is known only once they are read
            return what
        return f"{what}, in {problem.scenarios} scenario(s) for each case"

    def check(self, method: Method) -> None:
        _monitoring(method).check(self.problem)

    def dataset_needs(self, name: str) -> Needs:
        if name == EXPERT:
            return needs.training_needs(self.problem, self.training, ())
        revision = needs.scoring_revision(self.problem)
        return replace(needs.scoring_needs(self.problem, ()), revision=revision)

    def train_needs(self, method: Method) -> Needs:
        own = _monitoring(method)
        if type(own) in (BASELINES | TEAM_BASELINES).values():
            return needs.track_needs(self.problem) if own.learns_motion else Needs()
        return needs.training_needs(self.problem, self.training, own.reads(), own.learns_motion)

    def evaluate_needs(self, method: Method) -> Needs:
        names = {"field_every", "animation_frames", "final_errors"}
        more = self.model_dump(mode="json", include=names)
        usual = needs.scoring_needs(self.problem, (SCENARIOS,), more)
        # A network that needs more than usual to train needs it to be scored too.
        mem_mb, runtime_min = method.mem_mb or usual.mem_mb, method.runtime or usual.runtime_min
        revision = needs.scoring_revision(self.problem)
        return replace(usual, mem_mb=mem_mb, runtime_min=runtime_min, revision=revision)

    def validation_needs(self, method: Method) -> Needs:
        return needs.scoring_needs(self.problem, ())

    def pareto_test(self) -> ParetoTest:
        main = self.problem.cases()[0].name
        return ParetoTest(("uncertainty", "longest_unseen"), main, (SCENARIOS,))

    def metrics(self) -> Mapping[str, Metric]:
        finals = {
            "final_jsd": Metric("Final JSD", "min"),
            "final_rmse": Metric("Final RMSE", "min"),
        }
        in_own_units = {
            "share_seen": Metric("Share of targets seen", "max"),
            "longest_unseen_s": Metric("Longest time unseen (s)", "min"),
            "visit_gap_s": Metric("Time between visits (s)", None),
        }
        return {
            "uncertainty": Metric("Uncertainty", "min"),
            **(in_own_units if needs.may_have_own_units(self.problem) else {}),
            "longest_unseen": Metric("Longest time unseen", "min"),
            "jsd": Metric("JSD", "min"),
            "rmse": Metric("RMSE", "min"),
            "kld": Metric("KLD", "min"),
            "visits": Metric("Visits per target", "max"),
            "visits_min": Metric("Fewest visits", "max"),
            "visit_gap": Metric("Time between visits", None),
            "r2": Metric("Final R²", "max"),
            **(finals if self.final_errors else {}),
            "residual_information": Metric("Residual information", "min"),
            "covariance_trace": Metric("Covariance trace", "min"),
            "uncertainty_spread": Metric("Spread of uncertainty", None),
            "jsd_spread": Metric("Spread of JSD", None),
            "visits_spread": Metric("Spread of visits", None),
            "visit_gap_spread": Metric("Spread of time between visits", None),
            "difference": Metric("Difference in uncertainty", "min"),
            "difference_low": Metric("95% interval from", None),
            "difference_high": Metric("to", None),
            "scenarios_won": Metric("Share of scenarios won", "max"),
        }

    def notes(self) -> list[str]:
        problem = self.problem
        note = (
            "Every method plays the same scenarios. The cases named 'against' pair each scenario "
            "with another watcher's, and their intervals are over scenarios."
        )
        if problem.sensing_range or needs.has_own_units(problem):
            notes = [note]  # the units are told once the site has been read
        else:
            notes = [f"{note} A time of 1 is one crossing of the square."]
        if problem.tracks and not needs.trains_on_tracks(problem):
            notes.append(
                "Learners train on random targets, and meet these tracks only in the test."
            )
        return notes + problem.idle_settings()

    def method_notes(self, method: Method) -> list[str]:
        return method.idle_settings() if isinstance(method, Ppo) else []

    def build_dataset(self, name: str, context: Context) -> None:
        from paretolab.monitoring.evaluation import score_baselines
        from paretolab.monitoring.learning.demonstrations import Demonstrations
        from paretolab.monitoring.world.sampling import training_site
        from paretolab.monitoring.world.tables import read_site

        site = read_site(self.problem, context.files)
        for note in site.notes:
            context.recorder.note(note)
        if name == EXPERT:
            earlier = training_site(self.problem, site)
            Demonstrations.record(self.training, earlier).save(context.folder)
        else:
            score_baselines(self.problem, site, context)

    def evaluate(self, method: Method, context: Context) -> Evaluation:
        from paretolab.monitoring.evaluation import evaluate

        return evaluate(
            self.problem,
            _monitoring(method),
            context,
            self.field_every,
            self.animation_frames,
            self.final_errors,
        )

    def validation_score(self, method: Method, context: Context) -> Score:
        from paretolab.monitoring.evaluation import validation_score

        return validation_score(self.problem, _monitoring(method), context)

    def rehearser(self, rehearsal: Rehearsal) -> Rehearser[Monitoring]:
        from paretolab.monitoring.rehearsing import MonitoringRehearser

        return MonitoringRehearser(self, rehearsal)

    def reference_point(self, datasets: Mapping[str, Path]) -> dict[str, float]:
        from paretolab.monitoring.evaluation import reference_point

        return reference_point(datasets[SCENARIOS])


def _monitoring(method: Method) -> MonitoringMethod:
    return derived(method, MonitoringMethod, "a monitoring study")  # type: ignore[type-abstract]


Problem = MonitoringProblem
"""Its earlier name."""
