"""Keeping the copies of a run's files in MLflow equal to the files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from paretolab.storage.integrity import has_hash
from paretolab.tracking.runs import Artifact


def copy_artifacts(
    client: MlflowClient, stored: Run, wanted: Sequence[Artifact], changed: bool
) -> bool:
    """Copy those that have `changed` or are lost, and return whether there were any."""
    run_id, address = stored.info.run_id, urlsplit(stored.info.artifact_uri)
    if address.scheme in ("file", ""):
        folder = Path(url2pathname(address.path) if address.scheme else address.geturl())
        wanted = [copy for copy in wanted if not has_hash(folder / copy.name, copy.sha256)]
    elif wanted and not changed:  # one request shows whether a server has lost them
        there = {found.path for found in client.list_artifacts(run_id)}
        wanted = [copy for copy in wanted if copy.name.partition("/")[0] not in there]
    for copy in wanted:
        client.log_artifact(run_id, str(copy.path), copy.folder or None)
    return bool(wanted)


def remove_artifacts(client: MlflowClient, stored: Run, is_gone: Callable[[str], bool]) -> None:
    """By their paths, and with the folders that this leaves empty."""
    repository: Any = get_artifact_repository(stored.info.artifact_uri, client.tracking_uri)

    def emptied(folder: str | None) -> bool:
        inside = client.list_artifacts(stored.info.run_id, folder)
        gone = [
            found.path for found in inside if (emptied if found.is_dir else is_gone)(found.path)
        ]
        for name in gone:
            repository.delete_artifacts(name)
        return len(gone) == len(inside) > 0

    with suppress(MlflowException):  # a server may forbid it
        emptied(None)
