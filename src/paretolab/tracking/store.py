"""Which MLflow store a folder's runs go to."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import value_hash

DATABASE = Path("mlflow.db")
ARTIFACTS = Path("mlartifacts")


def chosen_uri() -> str | None:
    """The store that the user chose, in place of the folder's own."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def store_id() -> str:
    """Tells one chosen store from another, without holding its password."""
    return value_hash(without_password(chosen_uri() or ""))[:16]


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)


def tracking_uri() -> str:
    from sqlalchemy import URL, make_url

    if chosen := chosen_uri():
        return chosen
    path = str(DATABASE.absolute())
    uri = URL.create("sqlite", database=path).render_as_string()
    if make_url(uri).database != path:
        raise InputError(f"{path}: MLflow cannot open a path with a '?'. Rename the folder.")
    return uri


def artifact_location(study: str) -> str | None:
    """None where a server decides."""
    local = tracking_uri().startswith("sqlite:")
    return (ARTIFACTS / study).absolute().as_uri() if local else None


def follow_move() -> None:
    """MLflow stores artifacts' absolute paths and has no call to change them."""
    if chosen_uri():
        return
    with closing(sqlite3.connect(DATABASE, timeout=60)) as database, database:
        _adopt_default_experiment(database)
        experiments = "SELECT experiment_id, name, artifact_location FROM experiments"
        for identifier, study, old in database.execute(experiments).fetchall():
            new = artifact_location(study)
            if old != new and old.endswith(f"/{ARTIFACTS}/{study}"):
                database.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    (new, identifier),
                )
                database.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?) "
                    "WHERE experiment_id = ?",
                    (old, new, identifier),
                )


def _adopt_default_experiment(database: sqlite3.Connection) -> None:
    """MLflow makes the experiment `Default` itself, under a path that it does not escape.

    A study of that name gets a location like any other's. Runs that it has there already stay.
    """
    database.execute(
        "UPDATE experiments SET artifact_location = ? WHERE experiment_id = 0 "
        "AND name = 'Default' AND artifact_location LIKE '%/mlruns/0'",
        (artifact_location("Default"),),
    )
    database.execute(
        "UPDATE runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts' WHERE "
        "experiment_id = 0 AND artifact_uri LIKE '%/mlruns/0/' || run_uuid || '/artifacts'",
        (Path("mlruns/0").absolute().as_uri(),),
    )
