"""Where each job of a working directory stands, from its files alone."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from paretolab.pipeline.cluster import slurm
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.workdir.failures import describe
from paretolab.pipeline.workdir.review import Review
from paretolab.storage.claims import Claim, running_jobs
from paretolab.storage.journal import last_history
from paretolab.storage.layout import RUN_STAGES, SET_ASIDE, TRAINING_STAGES, WORKFLOW_CLAIM, Job
from paretolab.storage.progress import Progress
from paretolab.storage.records import Failure
from paretolab.storage.set_aside import entries, size_of, size_text
from paretolab.storage.tuning import TRIAL, Trial

State = Literal["failed", "running", "stopped", "waiting", "set aside", "finished"]
_URGENCY: tuple[State, ...] = ("running", "failed", "stopped", "waiting", "set aside", "finished")
MAX_LINES = 20
"""For each study."""


@dataclass(frozen=True)
class JobStatus:
    state: State
    detail: str = ""


def progress_of_running(folder: Path = Path()) -> dict[Job, Progress | None]:
    return {job: Progress.find(folder / job.progress) for job in running_jobs(folder)}


def reviews_of(plans: Mapping[str, Plan]) -> dict[str, Review]:
    """By study. A plan that several studies share is reviewed once."""
    distinct = {id(plan): plan for plan in plans.values()}
    reviews = {identity: Review(plan) for identity, plan in distinct.items()}
    return {study: reviews[id(plan)] for study, plan in plans.items()}


def job_statuses(study: str, plan: Plan, review: Review) -> dict[Job, JobStatus]:
    running = running_jobs()
    statuses = {}
    for job in plan.jobs_of(study):
        if job in running:
            progress = Progress.find(job.progress)
            where = "" if running[job].is_here else f"on {running[job].host}"
            statuses[job] = JobStatus("running", " ".join([str(progress or ""), where]).strip())
        elif job.key in review.settled:
            statuses[job] = JobStatus("set aside" if job.key in review.returning else "finished")
        elif job.key in review.damaged:
            statuses[job] = JobStatus("waiting", review.damaged[job.key])
        elif failure := Failure.find(job.failure):
            text = describe([failure]).removeprefix(f"{job.key} failed: ")
            statuses[job] = JobStatus("failed", text)
        else:
            statuses[job] = _stopped(job, plan) or JobStatus("waiting")
    return statuses


def run_states(statuses: Mapping[Job, JobStatus]) -> dict[Job, State]:
    """A run is finished once it is also evaluated and estimated."""
    runs: dict[Job, State] = {}
    for job, status in statuses.items():
        if job.stage in RUN_STAGES:
            run = job.at("train")
            runs[run] = min(runs.get(run, "finished"), status.state, key=_URGENCY.index)
    return runs


def status_lines(plans: Mapping[str, Plan]) -> Iterator[str]:
    yield _workflow_line()
    for study, review in reviews_of(plans).items():
        statuses = job_statuses(study, plans[study], review)
        runs = Counter(run_states(statuses).values())
        others = "".join(f", {runs[state]} {state}" for state in _URGENCY[:-1] if runs[state])
        plan = plans[study]
        done = "Its report is up to date." * is_reported(study, plan, review)
        yield f"{study}: {runs['finished']} of {runs.total()} runs finished{others}. {done}".strip()
        if plan.overrides:
            yield f"  That is with: {shlex.join(f'--set={each}' for each in plan.overrides)}"
        yield from _trials_line(statuses, review)
        listed = [
            f"  {state:8} {job.key}{': ' * bool(status.detail)}{status.detail}"
            for state in _URGENCY[:3]
            for job, status in statuses.items()
            if status.state == state
        ]
        damaged = (review.damaged[job.key] for job in statuses if job.key in review.damaged)
        listed += [f"  damaged  {detail}" for detail in damaged]
        yield from (f"  {line}" for line in (*plan.changes, *plan.doubts))
        yield from listed[:MAX_LINES]
        if len(listed) > MAX_LINES:
            yield f"  and {len(listed) - MAX_LINES} more"
        if old := sum(run.study == study for run in review.runs_from_other_code()):
            yield f"  {old} run(s) came from other source code. `--rerun-changed-code` redoes them."
        if runs["set aside"]:
            yield "  Running the config brings back those that are set aside, without training."
    if aside := list(entries()):
        yield (
            f"Set aside: {len(aside)} earlier result(s), {size_text(size_of(SET_ASIDE))} in "
            f"{SET_ASIDE}. `paretolab clean` deletes those that are whole."
        )


def _trials_line(statuses: Mapping[Job, JobStatus], review: Review) -> Iterator[str]:
    if trials := [job for job in statuses if job.stage == "trial"]:
        done = [job for job in trials if statuses[job].state == "finished"]
        states = Counter(Trial.read(job.folder / TRIAL).state for job in done)
        counts = "".join(f", {count} {state}" for state, count in states.items())
        old = len(review.from_other_code() & {job.key for job in trials})
        other = f" {old} came from other source code." * bool(old)
        yield f"  {len(done)} of {len(trials)} tuning trials ended{counts}.{other}"


def is_reported(study: str, plan: Plan, review: Review) -> bool:
    in_place = not any(job.key in review.returning for job in plan.jobs_of(study))
    whole = not any(job.key in review.damaged for job in plan.jobs_of(study))
    return Job("report", study).key in review.settled and in_place and whole and not plan.doubts


def _stopped(job: Job, plan: Plan) -> JobStatus | None:
    last = last_history(job) if job.stage in TRAINING_STAGES else None
    if (
        last
        and last.ended != "finished"
        and last.start.fingerprint == plan.tasks[job.key].fingerprint
    ):
        saved = job.checkpoint.exists()
        return JobStatus("stopped", "it will resume" if saved else "it had no checkpoint yet")
    if job.stage not in TRAINING_STAGES and job.checkpoint.exists():
        return JobStatus("stopped", "it will resume")
    return None


def _workflow_line() -> str:
    claim = Claim(WORKFLOW_CLAIM)
    if (owner := claim.last_owner()) is None:
        return "No workflow is running."
    how = "is running" if claim.holder() else "was killed"
    line = f"A workflow {how} ({owner.purpose}: {owner})."
    if owner.slurm_name:
        try:
            jobs = slurm.live_jobs(owner.slurm_name, owner.slurm_clusters)
            return f"{line} Slurm has {sum(map(len, jobs.values()))} of its jobs."
        except slurm.Unanswered as error:
            return f"{line} squeue cannot tell of its jobs ({error})."
    return line
