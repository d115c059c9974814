"""A plan as one HTML file that needs no other and no network: a map, and tables to drive by."""

import base64
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from paretolab.geography import wrapped
from paretolab.io.files import write_text
from paretolab.io.lists import counted
from paretolab.io.result_tables import Row
from paretolab.routing.solving.exports.drawing import draw_front
from paretolab.routing.solving.exports.layout import LEFT_OUT_COLOUR, colour, lay_out
from paretolab.routing.solving.exports.tables import driven, front_rows
from paretolab.routing.solving.exports.wording import Wording, as_markup_allows
from paretolab.routing.solving.plan import Plan, Trip, shown

_SIDE = 1000
"""The sites lie in a square of this side, about the origin."""


def write_page(out: Path, plan: Plan) -> None:
    words, trips = Wording(plan), driven(plan)
    points, unit, caption = lay_out(plan)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = _SIDE / ((high - low).max() or 1)
    drawn = {
        "points": np.round((points - (low + high) / 2) * [scale, -scale], 4).tolist(),
        "names": [str(name) for name in plan.places.ids],
        "routes": [[stop.site for stop in trip.stops] for trip in trips.values()],
        "colours": [colour(vehicle) for vehicle in trips],
        "leftOut": list(plan.left_out),
        "scale": None if unit is None else {"unit": unit, "size": scale},
    }
    prizes = plan.places.rules.get("prize", np.zeros(len(points)))
    left_out = [
        _site(plan, words, site) | {"reason": plan.left_out[site], "prize": shown(prizes[site])}
        for site in sorted(plan.left_out, key=lambda site: -prizes[site])
    ]
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    page = environment.get_template("map.html").render(
        plan=plan,
        headline=_headline(plan, words),
        caption=caption,
        drawn=drawn,
        grey=LEFT_OUT_COLOUR,
        vehicles=[_vehicle(plan, words, number, trip) for number, trip in trips.items()],
        idle=len(plan.trips) - len(trips),
        left_out=left_out,
        front=_front(plan, words) if plan.front else None,
    )
    write_text(out, as_markup_allows(page))


def _headline(plan: Plan, words: Wording) -> str:
    served = plan.served
    sites = counted(served + len(plan.left_out), "site")
    parts = [f"{served:,} of {sites}" if plan.left_out else sites, words.distance(plan.length)]
    if plan.score is not None:
        parts.append(f"prize {shown(plan.score)}")
    if plan.budget is not None:
        parts.append(f"budget {words.budget(plan.budget)}" + " each" * (len(plan.trips) > 1))
    return ", ".join(parts)


def _vehicle(plan: Plan, words: Wording, number: int, trip: Trip) -> dict[str, Any]:
    last, rows = len(trip.stops) - 1, []
    for index, stop in enumerate(trip.stops):
        stays = index < last or stop.departure > stop.arrival
        visit = {
            "number": "Start" if index == 0 else "End" if index == last else index,
            "arrival": words.moment(stop.arrival) if index or stop.departure > stop.arrival else "",
            "departure": words.moment(stop.departure) if stays else "",
            "waiting": words.waiting(stop),
            "length": words.length(stop.length) if index else "",
            "load": shown(stop.load),
            "via": stop.via,
        }
        rows.append(_site(plan, words, stop.site) | visit)
    return {"number": number, "colour": colour(number), "summary": words.trip(trip), "stops": rows}


def _site(plan: Plan, words: Wording, site: int) -> Row:
    places = plan.places
    facts = [words.hours(site)] + [
        rule if rule == "required" else f"{rule} {shown(places.rules[rule][site])}"
        for rule in ("demand", "required")
        if rule in places.rules and places.rules[rule][site]
    ]
    position = ""
    if places.degrees is not None:
        position = f"{places.degrees[site, 0]:.5f},{wrapped(places.degrees[site, 1]):.5f}"
    return {
        "site": site,
        "name": places.ids[site],
        "details": [*filter(None, facts), *words.others(site)],
        "position": position,
    }


def _front(plan: Plan, words: Wording) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        draw_front(picture := Path(folder, "front.png"), plan)
        encoded = base64.b64encode(picture.read_bytes()).decode()
    rows = [
        row | {"budget": words.budget(point.budget), "length": words.length(point.length)}
        for row, point in zip(front_rows(plan), plan.front, strict=True)
    ]
    own = [point.budget == plan.budget for point in plan.front]
    return {"picture": f"data:image/png;base64,{encoded}", "rows": zip(rows, own, strict=True)}
