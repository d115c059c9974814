"""What the files say about a run, in the terms that MLflow shows."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from paretolab.io.files import file_hash
from paretolab.io.result_tables import Row, read_table
from paretolab.storage import layout
from paretolab.storage.integrity import has_hash, verified
from paretolab.storage.journal import CurvePoint, History, Status, journals_of, read_history
from paretolab.storage.layout import RUN_STAGES, Job
from paretolab.storage.records import Failure, Manifest, Start
from paretolab.storage.tuning import TRIAL, TUNED, WINNER, Trial, Winner
from paretolab.study.settings import flattened
from paretolab.tracking.models import model_files
from paretolab.tracking.selection import SelectionResult


@dataclass(frozen=True)
class Input:
    name: str
    sha256: str
    source: str
    stage: str


@dataclass(frozen=True)
class Artifact:
    path: Path
    sha256: str
    folder: str
    """Among the run's artifacts."""

    @property
    def name(self) -> str:
        return Path(self.folder, self.path.name).as_posix()


@dataclass(frozen=True)
class ParetoResult:
    manifest: Manifest
    volumes: dict[tuple[str, int], list[Row]]


@dataclass
class RunFiles:
    job: Job
    start: Start
    status: Status = "finished"
    ended: datetime = field(default_factory=lambda: datetime.now(UTC))
    attempts: int = 0
    """0 if no journal tells."""
    error: str = ""
    curves: list[CurvePoint] = field(default_factory=list)
    curves_sha256: str = ""
    """Of metrics.csv, once the curves come from it."""
    scores: dict[str, float] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    other_settings: dict[str, str] = field(default_factory=dict)
    """Those of its datasets and later stages that are not params. They can change within a run."""
    selection: dict[str, str] = field(default_factory=dict)
    tuning: dict[str, str] = field(default_factory=dict)

    def params(self) -> dict[str, str]:
        """MLflow can change none, so a tuned run has its settings only once they are known."""
        settings = self.start.settings
        if TUNED in settings and not isinstance(self.start, Manifest):
            settings = {"algorithm": settings["algorithm"]}
        number = {"seed": self.job.seed} if self.job.stage == "train" else {"trial": self.job.trial}
        return {
            **flattened(settings.get("study", {}), "study."),
            **flattened(settings.get("method", {})),
            "method": self.job.method,
            "algorithm": settings.get("algorithm", ""),
            **flattened(number),
        }


def signature(run: Job) -> object:
    """Changes whenever a workflow writes what `read_run` reads, and costs no reading."""
    if run.stage == "trial":
        return [_size_and_time(path) for path in (*journals_of(run), run.manifest, run.failure)]
    paths = [*journals_of(run), Job("pareto", run.study).manifest]
    paths += [path for s in RUN_STAGES for path in (run.at(s).manifest, run.at(s).failure)]
    select = Job("select", run.study)
    paths += filter(Path.exists, (select.manifest, select.failure))
    paths.append(Job("summarize", run.study).manifest)
    return [_size_and_time(path) for path in paths]


