"""A plan as JSON and as printed text.

In the JSON, `routes` has each vehicle's ids from its start, with its end only where that differs,
and `tour` the route of a lone vehicle. A site in `left_out` has a `reason` only where that is
certain. `schedules` and `units` come with times, loads or several vehicles, and clock times are
counted from midnight. `model` has the length and score of the model's best route, or null.
"""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from paretolab.io.lists import abridged
from paretolab.routing.solving.plan import Plan, Stop, Trip, shown

FORMAT_VERSION = 1
_MOST_NAMED = 20


def as_json(plan: Plan) -> dict[str, Any]:
    ids, units = plan.places.ids, plan.units
    routes = [[ids[site] for site in trip.sites] for trip in plan.trips]
    totals = {"budget": plan.budget, "capacity": plan.capacity, "score": plan.score}
    found: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "problem": plan.kind,
        "nodes": len(ids),
        "metric": units.metric,
        **_tidied({**totals, "length": plan.length}),
        "model": None if plan.model is None else _tidied(plan.model),
        "local_search": plan.improved,
        "notes": list(plan.notes),
        **({"tour": routes[0]} if len(routes) == 1 else {}),
        "routes": routes,
        "left_out": [{"id": ids[site], "reason": why} for site, why in plan.left_out.items()],
    }
    if _has_schedule(plan):
        found["units"] = {"length": units.length or None, "time": units.time or None}
        found["schedules"] = [_schedule(plan, trip) for trip in plan.trips]
    if plan.front:
        found["front"] = [_tidied(vars(point)) for point in plan.front]
    return found


def as_text(plan: Plan) -> str:
    places = plan.places
    name = printable(places.path.name)
    lines = [f"{name}: {plan.kind.upper()}, {len(places.ids):,} nodes, {plan.units.metric}"]
    if plan.model is not None:
        lines.append(f"model alone:   {_figures(plan, plan.model)}")
    if plan.improved:
        lines.append(f"local search:  {summary(plan)}")
    if plan.front:
        rows = [[shown(value) for value in vars(point).values()] for point in plan.front]
        lines += ["front:", *_table(["budget", "score", "length", "sites"], rows)]
    if not _has_schedule(plan):
        return "\n".join([*lines, *_left_out(plan, all_of_them=False), *_order(plan, "tour:", 0)])
    for vehicle, trip in enumerate(plan.trips):
        lines += _vehicle(plan, vehicle, trip)
    return "\n".join([*lines, *_left_out(plan, all_of_them=True)])


def summary(plan: Plan) -> str:
    if not _has_schedule(plan):
        score = {} if plan.score is None else {"score": plan.score}
        return _figures(plan, {**score, "length": plan.length, "nodes": len(plan.trips[0].sites)})
    sites = f"{plan.served:,} of {plan.served + len(plan.left_out):,} sites"
    if plan.score is not None:
        sites = f"score {shown(plan.score)} from {sites}"
    busy = sum(len(trip.stops) > 2 for trip in plan.trips)
    fleet = f", {busy:,} of {len(plan.trips):,} vehicles" * (len(plan.trips) > 1)
    return f"{sites}, length {_with_unit(plan.length, plan.units.length)}{fleet}"


def tidy(value: float) -> int | float:
    """Whole numbers without a point, and sums without their rounding errors."""
    rounded = value if value % 1 == 0 else float(f"{value:.13g}")
    return int(rounded) if rounded % 1 == 0 else rounded


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _tidied(figures: Mapping[str, float | None]) -> dict[str, int | float]:
    return {name: tidy(value) for name, value in figures.items() if value is not None}


def _has_schedule(plan: Plan) -> bool:
    """Whether there is more to tell than the order of one round trip."""
    return plan.timed or len(plan.trips) > 1 or "demand" in plan.places.rules


def _schedule(plan: Plan, trip: Trip) -> dict[str, Any]:
    loads = "demand" in plan.places.rules
    stops = [
        {
            "id": plan.places.ids[stop.site],
            **_tidied(_times(stop) | {"load": stop.load if loads else None}),
            **({"via": list(stop.via)} if stop.via else {}),
        }
        for stop in trip.stops
    ]
    totals = {
        "score": None if plan.score is None else trip.score,
        "length": trip.length,
        "duration": trip.duration,
        "load": trip.stops[-1].load if loads else None,
    }
    return {**_tidied(totals), "stops": stops}


def _times(stop: Stop) -> dict[str, float]:
    return {"arrival": stop.arrival, "begins": stop.begins, "departure": stop.departure}


def _figures(plan: Plan, measures: Mapping[str, float]) -> str:
    text = f"length {shown(measures['length'])}"
    if "score" in measures:
        nodes = f" from {measures['nodes']:,.0f} nodes" if "nodes" in measures else ""
        text = f"score {shown(measures['score'])}{nodes}, {text}"
    return text if plan.budget is None else f"{text} of {shown(plan.budget)}"


def _with_unit(value: float, unit: str) -> str:
    return f"{shown(value)} {unit}".strip()


def _order(plan: Plan, label: str, vehicle: int) -> list[str]:
    names = [plan.places.ids[site] for site in plan.trips[vehicle].sites]
    if isinstance(names[0], int):
        return [textwrap.fill(" ".join([label, *map(str, names)]), 100)]
    return [label, *(f"  {printable(str(name))}" for name in names)]


def _vehicle(plan: Plan, vehicle: int, trip: Trip) -> list[str]:
    units, loads = plan.units, "demand" in plan.places.rules
    if len(trip.stops) == 2 and trip.stops[-1].site == 0:
        return [f"vehicle {vehicle + 1}: stays at the start"]
    figures = [f"length {_with_unit(trip.length, units.length)}"]
    if plan.timed:
        figures.append(f"time {_with_unit(trip.duration, units.time)}")
    if plan.budget is not None:
        figures[-1] += f" of {shown(plan.budget)}"
    if loads:
        limit = "" if plan.capacity is None else f" of {shown(plan.capacity)}"
        figures.append(f"load {shown(trip.stops[-1].load)}{limit}")
    title = f"vehicle {vehicle + 1}: {', '.join(figures)}"
    if not plan.timed:
        return [title, *_order(plan, "  route:", vehicle)]
    rows = []
    for stop in trip.stops:
        name = printable(str(plan.places.ids[stop.site]))
        if stop.via:
            name += f"  (via {abridged([printable(str(junction)) for junction in stop.via], 8)})"
        times = [units.moment(round(t, 2) if t > 10 else t) for t in _times(stop).values()]
        rows.append([*times, *[shown(stop.load)] * loads, name])
    return [title, *_table(["arrives", "begins", "leaves", *["load"] * loads, "site"], rows)]


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The last column is not padded."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for *cells, last in (headings, *rows):
        yield "  ".join(["", *map(str.rjust, cells, widths), last])


def _left_out(plan: Plan, *, all_of_them: bool) -> list[str]:
    if not plan.left_out:
        return []
    named = {site: printable(str(plan.places.ids[site])) for site in plan.left_out}
    if not all_of_them:
        return [f"left out:      {abridged(named.values(), 8)}"]
    certain = [f"  {named[site]}: {why}" for site, why in plan.left_out.items() if why]
    lines = ["left out:", *certain[:_MOST_NAMED]]
    if len(certain) > _MOST_NAMED:
        lines.append(f"  and {len(certain) - _MOST_NAMED:,} more, whose reasons --json gives")
    if rest := [named[site] for site, why in plan.left_out.items() if not why]:
        lines.append(f"  no room was found for {abridged(rest, _MOST_NAMED)}")
    return lines
