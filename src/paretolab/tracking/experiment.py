"""Which of an MLflow experiment's runs stands for each run of a study, and which are superseded."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType

from paretolab.errors import InputError
from paretolab.storage.layout import TRAINING_STAGES, Job
from paretolab.tracking.holders import FIRST_FOLDER, Holder, holders, is_held_here, other_holders
from paretolab.tracking.mirror import Mirror
from paretolab.tracking.runs import (
    RunFiles,
    ids_begun,
    read_diverged,
    read_pareto,
    read_run,
    signature,
)
from paretolab.tracking.selection import read_selection
from paretolab.tracking.store import artifact_location

RUN_ID = "paretolab.run_id"
JOB = "paretolab.job"
SUPERSEDED = "superseded"


@dataclass
class Tally:
    changed: int = 0
    damaged: list[str] = field(default_factory=list)
    """A message for each file that kept a run from being synced."""


class Experiment:
    def __init__(self, client: MlflowClient, study: str) -> None:
        self._client = client
        self._study = study
        found = client.get_experiment_by_name(study)
        kind = {"mlflow.experimentKind": "custom_model_development"}
        self.id: str = (
            found.experiment_id
            if found
            else client.create_experiment(study, artifact_location(study), kind)
        )
        self._deleted = found is not None and found.lifecycle_stage == "deleted"
        self._known: dict[str, list[Run]] = defaultdict(list)
        for stored in self._stored_runs():
            tags = stored.data.tags
            if any(tag.startswith("paretolab.") for tag in tags):
                name = (stored.info.run_name or "").removesuffix(f" ({SUPERSEDED})")
                self._known[tags.get(JOB, Job("train", study, name).key)].append(stored)
        self.current: dict[str, str] = {}
        """MLflow's id of each `<method>/seed-<k>`."""

    def sync(self, jobs: list[Job], tally: Tally, seen: dict[Job, object] | None = None) -> None:
        """With `seen`, a run whose files look as they did last time is passed over, and nothing
        is taken away from one, as a workflow may be about to write it again."""
        marks = {job: signature(job) for job in jobs}  # before reading, so no change is missed
        for job in jobs:
            for stored in filter(_is_current, self._known[job.key]):
                if is_held_here(stored.data.tags):
                    self.current[job.item] = stored.info.run_id
        try:
            pareto, selection = read_pareto(self._study), read_selection(self._study)
            diverged = read_diverged(self._study)
        except InputError as error:
            tally.damaged.append(str(error))
            return
        for job, mark in marks.items():
            if seen is not None and seen.get(job) == mark:
                continue
            try:
                run = read_run(job, pareto, selection, diverged)
                tally.changed += self._sync_run(job, run, thorough=seen is None)
            except InputError as error:
                tally.damaged.append(str(error))
            except FileNotFoundError:
                if signature(job) == mark:
                    raise
            else:
                if seen is not None and not (run and run.status == "running"):
                    seen[job] = mark
        for key in self._known.keys() - {job.key for job in jobs}:
            if key.partition("/")[0] in TRAINING_STAGES:
                self._sync_run(Job.from_key(key), None, thorough=False)

    def _sync_run(self, job: Job, run: RunFiles | None, thorough: bool) -> bool:
        """Return whether the run that stands for it changed."""
        own = self._own(run) if run else None
        created = run is not None and own is None
        if run and own is None:
            own = self._create(run)
        self.current.pop(job.item, None)
        for other in () if self._deleted else self._known[job.key]:
            if other is not own and SUPERSEDED not in other.data.tags:
                self._let_go(job, other, replaced=run is not None)
        if run is None or own is None or own.info.lifecycle_stage == "deleted":
            return False
        self.current[job.item] = own.info.run_id
        revived = self._hold(own, run)
        shared = bool(other_holders(own.data.tags))
        mirrored = Mirror(self._client, own, run).update(thorough and not shared)
        return created or revived or mirrored

    def _own(self, run: RunFiles) -> Run | None:
        """A copy of this folder may have evaluated the same run otherwise, and keeps its scores."""
        same = [stored for stored in self._known[run.job.key] if _is_same_run(stored, run)]
        same.sort(key=lambda stored: (not is_held_here(stored.data.tags), not _is_current(stored)))
        for stored in same:
            shared = SUPERSEDED not in stored.data.tags and other_holders(stored.data.tags)
            if not (shared and Mirror(self._client, stored, run).has_other_scores()):
                return stored
        return None

    def _create(self, run: RunFiles) -> Run:
        if self._deleted:
            # MLflow restores every run with it, and has forgotten which were deleted singly.
            self._client.restore_experiment(self.id)
            self._deleted = False
            for stored in list(self._stored_runs()):
                self._client.delete_run(stored.info.run_id)
        here = Holder.here()
        tags = {
            RUN_ID: run.start.id,
            JOB: run.job.key,
            FIRST_FOLDER: str(Path.cwd()),
            here.tag: here.model_dump_json(),
            "mlflow.source.name": "paretolab",
            "mlflow.source.type": "LOCAL",
        }
        if commit := run.start.provenance.commit:
            tags["mlflow.source.git.commit"] = commit
        return self._client.create_run(self.id, _started_ms(run), tags, run.job.item)

    def _hold(self, stored: Run, run: RunFiles) -> bool:
        """Return whether it had been superseded."""
        run_id, tags = stored.info.run_id, stored.data.tags
        if revived := SUPERSEDED in tags:
            self._client.update_run(run_id, name=run.job.item)
            self._client.delete_tag(run_id, SUPERSEDED)
        here = Holder.here()
        self._set_holders(stored, ({} if revived else other_holders(tags)) | {here.tag: here})
        for key, value in {RUN_ID: run.start.id, JOB: run.job.key}.items():
            if tags.get(key) != value:
                self._client.set_tag(run_id, key, value)
        return revived

    def _let_go(self, job: Job, stored: Run, replaced: bool) -> None:
        """On a shared server, a run of the same name that another folder holds is left to it."""
        run_id, tags = stored.info.run_id, stored.data.tags
        held_here = is_held_here(tags)
        if others := other_holders(tags):
            if held_here and stored.info.lifecycle_stage == "active":
                self._set_holders(stored, others)
        elif held_here or tags.get(RUN_ID) in ids_begun(job):  # before this folder was moved
            ended = stored.info.status != "RUNNING"
            if replaced or stored.info.status != "KILLED":
                with self._writable(stored):
                    if not ended:
                        self._client.set_terminated(run_id, "KILLED")
                    if ended or replaced:  # the list of runs shows no tags unless it is told to
                        self._client.update_run(run_id, name=f"{job.item} ({SUPERSEDED})")
                        self._client.set_tag(run_id, SUPERSEDED, "true")

    def _set_holders(self, stored: Run, wanted: dict[str, Holder]) -> None:
        run_id, tags = stored.info.run_id, stored.data.tags
        for key, holder in wanted.items():
            if key not in tags:
                self._client.set_tag(run_id, key, holder.model_dump_json())
                tags[key] = holder.model_dump_json()
        for key in holders(tags).keys() - wanted.keys():
            self._client.delete_tag(run_id, key)
            del tags[key]

    @contextmanager
    def _writable(self, stored: Run) -> Iterator[None]:
        """A deleted run refuses writes, yet must not be current if the user restores it."""
        deleted = stored.info.lifecycle_stage == "deleted"
        if deleted:
            self._client.restore_run(stored.info.run_id)
        try:
            yield
        finally:
            if deleted:
                self._client.delete_run(stored.info.run_id)

    def _stored_runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self._client.search_runs([self.id], run_view_type=ViewType.ALL, page_token=token)
            yield from page
            if not (token := page.token):
                return


def _is_current(stored: Run) -> bool:
    return SUPERSEDED not in stored.data.tags and stored.info.lifecycle_stage == "active"


def _is_same_run(stored: Run, run: RunFiles) -> bool:
    """If the user has deleted the tag, the millisecond at which it started tells."""
    if RUN_ID in stored.data.tags:
        return bool(stored.data.tags[RUN_ID] == run.start.id)
    return bool(stored.info.start_time == _started_ms(run))


def _started_ms(run: RunFiles) -> int:
    return round(1000 * run.start.started.timestamp())
