"""How far a running job has come. It goes to a small file, and so stays out of the logs."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from paretolab.storage.records import Record

INTERVAL_S = 3.0


class Progress(Record):
    share: float
    seconds_left: float | None

    def __str__(self) -> str:
        left = "" if self.seconds_left is None else f", about {duration(self.seconds_left)} left"
        return f"{int(100 * self.share)}%{left}"


class ProgressWriter:
    """The time left comes from the pace since the first call, which leaves out starting up."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._path = path
        self._clock = clock
        self._first: tuple[float, float] | None = None
        self._due = clock()

    def __call__(self, share: float) -> None:
        if (now := self._clock()) < self._due:
            return
        self._due = now + INTERVAL_S
        since, begun = self._first = self._first or (now, share)
        left = (now - since) * (1 - share) / (share - begun) if share > begun else None
        with suppress(OSError):  # no job fails for want of a progress report
            Progress(share=share, seconds_left=left).write(self._path)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
