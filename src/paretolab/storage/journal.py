"""A run's journal: lines of JSON that are only ever appended, and so outlive any failure."""

import json
import math
import os
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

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
        self._append("metrics", step=step, metrics=metrics)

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


class _Line(BaseModel):
    event: Literal["start", "metrics", "heartbeat", "end"]
    time: float = Field(ge=0, lt=1e11)
    format_version: int | None = None
    pid: int = Field(0, ge=0, lt=2**31)
    start: dict[str, Any] | None = None
    step: int | None = None
    metrics: dict[str, float] = {}
    status: Status | None = None


def read_history(path: Path) -> History | None:
    """Torn and damaged lines are ignored. None if the journal has no whole start."""
    history = None
    last_steps: dict[str, int] = {}
    for text in path.read_bytes().splitlines():
        try:
            line = _Line.model_validate(json.loads(text))
            if line.event == "start":
                check_version(path, line.format_version or FORMAT_VERSION, FORMAT_VERSION)
                start = Start.model_validate(line.start)
                history = history or History(start)
                history.start, history.pid, history.ended = start, line.pid, None
                history.attempts += 1
                history.provenances.append(start.provenance)
        except ValueError:
            continue
        if history is None:
            continue
        history.last_time = line.time
        history.ended = line.status or history.ended
        for metric, value in line.metrics.items():
            if line.step is not None and line.step > last_steps.get(metric, -math.inf):
                last_steps[metric] = line.step
                history.points.append(CurvePoint(metric, line.step, value, line.time))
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
