"""Bringing one study's MLflow experiment up to date with its files.

How far a run has been synced is kept in its own tags, so a new database starts from nothing.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import (
    Dataset,
    DatasetInput,
    InputTag,
    Metric,
    Param,
    Run,
    RunTag,
    ViewType,
)

from paretolab.io.files import value_hash
from paretolab.storage.journal import CurvePoint
from paretolab.storage.layout import Job
from paretolab.tracking.links import write_links
from paretolab.tracking.runs import Input, RunFiles, read_pareto, read_run, signature
from paretolab.tracking.selection import read_selection
from paretolab.tracking.store import artifact_location

RUN_ID = "paretolab.run_id"
SUPERSEDED = "superseded"
_PLACE = "paretolab.folder"
_SIGNATURE = "paretolab.synced_files"
_POINTS = "paretolab.synced_points"
_RESULTS = "paretolab.synced_results"
_SETTINGS = "settings."
_SELECTION = "selection."

_BATCH = 900
_MAX_TEXT = 5000


def sync_experiment(client: MlflowClient, study: str, jobs: list[Job]) -> int:
    """Return how many runs changed."""
    experiment = client.get_experiment_by_name(study)
    if experiment is None:
        experiment_id = client.create_experiment(
            study, artifact_location(study), {"mlflow.experimentKind": "custom_model_development"}
        )
    else:
        experiment_id = experiment.experiment_id
    deleted = experiment is not None and experiment.lifecycle_stage == "deleted"

    known: dict[str, list[Run]] = {}
    for stored in _stored_runs(client, experiment_id):
        known.setdefault(stored.data.tags.get("paretolab.job", ""), []).append(stored)
    marks = {job: signature(job) for job in jobs}  # before reading, so no later change is missed
    pareto, selection = read_pareto(study), read_selection(study)
    changed = 0
    run_ids = {
        job.item: stored.info.run_id
        for job in jobs
        for stored in known.get(job.key, [])
        if SUPERSEDED not in stored.data.tags and stored.info.lifecycle_stage == "active"
    }
    for job, mark in marks.items():
        namesakes = known.get(job.key, [])
        if any(
            r.data.tags.get(_SIGNATURE) == mark and r.info.status != "RUNNING" for r in namesakes
        ):
            continue
        # A job may wipe its folder at any moment. The next sync finds what it leaves there.
        with suppress(FileNotFoundError):
            if (run := read_run(job, pareto, selection)) is None:
                continue
            own = next((r for r in namesakes if r.data.tags[RUN_ID] == run.start.id), None)
            if own and own.info.lifecycle_stage == "deleted":
                continue
            if deleted:
                client.restore_experiment(experiment_id)
                deleted = False
            _supersede(client, run, namesakes)
            own = own or _create(client, experiment_id, run)
            _update(client, own, run, mark)
            run_ids[job.item] = own.info.run_id
            changed += 1
    for key in known.keys() - {job.key for job in jobs}:
        _end_vanished(client, known[key])
    write_links(study, experiment_id, dict(sorted(run_ids.items())))
    return changed


def _end_vanished(client: MlflowClient, stored: list[Run]) -> None:
    """A run whose files were removed before it was seen to end."""
    for run in stored:
        live = (run.info.status, run.info.lifecycle_stage) == ("RUNNING", "active")
        if live and run.data.tags.get(_PLACE) == str(Path.cwd()):
            client.set_terminated(run.info.run_id, "KILLED")


def _stored_runs(client: MlflowClient, experiment_id: str) -> Iterator[Run]:
    token = None
    while True:
        page = client.search_runs([experiment_id], run_view_type=ViewType.ALL, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _create(client: MlflowClient, experiment_id: str, run: RunFiles) -> Run:
    tags = {
        RUN_ID: run.start.id,
        _PLACE: str(Path.cwd()),
        "paretolab.job": run.job.key,
        "mlflow.source.name": "paretolab",
        "mlflow.source.type": "LOCAL",
    }
    if commit := run.start.provenance.commit:
        tags["mlflow.source.git.commit"] = commit
    started_ms = round(1000 * run.start.started.timestamp())
    return client.create_run(experiment_id, started_ms, tags, run.job.item)


def _supersede(client: MlflowClient, run: RunFiles, namesakes: list[Run]) -> None:
    """On a shared server, a run of the same name from another folder is left alone."""
    for old in namesakes:
        tags = old.data.tags
        ours = tags[RUN_ID] in run.replaced or tags[_PLACE] == str(Path.cwd())
        current = tags[RUN_ID] == run.start.id
        if ours and not current and SUPERSEDED not in tags and old.info.lifecycle_stage == "active":
            if old.info.status == "RUNNING":
                client.set_terminated(old.info.run_id, "KILLED")
            # The list of runs shows no tags unless it is told to.
            client.update_run(old.info.run_id, name=f"{run.job.item} ({SUPERSEDED})")
            client.set_tag(old.info.run_id, SUPERSEDED, "true")


def _update(client: MlflowClient, stored: Run, run: RunFiles, mark: str) -> None:
    run_id, tags = stored.info.run_id, stored.data.tags
    params = {_key(key): value[:_MAX_TEXT] for key, value in run.params().items()}
    new_params = [Param(k, v) for k, v in params.items() if k not in stored.data.params]
    if new_params:
        client.log_batch(run_id, params=new_params)

    for first in range(int(tags.get(_POINTS, 0)), len(run.curves), _BATCH):
        batch = run.curves[first : first + _BATCH]
        client.log_batch(run_id, _metrics(batch), tags=_tags({_POINTS: first + len(batch)}))

    copies = [(str(path), path.stat().st_mtime_ns) for path in run.artifacts]
    results = value_hash([repr(run.scores), repr(run.inputs), copies])
    if tags.get(_RESULTS) != results:
        client.log_batch(run_id, _metrics(run.scores))
        # A dataset that several stages read is listed once, for the first of them.
        inputs = {(used.name, used.sha256): used for used in reversed(run.inputs)}
        if inputs:
            client.log_inputs(run_id, [_dataset(used) for used in inputs.values()])
        for path, folder in run.artifacts.items():
            client.log_artifact(run_id, str(path), folder or None)

    if run.status == "running":
        client.update_run(run_id, "RUNNING")
    else:
        client.set_terminated(run_id, run.status.upper(), round(1000 * run.ended.timestamp()))
    optional = {"error": run.error, "mlflow.note.content": "\n\n".join(dict.fromkeys(run.notes))}
    if "error" in tags and not run.error:
        client.delete_tag(run_id, "error")
    latest = {"host": run.start.provenance.host, "attempts": run.attempts}
    latest |= {key: text for key, text in optional.items() if text}
    latest |= {_key(_SETTINGS + key): value for key, value in run.other_settings.items()}
    latest |= {_SELECTION + key: value for key, value in run.selection.items()}
    for key in tags.keys() - latest.keys():
        if key.startswith((_SETTINGS, _SELECTION)):
            client.delete_tag(run_id, key)
    client.log_batch(run_id, tags=_tags(latest | {_RESULTS: results, _SIGNATURE: mark}))


def _key(name: str) -> str:
    """The name in the characters that MLflow takes, with a hash if it had to change."""
    parts = (re.sub(r"[^\w.\- ]|^\.+|^$", "_", part) for part in name.split("/"))
    safe = "/".join(parts)[:240]
    return name if safe == name else f"{safe}-{value_hash(name)[:6]}"


def _metrics(points: list[CurvePoint]) -> list[Metric]:
    return [Metric(_key(p.metric), p.value, round(1000 * p.time), p.step) for p in points]


def _tags(values: Mapping[str, object]) -> list[RunTag]:
    return [RunTag(key, str(value)[:_MAX_TEXT]) for key, value in values.items()]


def _dataset(used: Input) -> DatasetInput:
    dataset = Dataset(used.name, used.sha256[:12], "local", json.dumps({"uri": used.source}))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", used.stage)])
