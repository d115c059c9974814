"""What the workflow asks of a domain."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from paretolab.errors import InputError
from paretolab.study.method import Method
from paretolab.study.settings import Settings

if TYPE_CHECKING:
    from pathlib import Path

    from paretolab.study.context import Context
    from paretolab.study.rehearsal import Rehearsal
    from paretolab.study.rehearser import Rehearser

VALIDATION = "validation"
"""The case on which a sweep's winner is chosen. It must share no scenario with the others."""


@dataclass(frozen=True, kw_only=True)
class Needs:
    """All that one job depends on. It reruns when any of the first four changes."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """JSON values: the study's settings that the job reads. The workflow adds the method's."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Paths or public names, by the key they get in `Context.files`."""
    datasets: tuple[str, ...] = ()
    revision: int = 1
    """Raise it when the same settings would now give results that mean something else."""
    threads: int = 1
    mem_mb: int = 2000
    runtime_min: int = 60
    gpus: int = 0
    """To request on a cluster. For training, the workflow requests the method's own."""


@dataclass(frozen=True)
class Metric:
    label: str
    """For readers, with its unit."""
    direction: Literal["min", "max"] | None
    """Which way is better, if either."""

    @property
    def sign(self) -> float:
        """A value times this is higher where it is better."""
        return -1.0 if self.direction == "min" else 1.0


@dataclass(frozen=True)
class Score:
    case: str
    metric: str
    value: float
    scenarios: Sequence[float] = ()
    """The values that it is the mean of, if every run of the study meets the same scenarios in the
    same order. Comparisons are then paired."""


@dataclass(frozen=True)
class Point:
    """A candidate in the Pareto test. Each run has a front and a hypervolume for each case."""

    case: str
    label: str
    values: Mapping[str, float]
    """Every objective by name. Further values become further columns."""
    file: str = ""
    """What the point stands for, relative to the evaluating job's folder."""

    def __post_init__(self) -> None:
        for name in ("method", "seed", "case", "label", "file", "on_front"):
            if name in self.values:
                raise InputError(
                    f"A Point's values cannot have the key '{name}', which is a column of the "
                    "Pareto tables already. Rename it."
                )


@dataclass(frozen=True)
class Evaluation:
    scores: Sequence[Score]
    points: Sequence[Point] = ()

    def __post_init__(self) -> None:
        values: dict[tuple[str, str], str] = {}
        for score in self.scores:
            value = str(score.value)  # so that NaN equals itself
            if values.setdefault((score.case, score.metric), value) != value:
                raise InputError(
                    f"An Evaluation has two values of '{score.metric}' in the case '{score.case}'. "
                    "Give each its own case, or give their mean with them as its `scenarios`."
                )


@dataclass(frozen=True)
class Estimate:
    """An off-policy estimate with its interval."""

    estimator: str
    value: float
    low: float
    high: float
    true_value: float | None = None


@dataclass(frozen=True)
class Run:
    """A run that has been trained and estimated."""

    name: str
    seed: int
    method: Method
    trained: Path
    estimated: Path
    """The folder that its OPE job wrote."""


@dataclass(frozen=True)
class ParetoTest:
    objectives: tuple[str, ...]
    """Names of metrics that have a direction."""
    case: str
    """The case whose points make the study's front."""
    datasets: tuple[str, ...] = ()
    """What `Domain.reference_point` reads."""


@dataclass(frozen=True)
class Environment:
    """One of the several problems of a study, over which the report aggregates."""

    name: str
    case: str
    """Where each run has the scores `metric` and `floor`, and `target` if one is known."""
    curve: str
    """The curve of `metric` on validation, against steps."""
    metric: str
    floor: str
    """What a policy without skill scores. It is normalised to 0."""
    target: str
    """What counts as solved. It is normalised to 1."""


class Domain(Settings):
    """One study's problem. The fields are the keys of a study in the config, beside `name`,
    `domain`, `seeds`, `methods` and `pareto`.

    Every job imports this class while planning, so the working half imports torch and numba itself.
    """

    algorithms: ClassVar[Mapping[str, type[Method]]]
    example: ClassVar[Mapping[str, Any]] = {}
    """Keys of a small study, for `paretolab init`."""
    example_files: ClassVar[Sequence[Path]] = ()
    """What that study reads. `paretolab init` copies each beside its config."""
    validation_curve: ClassVar[str] = ""
    """The curve of `validation_score`, if training logs one. Tuning prunes by it."""

    # Planning

    @abstractmethod
    def describe(self) -> str:
        """The problem in one line, for the report."""

    def check(self, method: Method) -> None:
        """Raise `InputError` if the method cannot run on this problem."""

    def dataset_needs(self, name: str) -> Needs:
        """The datasets that get built are those that some other job's `Needs` names."""
        raise InputError(
            f"a job needs the dataset '{name}', so {type(self).__name__} must define dataset_needs "
            "and build_dataset."
        )

    @abstractmethod
    def train_needs(self, method: Method) -> Needs: ...

    @abstractmethod
    def evaluate_needs(self, method: Method) -> Needs: ...

    def validation_needs(self, method: Method) -> Needs:
        return self.evaluate_needs(method)

    def ope_needs(self, method: Method) -> Needs | None:
        """None where the study has no off-policy evaluation."""
        return None

    def select_needs(self) -> Needs | None:
        """None where no policy is picked by its off-policy estimates."""
        return None

    @abstractmethod
    def pareto_test(self) -> ParetoTest | None: ...

    @abstractmethod
    def metrics(self) -> Mapping[str, Metric]:
        """Every score and objective by name, the most telling first."""

    def environments(self) -> Sequence[Environment]:
        """Empty unless each run meets several."""
        return ()

    def notes(self) -> list[str]:
        """What a reader of the results must know, such as why a stage is left out."""
        return []

    def method_notes(self, method: Method) -> list[str]:
        """What a user must know of a method's settings, such as that one has no effect."""
        return []

    # Working

    def build_dataset(self, name: str, context: Context) -> None:
        raise NotImplementedError

    @abstractmethod
    def evaluate(self, method: Method, context: Context) -> Evaluation:
        """Score what training left in `context.trained`."""

    def validation_score(self, method: Method, context: Context) -> Score:
        """The one score by which tuning judges what training left in `context.trained`.

        By default it is the most telling of `evaluate`'s on the validation case, or else of all.
        """
        scores = self.evaluate(method, context).scores
        held_out = [score for score in scores if score.case == VALIDATION]
        for name, metric in self.metrics().items():
            for score in held_out or scores:
                if score.metric == name and metric.direction:
                    return score
        raise InputError("no score of this study has a direction, so nothing can be tuned.")

    def ope(self, method: Method, context: Context) -> list[Estimate]:
        raise NotImplementedError

    def select(self, runs: Sequence[Run], context: Context) -> None:
        """Pick one of `runs`, and write the files of `paretolab.ope.selection.files`."""
        raise NotImplementedError

    def rehearser(self, rehearsal: Rehearsal) -> Rehearser[Any]:
        """What tries this domain's jobs for `--estimate`."""
        from paretolab.study.rehearser import Rehearser

        return Rehearser(self, rehearsal)

    def reference_point(self, datasets: Mapping[str, Path]) -> dict[str, float]:
        """Each objective's hypervolume reference, from fixed baselines and never from a method."""
        raise NotImplementedError
