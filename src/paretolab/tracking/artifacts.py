"""Keeping the copies of a run's files in MLflow equal to the files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from paretolab.storage.integrity import has_hash
from paretolab.tracking.runs import Artifact

_OWN_FOLDERS = ("weights", "figures", "selection", "logs")


def mirror_artifacts(
    client: MlflowClient,
    stored: Run,
    wanted: Sequence[Artifact],
    *,
    changed: bool,
    tidy: bool,
    check: bool,
) -> bool:
    """Copy them if they have `changed`, and return whether any was.

    `check` looks for copies that are lost, and `tidy` removes those of files that have gone.
    """
    run_id, address = stored.info.run_id, urlsplit(stored.info.artifact_uri)
    stale = list(wanted) if changed or check else []
    if address.scheme in ("file", ""):
        folder = Path(url2pathname(address.path) if address.scheme else address.geturl())
        stale = [copy for copy in stale if not has_hash(folder / copy.name, copy.sha256)]
    elif stale and not changed:  # one request shows whether a server has lost them
        there = {found.path for found in client.list_artifacts(run_id)}
        stale = [copy for copy in stale if copy.name.partition("/")[0] not in there]
    for copy in stale:
        client.log_artifact(run_id, str(copy.path), copy.folder or None)
    if tidy:
        repository = get_artifact_repository(stored.info.artifact_uri, client.tracking_uri)
        names = {copy.name for copy in wanted}
        names |= {str(parent) for name in names for parent in PurePosixPath(name).parents}
        for name in list(_unwanted(client, run_id, None, names)):
            with suppress(MlflowException):  # a server may forbid it
                repository.delete_artifacts(name)  # type: ignore[no-untyped-call]
    return bool(stale)


def _unwanted(
    client: MlflowClient, run_id: str, folder: str | None, names: set[str]
) -> Iterator[str]:
    for found in client.list_artifacts(run_id, folder):
        if folder or found.path in _OWN_FOLDERS:
            if found.path not in names:
                yield found.path
            elif found.is_dir:
                yield from _unwanted(client, run_id, found.path, names)
