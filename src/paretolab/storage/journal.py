"""A run's journal: lines of JSON that are only ever appended, and so outlive any failure."""

import json
import os
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from paretolab.storage.claims import is_alive
from paretolab.storage.formats import check_version
from paretolab.storage.layout import Job
from paretolab.storage.records import Provenance, Start

FORMAT_VERSION = 1
HEARTBEAT_S = 30
SILENCE_S = 10 * HEARTBEAT_S

Status = Literal["running", "finished", "failed", "killed"]


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def begin(self, start: Start) -> None:
        """Open an attempt: a fresh start or a resume."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.exists():
            self._close_torn_line()
        self._append(
            "start",
            format_version=FORMAT_VERSION,
            pid=os.getpid(),
            start=start.model_dump(mode="json"),
        )

    def log(self, step: int, metrics: dict[str, float]) -> None:
        self._append("metrics", step=int(step), metrics=metrics)

    def beat(self) -> None:
        self._append("heartbeat")

    def end(self, status: Status) -> None:
        self._close_torn_line()
        self._append("end", status=status)

    def _close_torn_line(self) -> None:
        with self.path.open("a") as file:
            file.write("\n")

    def _append(self, event: str, **content: Any) -> None:
        line = json.dumps({"event": event, "time": time.time(), **content}) + "\n"
        with self.path.open("ab") as file:
            file.write(line.encode())


@dataclass(frozen=True)
class CurvePoint:
    metric: str
    step: int
    value: float
    time: float


@dataclass
class History:
    """What a journal says. `start` is the last attempt's."""

    start: Start
    pid: int = 0
    attempts: int = 0
    provenances: list[Provenance] = field(default_factory=list)
    """Of each attempt."""
    ended: Status | None = None
    last_time: float = 0.0
    points: list[CurvePoint] = field(default_factory=list)
    """Without the steps that a resume replayed. A longer journal only adds to this list."""

    def status(self) -> Status:
        if self.ended:
            return self.ended
        gone = self.start.provenance.host == socket.gethostname() and not is_alive(self.pid)
        return "killed" if gone or time.time() - self.last_time > SILENCE_S else "running"


def journals_of(run: Job) -> list[Path]:
    """A run's journals, oldest first."""
    numbered = (path for path in run.journals.glob("*.jsonl") if path.stem.isdecimal())
    return sorted(numbered, key=lambda path: int(path.stem))


def read_history(path: Path) -> History | None:
    """Torn lines are ignored. None if the journal has no whole start."""
    history = None
    last_steps: dict[str, int] = {}
    for line in path.read_bytes().splitlines():
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        if entry["event"] == "start":
            check_version(path, entry.get("format_version"), FORMAT_VERSION)
            start = Start.model_validate(entry["start"])
            history = history or History(start)
            history.start, history.pid, history.ended = start, entry["pid"], None
            history.attempts += 1
            history.provenances.append(start.provenance)
        if history is None:
            continue
        history.last_time = entry["time"]
        if entry["event"] == "end":
            history.ended = entry["status"]
        for metric, value in entry.get("metrics", {}).items():
            if metric not in last_steps or entry["step"] > last_steps[metric]:
                last_steps[metric] = entry["step"]
                history.points.append(CurvePoint(metric, entry["step"], value, entry["time"]))
    return history


def open_journal(run: Job, start: Start) -> tuple[Journal, Start]:
    """Begin an attempt. One that carries on from the last keeps that one's journal and id."""
    earlier = journals_of(run)
    last = last_history(run)
    # After a crash with no checkpoint the code has probably been edited, so the curves may differ.
    if (
        last
        and last.start.stamp() == start.stamp()
        and last.ended != "finished"
        and (last.ended != "failed" or run.checkpoint.exists())
    ):
        journal = Journal(earlier[-1])
        start = start.model_copy(update={"id": last.start.id, "started": last.start.started})
    else:
        journal = Journal(run.journals / f"{int(earlier[-1].stem) + 1 if earlier else 1}.jsonl")
    journal.begin(start)
    return journal, start


def last_history(run: Job) -> History | None:
    journals = journals_of(run)
    return read_history(journals[-1]) if journals else None


def end_last_attempt(run: Job, status: Status) -> None:
    """For an attempt whose process is known to have gone without saying how it ended."""
    if (last := last_history(run)) and last.ended is None:
        Journal(journals_of(run)[-1]).end(status)


def abandon_attempt(run: Job, unwanted: Callable[[Provenance], bool]) -> None:
    """Make the next attempt a fresh start, if `unwanted` picks the code of an unfinished one."""
    last = last_history(run)
    if last and last.ended != "finished" and any(map(unwanted, last.provenances)):
        run.checkpoint.unlink(missing_ok=True)
        Journal(journals_of(run)[-1]).end("failed")
