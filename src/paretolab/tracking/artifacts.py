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
    repository, address = _repository(client, stored), urlsplit(stored.info.artifact_uri)
    if address.scheme in ("file", ""):
        folder = Path(url2pathname(address.path) if address.scheme else address.geturl())
        wanted = [copy for copy in wanted if not has_hash(folder / copy.name, copy.sha256)]
    elif wanted and not changed:  # one request shows whether a server has lost them
        there = {found.path for found in repository.list_artifacts()}
        wanted = [copy for copy in wanted if copy.name.partition("/")[0] not in there]
    for copy in wanted:
        repository.log_artifact(str(copy.path), copy.folder or None)
    return bool(wanted)


def remove_artifacts(client: MlflowClient, stored: Run, is_gone: Callable[[str], bool]) -> None:
    """By their paths, and with the folders that this leaves empty."""
    repository = _repository(client, stored)

    def emptied(folder: str | None) -> bool:
        inside = repository.list_artifacts(folder)
        gone = [
            found.path for found in inside if (emptied if found.is_dir else is_gone)(found.path)
        ]
        for name in gone:
            repository.delete_artifacts(name)
        return len(gone) == len(inside) > 0

    with suppress(MlflowException):  # a server may forbid it
        emptied(None)


def _repository(client: MlflowClient, stored: Run) -> Any:
    """The client's own calls remember where a run's artifacts were, even after a move."""
    return get_artifact_repository(stored.info.artifact_uri, client.tracking_uri)
