"""A plan as a picture, and its front of prize against budget."""

import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from paretolab.io.figures import COLOURS, figure
from paretolab.routing.problems.instances import Floats
from paretolab.routing.solving.exports.layout import LEFT_OUT_COLOUR, colour, lay_out
from paretolab.routing.solving.exports.tables import driven
from paretolab.routing.solving.exports.wording import Wording
from paretolab.routing.solving.plan import Plan, shown
from paretolab.routing.solving.reporting import printable, summary

_MOST_NAMED = 40
_MOST_IN_LEGEND = 10
_ARROWS = 12
"""On each route."""


def draw_plan(out: Path, plan: Plan) -> None:
    """With the front beside the routes, if there is one."""
    listed = min(len(driven(plan)), _MOST_IN_LEGEND)
    with _figure(out, 12 if plan.front else 7, 7.6 + 0.2 * listed) as drawn:
        if plan.front:
            grid = drawn.add_gridspec(1, 2, width_ratios=(7, 5))
            routes, front = drawn.add_subfigure(grid[0]), drawn.add_subfigure(grid[1])
            _plot_front(front.add_subplot(box_aspect=0.8), plan)
            _plot_routes(routes.add_subplot(), plan)
        else:
            _plot_routes(drawn.add_subplot(), plan)


def draw_front(out: Path, plan: Plan) -> None:
    with _figure(out, 5.2, 3.6) as drawn:
        _plot_front(drawn.add_subplot(), plan)


@contextmanager
def _figure(out: Path, width_in: float, height_in: float) -> Iterator[Figure]:
    """An SVG keeps its text as text, for which the viewer has more fonts than Matplotlib."""
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        with figure(out, width_in, height_in) as drawn:
            yield drawn


def _plot_routes(axes: Axes, plan: Plan) -> None:
    (points, unit, caption), words, trips = lay_out(plan), Wording(plan), driven(plan)
    areas = np.full(len(points), np.clip(2000 / len(points), 2, 28))
    if (prizes := plan.places.rules.get("prize")) is not None and prizes.any():
        areas *= 0.4 + 1.4 * prizes / prizes.max()
    for vehicle, trip in trips.items():
        sites, shade = [stop.site for stop in trip.stops], colour(vehicle)
        label = f"Vehicle {vehicle}: {words.trip(trip)}" * (len(trips) <= _MOST_IN_LEGEND)
        axes.plot(*points[sites].T, color=shade, linewidth=1.1, label=label)
        x, y = points[sites].T
        axes.scatter(x, y, s=areas[sites], color=shade, linewidths=0, zorder=2)
        _plot_arrows(axes, points[sites], shade)
    if left := list(plan.left_out):
        x, y = points[left].T
        label = f"Left out: {len(left):,}"
        axes.scatter(x, y, s=areas[left], color=LEFT_OUT_COLOUR, linewidths=0, label=label)
    axes.plot(*points[0], "ks", markersize=7, markeredgecolor="white", label="Start")
    if end := plan.trips[0].stops[-1].site:
        axes.plot(*points[end], "kD", markersize=7, markeredgecolor="white", label="End")
    lines = [printable(plan.places.path.name), summary(plan)]
    axes.set_title("\n".join(textwrap.fill(line, 80) for line in lines), fontsize=10)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#d0d0d0")
    axes.legend(
        loc="upper left", bbox_to_anchor=(0, 0), fontsize=8, title=caption, alignment="left"
    ).get_title().set_fontsize(8)
    if unit is not None and (extent := np.ptp(points, axis=0).max()):
        power = 10.0 ** math.floor(math.log10(extent / 4))
        bar = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= extent / 4)
        label = f"{shown(bar)} {unit}".strip()
        axes.add_artist(AnchoredSizeBar(axes.transData, bar, label, "lower left", frameon=False))
    if len(points) <= _MOST_NAMED:
        _name_sites(axes, plan, points)


def _plot_arrows(axes: Axes, line: Floats, shade: str) -> None:
    """Halfway along the longest legs."""
    legs = np.diff(line, axis=0)
    lengths = np.hypot(*legs.T)
    for leg in np.argsort(-lengths)[: min(_ARROWS, np.count_nonzero(lengths))]:
        turn = math.degrees(math.atan2(legs[leg, 1], legs[leg, 0])) - 90
        middle = line[leg] + 0.55 * legs[leg]
        axes.plot(*middle, marker=(3, 0, turn), markersize=6, color=shade, markeredgewidth=0)


def _name_sites(axes: Axes, plan: Plan, points: Floats) -> None:
    """Each name takes a free corner of its site, if there is one. Served sites choose first."""
    axes.figure.figure.draw_without_rendering()  # the whole figure's layout decides what is free
    frame, taken = axes.get_window_extent(), list[Bbox]()
    for site in sorted(range(len(points)), key=lambda site: site in plan.left_out):
        text = printable(str(plan.places.ids[site]))
        text = text if len(text) <= 30 else f"{text[:29]}…"
        for up, (across, align) in product((4, -10), ((5, "left"), (-5, "right"))):
            name = axes.annotate(
                text, points[site], (across, up), textcoords="offset points", ha=align, size=8
            )
            box = name.get_window_extent()
            if frame.x0 <= box.x0 and box.x1 <= frame.x1 and not box.count_overlaps(taken):
                taken.append(box)
                break
            name.remove()


def _plot_front(axes: Axes, plan: Plan) -> None:
    """In steps, since a budget between two that were tried is only sure of the lower's prize."""
    budgets, scores = zip(*((point.budget, point.score) for point in plan.front), strict=True)
    axes.step(budgets, scores, "o-", where="post", markersize=4, label="Best plan found")
    if plan.budget is not None and plan.score is not None:
        axes.plot(plan.budget, plan.score, "o", markersize=9, color=COLOURS[1], label="This plan")
    unit = plan.budget_unit
    label = "Budget" + " of each vehicle" * (len(plan.trips) > 1) + f" ({unit})" * bool(unit)
    axes.set(xlabel=label, ylabel="Prize", title="Prize against budget")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right")
