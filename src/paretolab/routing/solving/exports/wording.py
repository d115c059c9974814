"""A plan's figures for a driver to read: rounded, and with their units."""

import math
import re

from paretolab.io.lists import counted
from paretolab.routing.solving.plan import MINUTES, Plan, Stop, Trip, shown

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_markup_allows(text: object) -> str:
    """XML and HTML have no way to write most control characters."""
    return _NOT_IN_XML.sub("\ufffd", str(text))


class Wording:
    """Lengths and times have four digits in the longest trip, and whole numbers stay whole."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._units = plan, plan.units
        stops = [stop for trip in plan.trips for stop in trip.stops]
        longest = max(trip.length for trip in plan.trips)
        self._length_decimals = _decimals(longest, [stop.length for stop in stops])
        times = [time for stop in stops for time in (stop.arrival, stop.departure)]
        decimals = _decimals(max(trip.duration for trip in plan.trips), times)
        self._time_decimals = min(decimals, 1) if plan.units.time == "min" else decimals

    def length(self, length: float) -> str:
        return f"{length:,.{self._length_decimals}f}"

    def moment(self, time: float) -> str:
        if self._units.clock:
            return self._units.moment(time)
        return f"{time:.{self._time_decimals}f}"

    def span(self, time: float) -> str:
        if not self._units.clock:
            return f"{self.moment(time)} {self._units.time}".strip()
        hours, minutes = divmod(round(time * MINUTES[self._units.time or "min"]), 60)
        return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"

    def distance(self, length: float) -> str:
        unit, figure = self._units.length, self.length(length)
        return f"{figure} {unit}" if unit else f"length {figure}"

    def budget(self, budget: float) -> str:
        return f"{shown(budget)} {self._plan.budget_unit}".strip()

    def trip(self, trip: Trip) -> str:
        """Such as `12 stops, 48.2 km, 08:00 to 15:41, prize 37`."""
        plan, first, last = self._plan, trip.stops[0], trip.stops[-1]
        parts = [counted(len(trip.stops) - 2, "stop"), self.distance(trip.length)]
        if plan.timed:
            whole = f"takes {self.span(trip.duration)}"
            hours = f"{self.moment(first.arrival)} to {self.moment(last.departure)}"
            parts += [hours, whole] if first.arrival or plan.units.clock else [whole]
        if plan.capacity is not None:
            parts.append(f"load {shown(last.load)} of {shown(plan.capacity)}")
        if plan.score is not None:
            parts.append(f"prize {shown(trip.score)}")
        return ", ".join(parts)

    def hours(self, site: int) -> str:
        """Empty for a site that is always open."""
        rules = self._plan.places.rules
        opens, closes = (
            self._units.moment(float(rules[rule][site]))
            if rule in rules and math.isfinite(rules[rule][site])
            else ""
            for rule in ("opens", "closes")
        )
        if opens and closes:
            return f"open {opens} to {closes}"
        return f"opens {opens}" if opens else closes and f"closes {closes}"

    def waiting(self, stop: Stop) -> str:
        """Empty if it is too short to show."""
        is_seen = self.moment(stop.begins) != self.moment(stop.arrival)
        return f"wait until {self.moment(stop.begins)}" if is_seen else ""

    def others(self, site: int) -> list[str]:
        """The cells of the user's other columns, with their headings."""
        others = self._plan.places.others
        return [f"{heading}: {cells[site]}" for heading, cells in others.items() if cells[site]]


def _decimals(largest: float, values: list[float]) -> int:
    if largest <= 0 or all(value % 1 == 0 for value in values):
        return 0
    return max(0, 3 - math.floor(math.log10(largest)))
