"""What each stage does, from preparing its folder to writing its manifest."""

import signal
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paretolab.errors import InputError
from paretolab.io.files import file_hash, flush_to_disk
from paretolab.io.result_tables import write_table
from paretolab.pipeline.execution import summary_files
from paretolab.pipeline.execution.inputs import Inputs, shown_in_report
from paretolab.pipeline.planning.config import StudySpec
from paretolab.pipeline.planning.plan import Plan, result_settings, training_needs
from paretolab.pipeline.planning.provenance import with_imports
from paretolab.pipeline.tuning import results as tuning
from paretolab.pipeline.tuning.same_winner import take_over_same_winner
from paretolab.storage import layout
from paretolab.storage.checkpoint import Checkpoint, Interrupted
from paretolab.storage.integrity import BYSTANDERS
from paretolab.storage.journal import Journal
from paretolab.storage.layout import KEPT_STAGES, RUN_STAGES, TRAINING_STAGES, Job
from paretolab.storage.progress import ProgressWriter
from paretolab.storage.recorder import Recorder
from paretolab.storage.records import Manifest, Provenance, Start
from paretolab.storage.set_aside import set_folder_aside, write_receipt
from paretolab.storage.tuning import TRIAL, Trial
from paretolab.study.context import Context
from paretolab.study.determinism import seed_global_generators
from paretolab.study.domain import Run
from paretolab.study.method import Method


