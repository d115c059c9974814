"""Estimating a job's cost from a small part of its work."""

import json
import resource
import sys
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from paretolab.io.files import value_hash, write_json
from paretolab.storage.checkpoint import Checkpoint
from paretolab.storage.recorder import Recorder
from paretolab.study.context import Context

Work = Callable[[Context], object]
SizedWork = Callable[[int, Context], object]
"""Does a number of units of work, such as instances to decode."""

_WINDOW_S = 3.0
"""Of steps, from which the rest is extrapolated."""
_SIGNAL_S = 0.7
"""A difference in time that stands clear of the noise."""


def processor_seconds() -> float:
    """Of this process, and of the programs that it ran."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in used)


def peak_mb() -> float:
    """Of this process or of a program that it ran, which on Linux starts at its parent's."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in used) / (2**20 if sys.platform == "darwin" else 2**10)


class Line(NamedTuple):
    """Seconds as a function of the units of work."""

    units: int
    """The most that were tried."""
    seconds: float
    """What they took."""
    per_unit: float

    def at(self, units: float) -> float:
        return max(self.seconds + (units - self.units) * self.per_unit, 0.0)


class Rehearsal:
    """Adds up what one job would cost. All that is written is thrown away."""

    def __init__(
        self, context: Context, shared: Path, clock: Callable[[], float] = processor_seconds
    ) -> None:
        self.context, self._shared, self._clock = context, shared, clock
        self.seconds = 0.0
        self.has_results = True
        """Whether later jobs can be rehearsed on what this one left in its folder."""
        self._mb, self._more_mb = 0.0, 0.0

    @property
    def memory_mb(self) -> float:
        return max(self._mb, peak_mb() + self._more_mb)

    def run(self, work: Work) -> None:
        """Count all of `work`, in the job's folder. If it reports progress and is long, it is
        stopped after a few steps."""
        started = self._clock()
        pace = _Pace(self.context, self._clock)
        pace.follow(work)
        self.seconds += self._clock() - started + pace.whole_s() * (1 - pace.share) * pace.stopped
        self.has_results &= not pace.stopped

    def pace(self, work: Work) -> float:
        """The seconds of all the steps whose progress `work` reports, without its start and end."""
        pace = _Pace(self._aside(), self._clock)
        pace.follow(work)
        return pace.whole_s()

    def probe(self, total: int, work: SizedWork, first: int = 1) -> Line:
        """Time ever more units, up to `total`, until the time for each stands clear."""
        first = units = min(first, total)
        base = seconds = self._timed(first, work)
        while units < total and seconds - base < _SIGNAL_S:
            # A long run's noise is large too, so it is doubled at least.
            growth = min(max(2, 1.3 * _SIGNAL_S / max(seconds - base, base / 4, 1e-3)), 16)
            units = min(round(units * growth), total)
            seconds = self._timed(units, work)
        per_unit = (seconds - base) / (units - first) if units > first else base / first
        return Line(units, seconds, max(per_unit, 0.0))

    def probe_memory(self, total: int, work: SizedWork, units: int) -> None:
        """Extrapolate the peak from `units` and twice as many. Call it before any larger work."""
        if total > 2 * units:
            work(units, self._aside())
            before = peak_mb()
            work(2 * units, self._aside())
            self.needs_more((peak_mb() - before) * (total / units - 2))

    def needs_more(self, memory_mb: float) -> None:
        """Than the rehearsal itself has used."""
        self._more_mb += memory_mb

    def once(self, key: object, measure: Callable[[], object]) -> None:
        """Count what `measure` counts. The study's other jobs with this key take that over."""
        path = self._shared / f"{value_hash(key)}.json"
        if path.exists():
            seconds, memory_mb = json.loads(path.read_bytes())
            self.seconds, self._mb = self.seconds + seconds, max(self._mb, memory_mb)
        else:
            before = self.seconds
            measure()
            write_json(path, [self.seconds - before, self.memory_mb])

    def shared(self, key: object, seconds: Callable[[], float]) -> float:
        """A time that is measured once for the study. The memory that it took counts."""

        def measure() -> None:
            self.seconds += seconds()

        before = self.seconds
        self.once(key, measure)
        found, self.seconds = self.seconds - before, before
        return found

    def _timed(self, units: int, work: SizedWork) -> float:
        context, started = self._aside(), self._clock()
        work(units, context)
        return self._clock() - started

    def _aside(self) -> Context:
        return replace(self.context, folder=Path(mkdtemp(dir=self._shared)))


class _Enough(BaseException):
    """No `except Exception` in a user's loop holds it up."""


class _Pace:
    def __init__(self, context: Context, clock: Callable[[], float]) -> None:
        recorder = Recorder(on_progress=self._mark)
        checkpoint = Checkpoint(context.checkpoint.path, "rehearsal", recorder, float("inf"))
        self._context = replace(context, recorder=recorder, checkpoint=checkpoint)
        self._clock = clock
        self._marks: list[tuple[float, float]] = []
        self.stopped, self.share = False, 0.0

    def follow(self, work: Work) -> None:
        with suppress(_Enough):
            work(self._context)

    def whole_s(self) -> float:
        """By the later steps. The first ones warm up, or learn nothing until a replay fills."""
        if not (marks := self._marks)[1:]:
            return 0.0
        later = marks[0][0] + self.stopped * (marks[-1][0] - marks[0][0]) / 2
        start = marks[min(bisect_left(marks, (later,)), len(marks) - 2)]
        return (marks[-1][0] - start[0]) / (marks[-1][1] - start[1])

    def _mark(self, share: float) -> None:
        if share <= self.share:
            return
        self.share = share
        self._marks.append((self._clock(), share))
        spent = self._marks[-1][0] - self._marks[0][0]
        # What is nearly done is better finished, for its results and its last costs.
        if spent > _WINDOW_S and self.whole_s() * (1 - share) > _WINDOW_S:
            self.stopped = self._context.checkpoint.stop_requested = True
            raise _Enough
