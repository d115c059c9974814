"""What a study asks of its problem. The defaults suit a log of plain numbers with no simulator.

Planning imports every kind, so the methods that work on episodes import what they need themselves.

A new kind is one subclass of `OfflineProblem`, whose fields are its settings. In the package, add
it to `kinds.py`. Outside it, subclass `Offline` with the kind as the type of `problem`, and name
that domain in the study, as tests/offline/problems/test_own_kind.py does.
"""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from paretolab.offline.logs.roles import FORMS
from paretolab.offline.logs.survey import Survey, survey
from paretolab.study.columns import Headings, TimeFormat, headings_of
from paretolab.study.domain import Metric, Needs
from paretolab.study.settings import Settings

if TYPE_CHECKING:
    from paretolab.offline.logs.log import Log
    from paretolab.offline.policies.policy import Policy
    from paretolab.offline.problems.simulation import Simulation
    from paretolab.ope.episodes import Episodes
    from paretolab.study.context import Context

Role = Literal["base", "expert"]
Note = Callable[[str], None]
"""Takes a sentence for the report."""

FRESH_TARGETS = "fresh-targets"
ACTION_COST = Metric("Mean action cost per step", "min")


class Examination(NamedTuple):
    continuous: bool | None = None
    """Whether the actions are. None if only the datasets will tell."""
    notes: Sequence[str] = ()