@dataclass
class _Work:
    plan: Plan
    job: Job
    context: Context
    files: list[str] = field(default_factory=list)
    """What the stage wrote, if it shares its folder with others."""
    details: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that the plan could not know, for the manifest."""
    provenance: Provenance | None = None
    """Of a result that it took over."""
    crash: str = ""

    @property
    def study(self) -> StudySpec:
        return self.plan.config.studies[self.job.study]

    def method(self, name: str = "") -> Method:
        """The job's own by default. A tuned one has its winner's settings."""
        name = name or self.job.method
        return self.study.load_method(name, tuning.winning_values(self.plan, self.job.study, name))

    def record_settings(self, method: Method) -> None:
        algorithm = self.study.methods[self.job.method].algorithm
        self.settings.update(training_needs(self.study.load_domain(), algorithm, method).settings)

    def planned(self, stage: str) -> list[Job]:
        return [job for job in self.plan.jobs_of(self.job.study) if job.stage == stage]


def run_stage(
    plan: Plan,
    job: Job,
    start: Start,
    journal: Journal | None,
    stoppable: bool = True,
    crash: str = "",
) -> None:
    """If `stoppable`, it takes over SIGINT and SIGTERM for good, as a job's process may.

    With `crash`, a trial only records that as how it ended.
    """
    inputs = Inputs(plan, job, start)
    began = start.started if job.checkpoint.exists() else datetime.now(UTC)
    if job.stage in KEPT_STAGES:
        set_folder_aside(job)
    else:
        aggregates = job.stage == "summarize" and "environments" in plan.tasks[job.key].settings
        summary_files.make_way(job, layout.ENVIRONMENT_FILES if aggregates else ())
    job.folder.mkdir(parents=True, exist_ok=True)
    context = _context(plan, job, start, journal, inputs)
    seed_global_generators(context.seed)
    if stoppable:
        _stop_on_signals(context.checkpoint)

    work = _Work(plan, job, context, crash=crash)
    try:
        _STAGES[job.stage](work)
    except Exception:
        inputs.check_untouched()  # that would be the cause
        raise
    finally:
        # Snakemake no longer counts a result that arrives now, and a cluster that signals every
        # process may have broken the job's workers. Either way the last checkpoint stands.
        if context.checkpoint.stop_requested:
            raise Interrupted
    if context.recorder.rows or job.stage in TRAINING_STAGES:
        rows = (
            {"step": step, "metric": metric, "value": value}
            for step, values in context.recorder.rows
            for metric, value in values.items()
        )
        write_table(_unused(job, layout.CURVES), ("step", "metric", "value"), rows)

    names = work.files
    if job.stage in KEPT_STAGES:
        files = (p for p in job.folder.rglob("*") if p.is_file() and p.name not in BYSTANDERS)
        names = [path.relative_to(job.folder).as_posix() for path in files]
    else:
        summary_files.remove_outdated(job, names)
    for name in names:  # or a power cut could leave the manifest without them
        flush_to_disk(job.folder / name)
    inputs.check_again()
    manifest = Manifest(
        **dict(start)
        | {
            "settings": start.settings | work.settings,
            "provenance": work.provenance
            or with_imports(start.provenance, began, plan.import_folders),
        },
        finished=datetime.now(UTC),
        files={name: file_hash(job.folder / name) for name in sorted(names)},
        notes=context.recorder.notes,
        details=work.details,
    )
    write_receipt(job, manifest)
    manifest.write(_unused(job, job.manifest.name))
    context.checkpoint.discard()


def _context(
    plan: Plan, job: Job, start: Start, journal: Journal | None, inputs: Inputs
) -> Context:
    task = plan.tasks[job.key]
    recorder = Recorder(journal.log if journal else None, ProgressWriter(job.progress))
    after = [Job.from_key(key) for key in task.after]
    interval_s = plan.config.checkpoint_interval_s
    layout.CACHE.mkdir(parents=True, exist_ok=True)
    return Context(
        folder=job.folder,
        seed=job.seed if job.stage in RUN_STAGES else 0,
        recorder=recorder,
        checkpoint=Checkpoint(
            job.checkpoint, start.stamp(), recorder, interval_s, inputs.check_untouched
        ),
        cache=layout.CACHE,
        threads=task.threads,
        files=inputs.files,
        datasets={other.item: other.folder for other in after if other.stage == "dataset"},
        trained=job.at("train").folder if job.stage in ("evaluate", "ope") else Path(),
    )


def _stop_on_signals(checkpoint: Checkpoint) -> None:
    def stop(*_: object) -> None:
        asked_before, checkpoint.stop_requested = checkpoint.stop_requested, True
        if not checkpoint.in_use and not asked_before:
            raise Interrupted

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)


def _unused(job: Job, name: str) -> Path:
    if (job.folder / name).exists():
        raise ValueError(f"the workflow writes {name} in {job.folder}, so a domain must not")
    return job.folder / name


def _dataset(work: _Work) -> None:
    work.study.load_domain().build_dataset(work.job.item, work.context)


def _trial(work: _Work) -> None:
    from paretolab.pipeline.tuning.search import suggest
    from paretolab.pipeline.tuning.trials import TrialRun

    job, search = work.job, tuning.search_of(work.plan, work.job)
    known = tuning.read_trials(tuning.trials_known(work.plan, job))
    values, repeated = suggest(search, job.trial, known)
    trial = Trial(number=job.trial, values=values, state="repeated")

    def load() -> Method:
        work.record_settings(method := work.study.load_method(job.method, values))
        return method

    work.settings.update(method=values, study={})
    if work.crash:
        trial = trial.model_copy(update={"state": "failed", "reason": work.crash, "trainings": 1})
    elif not repeated:
        trial = TrialRun(work.study.load_domain(), search, known).run(trial, load, work.context)
    trial.write(job.folder / TRIAL)


def _tune(work: _Work) -> None:
    from paretolab.pipeline.tuning.winner import choose_winner

    trials = tuning.read_trials(map(Job.from_key, work.plan.tasks[work.job.key].after))
    search, where = tuning.search_of(work.plan, work.job), work.study.methods[work.job.method].where
    choose_winner(work.study.load_domain(), search, trials, where, work.context)


def _train(work: _Work) -> None:
    method = work.method()
    if work.study.methods[work.job.method].tune:
        work.record_settings(method)
        if made_by := take_over_same_winner(work.plan, work.job, work.settings, work.context):
            work.provenance = made_by
            return
    method.train(work.study.load_domain(), work.context)
    for later in ("evaluate", "ope"):
        _unused(work.job, later)


def _evaluate(work: _Work) -> None:
    result = work.study.load_domain().evaluate(work.method(), work.context)
    columns = ("case", "metric", "value")
    write_table(_unused(work.job, layout.SCORES), columns, map(vars, result.scores))
    if parts := [vars(score) | {"value": v} for score in result.scores for v in score.scenarios]:
        write_table(_unused(work.job, layout.SCENARIO_SCORES), columns, parts)
    values = dict.fromkeys(name for point in result.points for name in point.values)
    points = ({**point.values, **asdict(point)} for point in result.points)
    write_table(_unused(work.job, layout.CANDIDATES), ("case", "label", *values, "file"), points)


def _ope(work: _Work) -> None:
    estimates = map(asdict, work.study.load_domain().ope(work.method(), work.context))
    columns = ("estimator", "value", "low", "high", "true_value")
    write_table(_unused(work.job, layout.ESTIMATES), columns, estimates)


def _select(work: _Work) -> None:
    runs = [
        Run(job.method, job.seed, work.method(job.method), job.at("train").folder, job.folder)
        for job in work.planned("ope")
    ]
    work.study.load_domain().select(runs, work.context)


def _collect(work: _Work) -> None:
    from paretolab.report.tables import collect

    work.files.extend(collect(work.job.folder, work.planned("evaluate"), work.planned("ope")))


def _pareto(work: _Work) -> None:
    from paretolab.report.pareto import run_pareto_test

    domain = work.study.load_domain()
    reference = work.study.reference or domain.reference_point(work.context.datasets)
    work.details["reference"] = {name: float(value) for name, value in reference.items()}
    work.details["spots"] = run_pareto_test(
        domain, work.planned("evaluate"), reference, work.context
    )
    work.files.extend(layout.PARETO_FILES)


def _summarize(work: _Work) -> None:
    from paretolab.report.comparisons import write_summaries
    from paretolab.report.tables import read_scores

    folder, domain, sweeps = work.job.folder, work.study.load_domain(), work.study.sweeps()
    scores = read_scores(folder, with_hypervolume=bool(work.planned("pareto")))
    keys = work.plan.tasks[work.job.key].settings.get("crashed", ())
    crashed = [(job.method, job.seed) for job in map(Job.from_key, keys)]
    evaluations = work.planned("evaluate")
    work.files.extend(write_summaries(folder, domain, scores, evaluations, sweeps, crashed))


def _report(work: _Work) -> None:
    from paretolab.report.study_page import write_study_page

    study = work.study
    jobs = shown_in_report(work.plan, work.job.study)
    present = {job.method for job in jobs if job.stage == "train"}
    methods = {
        name: {"algorithm": spec.algorithm, **result_settings(work.method(name))}
        for name, spec in study.methods.items()
        if name in present
    }
    missing = work.plan.tasks[work.job.key].settings.get("missing", ())
    tracked = work.plan.config.tracking != "none"
    domain, sweeps = study.load_domain(), study.sweeps()
    notes = [
        f"{name}: {note}" for name in methods for note in domain.method_notes(work.method(name))
    ]
    with TemporaryDirectory() as paper:
        name = work.job.study
        page = write_study_page(
            name, domain, methods, jobs, Path(paper), missing, sweeps, tracked, notes
        )
        work.files.extend([layout.REPORT, *summary_files.deliver_paper(work.job, Path(paper))])
    work.details.update(page)


def _index(work: _Work) -> None:
    from paretolab.report.index_page import write_index_page

    write_index_page()
    work.files.append(layout.REPORT)


def _track(work: _Work) -> None:
    from paretolab.tracking.stamp import as_synced
    from paretolab.tracking.sync import sync

    try:
        sync()
    except InputError as error:  # the results are whole, and a later sync completes the record
        work.context.recorder.note(str(error))
    work.details.update(as_synced())


_STAGES: dict[str, Callable[[_Work], None]] = {
    "dataset": _dataset,
    "trial": _trial,
    "tune": _tune,
    "train": _train,
    "evaluate": _evaluate,
    "ope": _ope,
    "select": _select,
    "collect": _collect,
    "pareto": _pareto,
    "summarize": _summarize,
    "report": _report,
    "index": _index,
    "track": _track,
}
