"""Telling the user which jobs failed, and why."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from paretolab.storage.layout import FAILURES, Job
from paretolab.storage.records import Failure


def failures_since(start: datetime) -> list[Failure]:
    found = map(Failure.find, sorted(filter(Path.is_file, FAILURES.rglob("[!.]*.json"))))
    return [failure for failure in found if failure and failure.time >= start]


def describe(failures: Iterable[Failure]) -> str:
    """A line for each failure. A mistake that stopped several jobs is told once."""
    lines = (
        failure.message
        if failure.cause == "input"
        else f"{failure.job} failed: {failure.message.rstrip('.')}.{_log_of(failure)}"
        for failure in failures
    )
    return "\n".join(dict.fromkeys(lines))


def _log_of(failure: Failure) -> str:
    log = Job.from_key(failure.job).log
    return f" See {log.absolute()}." if log.exists() else ""
