"""The one writer to MLflow. It can be run at any time, and as often as one likes."""

import itertools
import sqlite3
from contextlib import chdir
from pathlib import Path

from filelock import FileLock
from sqlalchemy.exc import SQLAlchemyError

from paretolab.errors import InputError
from paretolab.storage.layout import STATE, runs_on_disk
from paretolab.tracking.store import (
    DATABASE,
    chosen_uri,
    follow_move,
    tracking_uri,
    without_password,
)


def sync_directory(directory: Path) -> str:
    """Sync the runs under `directory`, and say in a line what happened."""
    if not directory.is_dir():
        raise InputError(f"{directory}: no such folder. Correct the path.")
    with chdir(directory):
        total = len(runs_on_disk())
        if not total:
            raise InputError(
                f"{Path.cwd()}: there are no runs here. Start with `paretolab run`, "
                "or name the folder that holds results/ with --directory."
            )
        return f"{_store_name()} has {total} run(s), of which {sync()} were new or changed."


def sync() -> int:
    """Sync the runs under the working directory, and return how many changed."""
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    from paretolab.tracking.experiment import sync_experiment

    STATE.mkdir(exist_ok=True)
    with FileLock(STATE / "sync.lock"):
        studies = itertools.groupby(runs_on_disk(), lambda run: run.study)
        try:
            client = MlflowClient(tracking_uri())
            follow_move()
            return sum(sync_experiment(client, study, list(runs)) for study, runs in studies)
        except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
            reason = without_password(str(error).partition("\n")[0])[:200]
            remedy = "Once it answers," if chosen_uri() else "If it is damaged, delete it. Then"
            raise InputError(
                f"{_store_name()}: MLflow could not be updated ({reason}). The result files are "
                f"unharmed. {remedy} `paretolab sync` completes the record."
            ) from None


def _store_name() -> str:
    return without_password(chosen_uri() or str(DATABASE.absolute()))
