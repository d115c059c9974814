"""What the files say about a run, in the terms that MLflow shows."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from paretolab.io.files import value_hash
from paretolab.io.result_tables import Row, read_table
from paretolab.storage import layout
from paretolab.storage.journal import CurvePoint, Status, journals_of, read_history
from paretolab.storage.layout import RUN_STAGES, Job
from paretolab.storage.records import Failure, Manifest, Start
from paretolab.study.settings import flattened
from paretolab.tracking.selection import SelectionResult


@dataclass(frozen=True)
class Input:
    name: str
    sha256: str
    source: str
    stage: str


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
    attempts: int = 1
    error: str = ""
    replaced: set[str] = field(default_factory=set)
    """The ids of earlier runs of this method and seed."""
    curves: list[CurvePoint] = field(default_factory=list)
    scores: list[CurvePoint] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    artifacts: dict[Path, str] = field(default_factory=dict)
    """Each file's folder among the run's artifacts."""
    notes: list[str] = field(default_factory=list)
    other_settings: dict[str, str] = field(default_factory=dict)
    """Those of its datasets and later stages that are not params. They can change within a run."""
    selection: dict[str, str] = field(default_factory=dict)

    def params(self) -> dict[str, str]:
        settings = self.start.settings
        return {
            **flattened(settings["study"], "study."),
            **flattened(settings["method"]),
            "method": self.job.method,
            "algorithm": settings["algorithm"],
            "seed": str(self.job.seed),
        }


def signature(run: Job) -> str:
    """Changes whenever a file that `read_run` reads does, and costs no reading."""
    paths = [*journals_of(run), Job("pareto", run.study).manifest]
    paths += [path for s in RUN_STAGES for path in (run.at(s).manifest, run.at(s).failure)]
    select = Job("select", run.study)
    paths += filter(Path.exists, (select.manifest, select.failure))
    return value_hash([_size_and_time(path) for path in paths])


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
        manifest = Manifest.read(job.manifest)
        for row in read_table(job.folder / layout.HYPERVOLUMES):
            volumes.setdefault((row["method"], row["seed"]), []).append(row)
    except FileNotFoundError:
        return None
    return ParetoResult(manifest, volumes)


def read_run(
    job: Job, pareto: ParetoResult | None, selection: SelectionResult | None = None
) -> RunFiles | None:
    """The current run of a method and seed: the one with a result, or else the last one begun."""
    histories = {h.start.id: h for path in journals_of(job) if (h := read_history(path))}
    trained = Manifest.find(job.manifest)
    if not trained and not histories:
        return None
    start = trained or list(histories.values())[-1].start
    run = RunFiles(job, start, replaced=set(histories) - {start.id}, inputs=_inputs(start))
    if history := histories.get(start.id):
        run.curves, run.attempts = history.points, history.attempts
        run.status, run.ended = history.status(), datetime.fromtimestamp(history.last_time, UTC)
    if trained:
        run.status, run.ended = "finished", trained.finished
        run.curves = run.curves or [
            CurvePoint(row["metric"], row["step"], row["value"], trained.finished.timestamp())
            for row in read_table(job.folder / layout.CURVES)
        ]
        _add_results(run, trained, pareto)
        _add_selection(run, selection)
    for stage in RUN_STAGES:
        if failure := Failure.find(job.at(stage).failure):
            run.status = "killed" if failure.cause == "killed" else "failed"
            run.error = f"{stage}: {failure.message}"
            if job.at(stage).log.exists():
                run.artifacts[job.at(stage).log] = f"logs/{stage}"
    return run


def _add_results(run: RunFiles, trained: Manifest, pareto: ParetoResult | None) -> None:
    job = run.job
    run.artifacts[job.manifest] = ""
    run.artifacts |= {
        job.folder / n: "weights" for n in trained.files if n.endswith(".safetensors")
    }
    _add_figures_and_notes(run, job, trained, "train")

    for stage in ("evaluate", "ope"):
        later = job.at(stage)
        manifest = Manifest.find(later.manifest)
        if manifest is None or manifest.input_jobs[job.key].id != trained.id:
            continue
        run.inputs += _inputs(manifest)
        _add_settings(run, manifest, stage)
        _add_figures_and_notes(run, later, manifest, stage)
        _add_scores(run, (_scores if stage == "evaluate" else _estimates)(later.folder), manifest)
        tested = pareto and pareto.manifest.input_jobs.get(later.key)
        if pareto and tested and tested.id == manifest.id:
            rows = pareto.volumes[job.method, job.seed]
            volumes = {f"pareto/{row['case']}/hypervolume": row["hypervolume"] for row in rows}
            _add_scores(run, volumes, pareto.manifest)
            run.artifacts[Job("pareto", job.study).folder / layout.FRONT_FIGURE] = "figures/study"

    for key, used in trained.input_jobs.items():
        dataset = Job.from_key(key)
        if (manifest := Manifest.find(dataset.manifest)) and (
            manifest.id == used.id or manifest.as_input().sha256 == used.sha256
        ):
            _add_figures_and_notes(run, dataset, manifest, f"dataset/{dataset.item}")
            _add_settings(run, manifest, f"dataset.{dataset.item}")


def _add_selection(run: RunFiles, result: SelectionResult | None) -> None:
    ope = run.job.at("ope")
    if (estimated := Manifest.find(ope.manifest)) is None:
        return
    if failure := Failure.find(Job("select", run.job.study).failure):
        run.selection = {"error": failure.message}
    elif result and (used := result.manifest.input_jobs.get(ope.key)) and used.id == estimated.id:
        _add_scores(run, result.scores(run.job), result.manifest)
        _add_settings(run, result.manifest, "select")
        run.artifacts |= dict.fromkeys(result.files(run.job), "selection")
        run.selection = result.tags(run.job)
        run.notes += result.manifest.notes


def _add_settings(run: RunFiles, manifest: Manifest, name: str) -> None:
    """One tag for them all, as MLflow lists every tag above a run's scores."""
    params, settings = run.params(), flattened(manifest.settings)
    if pairs := [f"{k}={v}" for k, v in settings.items() if params.get(f"study.{k}") != v]:
        run.other_settings[name] = "; ".join(pairs)


def _add_figures_and_notes(run: RunFiles, job: Job, manifest: Manifest, folder: str) -> None:
    run.notes += manifest.notes
    for name in manifest.figures():
        run.artifacts[job.folder / name] = Path("figures", folder, name).parent.as_posix()


def _add_scores(run: RunFiles, values: dict[str, float], source: Manifest) -> None:
    time = source.finished.timestamp()
    run.scores += [CurvePoint(k, 0, v, time) for k, v in values.items() if not math.isnan(v)]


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