def _size_and_time(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_size, found.st_mtime_ns


def read_pareto(study: str) -> ParetoResult | None:
    job = Job("pareto", study)
    volumes: dict[tuple[str, int], list[Row]] = {}
    try:
        if (manifest := verified(job)) is None:
            return None
        for row in read_table(job.folder / layout.HYPERVOLUMES):
            volumes.setdefault((row["method"], row["seed"]), []).append(row)
    except FileNotFoundError:
        return None
    return ParetoResult(manifest, volumes)


def read_diverged(study: str) -> set[str]:
    """The ids of the evaluations by which the study's summary found that a run diverged."""
    job = Job("summarize", study)
    summary, collected = Manifest.find(job.manifest), Manifest.find(Job("collect", study).manifest)
    if not (summary and collected and _has_read(summary, collected)):
        return set()
    path = job.folder / layout.FAILED_RUNS
    rows = read_table(path) if has_hash(path, summary.files.get(path.name)) else []
    runs = [Job.of_run(study, r["method"], r["seed"]) for r in rows if r["cause"] == "diverged"]
    keys = {run.at("evaluate").key for run in runs}
    return {used.id for key, used in collected.input_jobs.items() if key in keys}


def ids_begun(job: Job) -> set[str]:
    return set(_histories(job))


def _histories(job: Job) -> dict[str, History]:
    return {h.start.id: h for path in journals_of(job) if (h := read_history(path))}


def read_run(
    job: Job,
    pareto: ParetoResult | None,
    selection: SelectionResult | None,
    diverged: Collection[str],
) -> RunFiles | None:
    """The current run of a method and seed: the one with a result, or else one that is unfinished.

    Raises `InputError` if one of its files is damaged.
    """
    trained, histories = verified(job), _histories(job)
    last = next(reversed(histories.values()), None)
    start = trained or (last.start if last and last.ended != "finished" else None)
    if start is None:
        return None
    run = RunFiles(job, start, inputs=_inputs(start))
    if history := histories.get(start.id):
        run.curves, run.attempts = history.points, history.attempts
        run.status, run.ended = history.status(), datetime.fromtimestamp(history.last_time, UTC)
    if trained:
        run.status, run.ended = "finished", trained.finished
        _add_final_curves(run, trained)
        if job.stage == "trial":
            _add_trial(run, trained)
        else:
            _add_results(run, trained, pareto, selection, diverged)
    for part in job.with_later_stages():
        if not part.manifest.exists() and (failure := Failure.find(part.failure)):
            run.status = "killed" if failure.cause == "killed" else "failed"
            run.error = f"{part.stage}: {failure.message}"
            if part.log.exists():
                run.artifacts.append(Artifact(part.log, file_hash(part.log), f"logs/{part.stage}"))
    return run


def _add_final_curves(run: RunFiles, trained: Manifest) -> None:
    """The journal gives only their times, as nothing vouches for it."""
    times = {(point.metric, point.step): point.time for point in run.curves}
    end = trained.finished.timestamp()
    run.curves_sha256 = trained.files.get(layout.CURVES, "")
    run.curves = [
        CurvePoint(r["metric"], r["step"], r["value"], times.get((r["metric"], r["step"]), end))
        for r in read_table(run.job.folder / layout.CURVES)
    ]


def _add_trial(run: RunFiles, made: Manifest) -> None:
    job, trial = run.job, Trial.read(run.job.folder / TRIAL)
    run.artifacts.append(Artifact(job.manifest, file_hash(job.manifest), ""))
    run.notes += made.notes
    run.tuning = {"state": trial.state}
    if trial.score is not None:
        _add_scores(run, {f"tuning/{trial.case}/{trial.metric}": trial.score})
    if trial.state in ("failed", "diverged"):
        run.status, run.error = "failed", trial.reason


def _add_search(run: RunFiles, search: Job, made: Manifest) -> None:
    winner = Winner.read(search.folder / WINNER)
    run.tuning = {
        "winner": f"trial-{winner.trial.number}",
        "trials": str(sum(winner.states.values())),
    }
    _add_files(run, search, made, made.files, "tuning")


def _add_results(
    run: RunFiles,
    trained: Manifest,
    pareto: ParetoResult | None,
    selection: SelectionResult | None,
    diverged: Collection[str],
) -> None:
    job = run.job
    run.artifacts.append(Artifact(job.manifest, file_hash(job.manifest), ""))
    weights = (name for name in trained.files if name.endswith(".safetensors"))
    _add_files(run, job, trained, weights, "weights")
    for name, folder in model_files(job.folder, trained.files):
        run.artifacts.append(Artifact(job.folder / name, trained.files[name], folder))
    _add_figures_and_notes(run, job, trained, "train")

    for later in map(job.at, RUN_STAGES[1:]):
        manifest = verified(later)
        if manifest is None or not _has_read(manifest, trained):
            continue
        if manifest.id in diverged:
            run.status, run.error = "failed", "diverged: it has no finite score"
        run.inputs += _inputs(manifest)
        _add_settings(run, manifest, later.stage)
        _add_figures_and_notes(run, later, manifest, later.stage)
        _add_scores(run, (_scores if later.stage == "evaluate" else _estimates)(later.folder))
        if pareto and _has_read(pareto.manifest, manifest):
            rows = pareto.volumes.get((job.method, job.seed), [])
            _add_scores(run, {f"pareto/{r['case']}/hypervolume": r["hypervolume"] for r in rows})
            test = Job("pareto", job.study)
            _add_files(run, test, pareto.manifest, pareto.manifest.figures(), "figures/study")
        if later.stage == "ope":
            _add_selection(run, manifest, selection)

    for key, used in trained.input_jobs.items():
        dataset = Job.from_key(key)
        if dataset.stage == "tune":
            if (manifest := verified(dataset)) and manifest.as_input() == used:
                _add_search(run, dataset, manifest)
        elif (
            manifest := Manifest.find(dataset.manifest)
        ) and manifest.as_input().sha256 == used.sha256:
            for name in manifest.figures():  # its other files may be large, and none is copied
                if not has_hash(dataset.folder / name, manifest.files[name]):
                    verified(dataset)
            _add_figures_and_notes(run, dataset, manifest, f"dataset/{dataset.item}")
            _add_settings(run, manifest, f"dataset.{dataset.item}")


def _has_read(later: Manifest, earlier: Manifest) -> bool:
    return later.input_jobs.get(earlier.job) == earlier.as_input()


def _add_selection(run: RunFiles, estimated: Manifest, result: SelectionResult | None) -> None:
    select = Job("select", run.job.study)
    if result and _has_read(result.manifest, estimated):
        _add_scores(run, result.scores(run.job))
        _add_settings(run, result.manifest, "select")
        _add_files(run, select, result.manifest, result.files(run.job), "selection")
        run.selection = result.tags(run.job)
        run.notes += result.manifest.notes
    elif failure := Failure.find(select.failure):
        run.selection = {"error": failure.message}


def _add_settings(run: RunFiles, manifest: Manifest, name: str) -> None:
    """One tag for them all, as MLflow lists every tag above a run's scores."""
    params, settings = run.params(), flattened(manifest.settings)
    if pairs := [f"{k}={v}" for k, v in settings.items() if params.get(f"study.{k}") != v]:
        run.other_settings[name] = "; ".join(pairs)


def _add_files(run: RunFiles, job: Job, made: Manifest, names: Iterable[str], folder: str) -> None:
    """Each keeps its own path below `folder`."""
    run.artifacts += [
        Artifact(job.folder / name, made.files[name], Path(folder, name).parent.as_posix())
        for name in names
    ]


def _add_figures_and_notes(run: RunFiles, job: Job, manifest: Manifest, folder: str) -> None:
    run.notes += manifest.notes
    _add_files(run, job, manifest, manifest.figures(), f"figures/{folder}")


def _add_scores(run: RunFiles, values: dict[str, float]) -> None:
    run.scores |= {name: value for name, value in values.items() if not math.isnan(value)}


def _scores(folder: Path) -> dict[str, float]:
    rows = read_table(folder / layout.SCORES)
    return {f"eval/{row['case']}/{row['metric']}": row["value"] for row in rows}


def _estimates(folder: Path) -> dict[str, float]:
    values: dict[str, float] = {}
    for row in read_table(folder / layout.ESTIMATES):
        values |= {f"ope/{row['estimator']}/{part}": row[part] for part in ("value", "low", "high")}
        if not math.isnan(row["true_value"]):
            values["ope/true_value"] = row["true_value"]
    return values


def _inputs(start: Start) -> list[Input]:
    stage = Job.from_key(start.job).stage
    read = {Job.from_key(key): used for key, used in start.input_jobs.items()}
    return [
        Input(job.item, used.sha256, str(job.folder), stage)
        for job, used in read.items()
        if job.stage == "dataset"
    ] + [Input(key, file.sha256, file.source, stage) for key, file in start.input_files.items()]
