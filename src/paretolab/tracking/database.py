"""The one module that knows MLflow's tables, for what its client cannot do.

All of it is for the folder's own mlflow.db. pyproject.toml caps MLflow's version for its sake.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from paretolab.io.files import value_hash
from paretolab.tracking.store import ARTIFACTS, DATABASE, artifact_location

DatabaseError = sqlite3.Error


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(DATABASE, timeout=60)) as database, database:
        yield database


def digest() -> str:
    """Of the runs, their identities and their scores. Empty if there is no database to read."""
    queries = (
        "SELECT run_uuid, status, lifecycle_stage FROM runs ORDER BY 1",
        "SELECT run_uuid, key, value FROM latest_metrics ORDER BY 1, 2",
        "SELECT run_uuid, key, value FROM tags "
        "WHERE key IN ('paretolab.run_id', 'paretolab.job', 'superseded') ORDER BY 1, 2",
    )
    if not DATABASE.is_file():
        return ""
    try:
        with _opened() as database:
            return value_hash([database.execute(query).fetchall() for query in queries])
    except sqlite3.Error:
        return ""


def forget_metrics(run_id: str, keys: Iterable[str]) -> None:
    rows = [(run_id, key) for key in keys]
    with _opened() as database:
        database.executemany("DELETE FROM metrics WHERE run_uuid = ? AND key = ?", rows)
        database.executemany("DELETE FROM latest_metrics WHERE run_uuid = ? AND key = ?", rows)


def forget_datasets(run_id: str, names_and_digests: Iterable[tuple[str, str]]) -> None:
    inputs = (
        "SELECT input_uuid FROM inputs JOIN datasets ON source_id = dataset_uuid "
        "WHERE destination_id = ? AND name = ? AND digest = ?"
    )
    rows = [(run_id, *dataset) for dataset in names_and_digests]
    with _opened() as database:
        database.executemany(f"DELETE FROM input_tags WHERE input_uuid IN ({inputs})", rows)
        database.executemany(f"DELETE FROM inputs WHERE input_uuid IN ({inputs})", rows)


def follow_move() -> None:
    """MLflow stores artifacts' absolute paths and has no call to change them."""
    with _opened() as database:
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
