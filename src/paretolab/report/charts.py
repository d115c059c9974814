"""The figures that every study gets: its front and its learning curves."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from paretolab.io.figures import COLOURS, figure, shortened
from paretolab.io.result_tables import Row
from paretolab.study.domain import Metric

MAX_LEGEND = 16
_MOST_COLUMNS = 5
_MAX_SPOTS = 500
_WIDE_RATIO = 30
_MARKERS = "osD^vP*"
_DASHES = ("-", "--", ":", "-.")


def draw_front(
    path: Path,
    points: Sequence[Row],
    front: Sequence[Row],
    objectives: Mapping[str, Metric],
    reference: Mapping[str, float],
    methods: Sequence[str],
) -> list[tuple[int, float, float]]:
    """The first two objectives. Points that their own run dominates are faint.

    Returns some of the others, each by its number and its place in percent from the top left.
    """
    x, y = (*objectives, *objectives)[:2]
    with figure(path, 7.6, 4.6, with_pdf=True) as drawn:
        axes = drawn.subplots()
        for position, method in enumerate(methods):
            for best in (False, True):
                rows = [r for r in points if r["method"] == method and r["on_front"] == best]
                axes.scatter(
                    [row.get(x, np.nan) for row in rows],
                    [row.get(y, np.nan) for row in rows],
                    s=42 if best else 14,
                    alpha=0.9 if best else 0.3,
                    marker=_MARKERS[position % len(_MARKERS)],
                    facecolors="none",
                    edgecolors=COLOURS[position % len(COLOURS)],
                    linewidths=1.4,
                    label=shortened(method, methods) if best and rows else None,
                )
        if len(objectives) == 2:
            steps = "steps-post" if objectives[x].direction == "min" else "steps-pre"
            xs, ys = [row[x] for row in front], [row[y] for row in front]
            marker = "." if len({*zip(xs, ys, strict=True)}) == 1 else ""  # it makes no line
            line: dict[str, Any] = {"drawstyle": steps, "marker": marker, "color": "#555", "lw": 1}
            axes.plot(xs, ys, zorder=0.9, label="Pareto front", **line)
        # A distant reference must not squeeze the points into a corner.
        (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
        near_x = abs(reference[x] - (left + right) / 2) < right - left
        if near_x and abs(reference[y] - (bottom + top) / 2) < top - bottom:
            axes.plot(reference[x], reference[y], "x", color="#555", label="reference point")
        axes.set(xlabel=_axis_label(objectives[x]), ylabel=_axis_label(objectives[y]))
        _add_legend(drawn, "outside right upper")
    values = np.reshape([[row.get(x, np.nan), row.get(y, np.nan)] for row in points], (-1, 2))
    places = (axes.transData + drawn.transFigure.inverted()).transform(values)
    spots = [
        (number, 100 * float(left), 100 * float(1 - up))
        for number, (left, up) in enumerate(places)
        if points[number]["on_front"] and np.isfinite(left + up)
    ]
    return spots[:: -(-len(spots) // _MAX_SPOTS) or 1]


def draw_ranking(
    path: Path,
    ranking: Sequence[Row],
    runs: Mapping[str, Sequence[float]],
    metric: Metric,
    methods: Sequence[str],
    with_intervals: bool = True,
    swept: Collection[str] = (),
) -> None:
    """Each method's mean with its interval and its runs, the best on top."""
    names = [_name(row["method"], row["failed"], methods, swept) for row in ranking]
    row_in = 0.3 + 0.17 * max(name.count("\n") for name in names)
    with figure(path, 5.6, 0.85 + row_in * len(ranking), with_pdf=True) as drawn:
        axes = drawn.subplots()
        for place, row in enumerate(ranking):
            colour = COLOURS[methods.index(row["method"]) % len(COLOURS)]
            own = runs.get(row["method"], [])
            if with_intervals:
                axes.hlines(place, row["low"], row["high"], colour, linewidth=6, alpha=0.3)
            axes.plot(own, [place] * len(own), "|", color=colour, markersize=10, alpha=0.7)
            axes.plot(row["mean"], place, "o", color=colour, markeredgecolor="black")
        axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))
        means = [row["mean"] for row in ranking]
        if metric.direction == "min" and 0 < min(means) < max(means) / _WIDE_RATIO:
            axes.set_xscale("log")  # or one poor baseline squeezes the others into a line
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        drawn.supxlabel(_axis_label(metric), fontsize=10)


def draw_curve(path: Path, curves: pd.DataFrame, title: str, methods: Sequence[str]) -> None:
    """One metric: each method's mean over seeds, in a band from its lowest seed to its highest.

    `curves` has the columns method, seed, step and value. `methods` fixes the colours.
    """
    with figure(path, 4.6, 3.3, with_pdf=True) as drawn:
        axes = drawn.subplots()
        _plot_curves(axes, curves, methods, ticks=6)
        axes.set(title=title, xlabel="step")
        _add_legend(drawn, "outside lower center", width_characters=52)


