"""Checking a user's times, places and names, and putting them into the world's units."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral, Real

import numpy as np

from paretolab.errors import InputError
from paretolab.monitoring.constants import RADIUS
from paretolab.monitoring.world.projection import Projection

Time = float | datetime | np.datetime64 | str
Place = Sequence[float] | np.ndarray
Name = str | int
Detections = Mapping[str, Place] | Mapping[int, Place] | Iterable[tuple[Name, Place]]

_NUMBER, _LOCAL, _ZONED = "a number", "a date without a time zone", "a date with a time zone"
_LONGEST = 1e8
"""In the world's unit. Double precision then still tells a millionth of it."""


@dataclass
class Clock:
    """Without a `start`, the world's time begins at the first time that it is given."""

    duration: float
    start: float | None = None
    latest: float | None = None
    form: str = ""

    def read(self, time: Time) -> "Clock":
        """The clock as it would be at `time`. This one stays as it is."""
        seconds, form = _seconds(time)
        if self.form not in ("", form):
            raise InputError(f"time {time}: it is {form}, but each earlier one was {self.form}.")
        start = seconds if self.start is None else self.start
        # A date has no digits below a microsecond, so it may fall just short of a given start.
        latest = start - 1e-6 if self.latest is None else self.latest
        if seconds < latest:
            raise InputError(
                f"time {time}: it is {latest - seconds:.6g} before the latest one, and time must "
                "not run backward. Give all agents' measurements in the order of their times."
            )
        if seconds - start > _LONGEST * self.duration:
            raise InputError(f"time {time}: it is {seconds - start:.3g} after the first. Check it.")
        return Clock(self.duration, start, seconds, form)

    @property
    def now(self) -> float:
        if self.start is None or self.latest is None:
            return 0.0
        return max(self.latest - self.start, 0.0) / self.duration

    @property
    def dated(self) -> bool:
        return self.form in (_LOCAL, _ZONED)

    def shown(self, time: float) -> float | datetime:
        """A time of the world in the form that the user's have."""
        seconds = (self.start or 0.0) + time * self.duration
        if not self.dated:
            return seconds
        date = datetime.fromtimestamp(seconds, UTC)
        return date if self.form == _ZONED else date.replace(tzinfo=None)


def _seconds(time: object) -> tuple[float, str]:
    try:
        date = time.astype("M8[us]").item() if isinstance(time, np.datetime64) else time
        date = datetime.fromisoformat(date) if isinstance(date, str) else date
        if isinstance(date, datetime):
            zoned = date if date.tzinfo else date.replace(tzinfo=UTC)
            return zoned.timestamp(), _ZONED if date.tzinfo else _LOCAL
        if _is_number(time):
            return float(time), _NUMBER  # type: ignore[arg-type]
    except ValueError:
        pass
    raise InputError(
        f"time {reprlib.repr(time)}: it must be a finite number, a datetime or an ISO 8601 date."
    )


def _is_number(value: object) -> bool:
    if isinstance(value, float):  # the usual case, and far quicker to tell
        return math.isfinite(value)
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real):
        return False
    return bool(abs(value) < 1e38)  # type: ignore[operator]


def agent_number(agent: object, agents: int) -> int:
    if isinstance(agent, bool) or not isinstance(agent, Integral) or not 0 <= int(agent) < agents:
        known = f"the agents are numbered 0 to {agents - 1}" if agents > 1 else "the only one is 0"
        raise InputError(f"agent {reprlib.repr(agent)}: {known}. The problem's 'agents' sets that.")
    return int(agent)


def target_name(name: object) -> Name:
    if isinstance(name, bool) or not isinstance(name, str | Integral):
        raise InputError(f"target {reprlib.repr(name)}: a name must be text or a whole number.")
    return str(name) if isinstance(name, str) else int(name)


@dataclass(frozen=True)
class Places:
    projection: Projection
    extent: complex

    def read(self, place: Place, what: str) -> complex:
        """One may lie outside the site, but no farther than the site is wide."""
        geographic = self.projection.map is not None
        form = "[longitude, latitude]" if geographic else "[x, y]"
        listed = isinstance(place, list | tuple) or (isinstance(place, np.ndarray) and place.ndim)
        if not (listed and len(place) == 2 and all(map(_is_number, place))):
            raise InputError(f"{what}: {reprlib.repr(place)} is not {form} in finite numbers.")
        x, y = map(float, place)
        point, away = self._located(x, y)
        if away <= RADIUS:
            return point
        too_far = away > max(abs(self.extent), 1)
        if (geographic or too_far) and self._located(y, x)[1] <= RADIUS:
            raise InputError(
                f"{what}: [{x:.10g}, {y:.10g}] is outside the site, and would be in it if swapped. "
                f"Give {form}."
            )
        if too_far:
            middle = ", ".join(f"{part:.8g}" for part in self.shown(self.extent / 2))
            raise InputError(
                f"{what}: [{x:.10g}, {y:.10g}] is far from the site, whose middle is [{middle}] as "
                f"{form}."
            )
        return point

    def read_named(self, detections: Detections, what: str) -> dict[Name, complex]:
        try:
            pairs = list(detections.items() if isinstance(detections, Mapping) else detections)
            given = dict(pairs)
        except (TypeError, ValueError):
            given = None
        # A list of bare positions would pass for pairs of a name and a number.
        if given is None or any(_is_number(name) and _is_number(given[name]) for name in given):
            raise InputError(
                f"{what}: give each target's position by its name, as in {{'boat': [x, y]}}, and "
                f"not {reprlib.repr(detections)}."
            )
        if len(given) < len(pairs):
            raise InputError(f"{what}: a target is named twice.")
        return {
            target_name(name): self.read(place, f"{what}, target {name!r}")
            for name, place in given.items()
        }

    def shown(self, point: complex) -> tuple[float, float]:
        x, y = self.projection.to_user(point).tolist()
        return x, y

    def _located(self, x: float, y: float) -> tuple[complex, float]:
        """With its distance from the box around the site."""
        if self.projection.map and (abs(x) > 360 or abs(y) > 90):
            return 0j, math.inf
        point, corner = complex(self.projection.to_world((x, y))), self.extent
        across = max(-point.real, point.real - corner.real, 0)
        return point, math.hypot(across, max(-point.imag, point.imag - corner.imag, 0))