class OfflineProblem(Settings):
    baselines: ClassVar[tuple[str, ...]] = ("uniform",)
    """The policies that need no training, by the names that `baseline` takes."""
    usual_features: ClassVar[tuple[int, ...]] = ()
    """The numbers of features which suggest that a policy was trained on this kind."""
    simulated_case: ClassVar[str] = FRESH_TARGETS
    """The case of the simulated episodes that score each run."""
    usual_rollouts: ClassVar[int | None] = None
    """The default of `fresh_targets` and `true_rollouts`, if the simulator is not vectorised."""
    shares_its_log: ClassVar[bool] = False
    """Whether one simulated log, the dataset `log`, fills both roles."""
    may_never_stop: ClassVar[bool] = False
    """Whether a log of one or two long records is cut into windows."""

    base: str | list[str] | None = None
    """The log to learn from and to estimate values on, in one file or several. Without it, the
    expert log serves."""
    expert: str | list[str] | None = None
    """The log to clone and to measure agreement on. Without it, the base log serves."""
    comparison_logs: list[str] = Field([], max_length=100)
    """More logs to measure agreement on, such as state logs. Nothing learns from them."""
    columns: Annotated[Headings, headings_of(FORMS)] = {}  # noqa: RUF012 - pydantic copies it
    """A table's own heading for each role, as in `{episode: batch, state: [temp, load]}`."""
    time_format: TimeFormat = None
    """That of the `time` column, such as `'%d/%m/%Y %H:%M'`, if the column leaves it unclear."""
    ope_share: float = Field(0.25, ge=0, lt=1)
    """The share of each log's episodes, or groups, held out from training. 0 leaves OPE out."""
    data_seed: int = Field(0, ge=0)
    """Seeds the simulated logs, the split, the shifted targets and OPE. All runs share them."""

    @model_validator(mode="after")
    def _files_can_be_told_apart(self) -> Self:
        if [] in (self.base, self.expert):
            raise ValueError("a list of logs must not be empty")
        if len(self.comparisons()) < len(self.comparison_logs):
            raise ValueError("each of 'comparison_logs' names a case, so their names must differ")
        if self.columns and not (self.sources("base") or self.comparison_logs):
            raise ValueError("'columns' describes a table, so it needs a log as 'base' or 'expert'")
        return self

    # Planning

    def sources(self, role: Role) -> list[str]:
        """The files that fill a role. There are none if the logs are simulated."""
        given = (self.base or self.expert) if role == "base" else (self.expert or self.base)
        return [given] if isinstance(given, str) else list(given or ())

    def comparisons(self) -> dict[str, str]:
        """The comparison logs by the names of their cases."""
        stems = (re.sub(r"[^\w.-]+", "-", PurePath(path).stem) for path in self.comparison_logs)
        return {f"log-{s[:100]}": path for s, path in zip(stems, self.comparison_logs, strict=True)}

    @abstractmethod
    def describe(self) -> str:
        """The problem in one line."""

    def examine(self, horizon: int | None) -> Examination:
        """Raise `InputError` if no job could work."""
        return Examination()

    def notes(self) -> list[str]:
        """What a reader of the results must know. The report's fingerprint holds their words."""
        notes = []
        if self.simulator_settings() is None:
            notes.append("There is no simulator, so true values and the Pareto test are left out.")
        if self.base and not self.expert:
            notes.append("There is no expert log, so cloning and agreement use the base log.")
        if self.expert and not self.base:
            notes.append("There is no base log, so the expert log stands in for it.")
        if not self.ope_share:
            notes.append("ope_share is 0, so no episode is held out and OPE is left out.")
        return notes

    def costs(self) -> list[float] | None:
        """Of each action."""
        return None

    def time_limit(self) -> int | None:
        """The horizon of a study that gives none. None leaves it to the logs."""
        return None

    def simulator_settings(self) -> Settings | None:
        """None without a simulator, and so without true values or a Pareto test."""
        return None

    def simulator_files(self) -> dict[str, str]:
        """What the simulator runs and reads, for `Needs.files`."""
        return {}

    def simulator_datasets(self) -> tuple[str, ...]:
        """What `simulation_for` must be shown."""
        return ()

    def simulated_metrics(self) -> dict[str, Metric]:
        """Those of `performance`, the most telling first."""
        return {
            "success_rate": Metric("Share of targets reached", "max"),
            "return": Metric("Discounted return", "max"),
            "action_cost": ACTION_COST,
            "episode_steps": Metric("Steps per episode", "min"),
        }

    def traded_off(self) -> tuple[str, ...]:
        """The objectives of the Pareto test."""
        return "return", "action_cost"

    def log_needs(self) -> Needs:
        """Those of the dataset `log`, with `shares_its_log`."""
        raise NotImplementedError

    def dataset_settings(self, name: str, role: Role) -> dict[str, Any]:
        """All the settings that decide the dataset `name`, which is made from the log of `role`."""
        return self._dumped("kind", "ope_share", "data_seed") | self.reading_settings()

    def reading_settings(self) -> dict[str, Any]:
        """Those that decide how the logs are read."""
        return self._dumped("columns", "time_format")

    def content_settings(self, role: Role, horizon: int | None) -> dict[str, Any]:
        """What else decides a dataset, for the logs where it matters."""
        found = self.surveyed(self.sources(role))
        settings: dict[str, Any] = {"reader": 2} if found.revised else {}
        if horizon and found.few_records and self.cuts_records(role):
            settings["horizon"] = horizon
        return settings

    def cuts_records(self, role: Role) -> bool:
        """Whether an unbroken record is cut into windows, so that the latest can be held out."""
        shared = self.sources(role) == self.sources("base")
        return bool(self.may_never_stop and self.ope_share and shared)

    def encodes_expert_as_base(self) -> bool:
        """Whether they are two logs, whose categories, fills or action ids could differ."""
        base, expert = self.sources("base"), self.sources("expert")
        return base != expert and (self.surveyed(base).encoded or self.surveyed(expert).encoded)

    def surveyed(self, sources: Sequence[str]) -> Survey:
        return survey(sources, self._mapping())

    def _mapping(self) -> dict[str, Any]:
        """What `read_logs` takes as its columns."""
        given = {key: value for key, value in self.reading_settings().items() if value}
        return dict(given.pop("columns", {}) | given)

    def _dumped(self, *names: str) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(names))

    def _log_names(self) -> str:
        files = list(dict.fromkeys([*self.sources("base"), *self.sources("expert")]))
        if len(files) > 3:
            return f"{len(files)} logs"
        return " and ".join(PurePath(name).name for name in files)

    # From logs to datasets, in the order of the steps

    def read(self, *paths: Path) -> Log:
        """The user's files, as one log."""
        from paretolab.offline.logs.joining import read_logs

        return read_logs(paths, self._mapping())

    def windowed(self, log: Log, role: Role, horizon: int | None) -> Log:
        """Cut into windows, if the user asks for that or it is an unbroken record."""
        from paretolab.offline.logs.windows import for_study

        if self.cuts_records(role):
            return for_study(log, horizon)
        return for_study(log, None) if log.window else log

    def simulated_log(self, role: Role) -> Episodes:
        """For a role without `sources`."""
        raise NotImplementedError

    def shared_log(self, context: Context, most: int | None = None) -> Episodes:
        """With `shares_its_log`. A rehearsal simulates at `most` so many episodes, and gets a log
        of the full size that is made up from them."""
        raise NotImplementedError

    @abstractmethod
    def checked(self, log: Log, note: Note) -> Episodes:
        """The episodes of a user's log, or an `InputError` if it breaks the problem's rules."""

    def demonstrations(self, episodes: Episodes, note: Note) -> Episodes:
        """The part of the expert's log that is worth imitating."""
        return episodes

    def relabelled(self, name: str, episodes: Episodes, note: Note) -> Episodes:
        """The episodes of the dataset `train` or `ope`, with whatever more they can yield."""
        return episodes

    def observed(self, episodes: Episodes) -> Episodes:
        """With the features that a policy sees."""
        return episodes

    # Policies

    @abstractmethod
    def for_comparison(self, log: Log, action_count: int) -> Episodes:
        """A log to measure agreement on, as a policy sees it."""

    def adapted(self, policy: Policy) -> Policy:
        """The policy, able to act on every form of the problem's features that holds its own."""
        return policy

    def simulation(self) -> Simulation:
        """For a problem with `simulator_settings`."""
        raise NotImplementedError

    def simulation_for(self, logged: Episodes | None) -> Simulation:
        """With the features and actions of `logged`, given any `simulator_datasets`."""
        return self.simulation()

    def performance(self, simulated: Episodes, discount: float) -> dict[str, float]:
        """The `simulated_metrics` of fresh episodes."""
        import numpy as np

        costs = self.costs()
        assert costs, "these metrics need action costs"
        return {
            "success_rate": float(simulated.terminated[simulated.last].mean()),
            "return": float(simulated.returns(discount, int(simulated.lengths.max())).mean()),
            "action_cost": float(np.take(costs, simulated.action).mean()),
            "episode_steps": float(simulated.lengths.mean()),
        }

    def reference_point(
        self, uniform: Mapping[str, float], constant: Callable[[], list[dict[str, float]]]
    ) -> dict[str, float]:
        """A tenth worse than the uniform policy's return, and than the dearest action's cost.

        `constant` gives the performance of policies that keep to an extreme action.
        """
        worse = uniform["return"] - 0.1 * abs(uniform["return"])
        return {"return": worse, "action_cost": 1.1 * max(self.costs() or ())}

    @classmethod
    def baseline(cls, name: str) -> Policy:
        from paretolab.offline.policies.policy import UniformPolicy

        return {"uniform": UniformPolicy}[name]()

    @classmethod
    def for_estimation(cls, log: Log, policy: Policy | None) -> Episodes:
        """A whole log as `policy` sees it, outside a study. None stands for its `target_prob`."""
        return log.episodes
