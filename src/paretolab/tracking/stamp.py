"""Whether the store is still as the workflow's last sync left it, found without loading MLflow."""

from collections.abc import Mapping

from paretolab.io.files import file_hash, value_hash
from paretolab.tracking import database
from paretolab.tracking.store import ARTIFACTS, chosen_uri, store_id


def as_synced() -> dict[str, str]:
    """A server is not asked, so of one this holds only the address."""
    if chosen_uri():
        return {"store": store_id()}
    copies = {str(path): file_hash(path) for path in ARTIFACTS.rglob("*") if path.is_file()}
    return {"store": store_id(), "database": database.digest(), "artifacts": value_hash(copies)}


def is_as_synced(stamp: Mapping[str, object]) -> bool:
    return stamp == as_synced()