def draw_curves_of_parts(
    path: Path, parts: Mapping[str, pd.DataFrame], title: str, methods: Sequence[str]
) -> None:
    """The same with a panel for each part of the runs, on its own scale."""
    rows = math.ceil(len(parts) / _MOST_COLUMNS)
    columns = math.ceil(len(parts) / rows)
    width_in = min(3.2 * columns, 11)
    with figure(path, width_in, 0.8 + 2 * rows, with_pdf=True) as drawn:
        for place, (part, curves) in enumerate(parts.items(), 1):
            axes = drawn.add_subplot(rows, columns, place)
            _plot_curves(axes, curves, methods, ticks=3)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.set_title(shortened(part, parts), fontsize=9)
            axes.tick_params(labelsize=8)
        drawn.suptitle(f"{title}, by step", fontsize=11)
        _add_legend(drawn, "outside lower center", width_characters=int(11 * width_in))


def draw_profiles(
    path: Path, profile: Sequence[Row], methods: Sequence[str], swept: Collection[str]
) -> None:
    """From the rows of profile.csv."""
    with figure(path, 5.2, 3.6, with_pdf=True) as drawn:
        axes = drawn.subplots()
        for method, rows in pd.DataFrame(profile).groupby("method", sort=False):
            line = _line(str(method), methods)
            label = _name(str(method), rows["failed"].iloc[0], methods, swept)
            axes.plot(rows["level"], rows["share"], label=label, **line)
            band = rows["level"], rows["low"], rows["high"]
            axes.fill_between(*band, color=line["color"], alpha=0.1, linewidth=0)
        axes.set(
            xlabel="Normalised score", ylabel="Share of runs at or above it", ylim=(-0.03, 1.03)
        )
        _add_legend(drawn, "outside lower center", width_characters=58)


def draw_reaching(
    path: Path, runs: Mapping[str, Sequence[Row]], methods: Sequence[str], swept: Collection[str]
) -> None:
    """From each method's rows of normalised-scores.csv. A line ends where training did."""
    with figure(path, 5.2, 3.6, with_pdf=True) as drawn:
        axes = drawn.subplots()
        for method, rows in runs.items():
            steps = sorted(filter(math.isfinite, (row["steps_to_threshold"] for row in rows)))
            end = np.nanmax([row["last_step"] for row in rows])
            shares = np.array([*range(len(steps) + 1), len(steps)]) / len(rows)
            failed = len({row["seed"] for row in rows if row["failed"]})
            label = _name(method, failed, methods, swept)
            axes.step([0, *steps, end], shares, where="post", label=label, **_line(method, methods))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set(xlabel="Step", ylabel="Share of runs that have\nreached the threshold")
        axes.set_ylim(-0.03, 1.03)
        _add_legend(drawn, "outside lower center", width_characters=58)


def _plot_curves(axes: Axes, curves: pd.DataFrame, methods: Sequence[str], ticks: int) -> None:
    for method, rows in curves.groupby("method", sort=False):
        line = _line(str(method), methods)
        seeds = rows.pivot_table(index="step", columns="seed", values="value")
        seeds = seeds.interpolate("index", limit_area="inside")
        marker = "o" if len(seeds) < 10 else ""
        label = shortened(str(method), methods)
        mean, whole = seeds.mean(axis=1), seeds.notna().all(axis=1)
        axes.plot(mean.where(whole), marker=marker, markersize=4, label=label, **line)
        # A mean jumps where a seed ends, and that must not read as learning.
        axes.plot(mean.mask(whole), marker=marker, markersize=4, alpha=0.4, **line)
        low, high = seeds.min(axis=1), seeds.max(axis=1)
        axes.fill_between(seeds.index, low, high, color=line["color"], alpha=0.15, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, min_n_ticks=1))


def _line(method: str, methods: Sequence[str]) -> dict[str, Any]:
    dashes, colour = divmod(methods.index(method), len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _DASHES[dashes % len(_DASHES)]}


def _name(method: str, failed: int, methods: Sequence[str], swept: Collection[str]) -> str:
    marks = " †" * (method in swept) + f" ({failed} failed)" * bool(failed)
    return shortened(method, methods) + marks


def _axis_label(metric: Metric) -> str:
    return f"{metric.label}, {'lower' if metric.direction == 'min' else 'higher'} is better"


def _add_legend(drawn: Figure, place: str, width_characters: int = 0) -> None:
    handles = {
        label: handle
        for axes in drawn.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = list(handles)
    if 0 < len(labels) <= MAX_LEGEND:
        lines = [line for label in labels for line in label.splitlines()]
        columns = max(1, width_characters // (max(map(len, lines)) + 7))
        if width_characters:  # the legend lies below, and must not squeeze the axes
            drawn.set_figheight(drawn.get_figheight() + 0.19 * ((len(lines) - 1) // columns))
        drawn.legend(list(handles.values()), labels, loc=place, ncols=columns, fontsize=9)  # type: ignore[call-overload]
