"""Figures of off-policy estimates."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.lines import Line2D

from paretolab.io.figures import COLOURS, figure, shortened
from paretolab.ope.episodes import Floats
from paretolab.ope.selection.rule import Candidate, Selection

MAX_ROWS = 60
_KINDS = {"trained": COLOURS[0], "selected": COLOURS[1], "baseline": COLOURS[7]}


def draw_estimates(path: Path, order: Sequence[Candidate], selection: Selection) -> None:
    """The selecting estimator's interval for each policy, the best at the top."""
    shown = order[:MAX_ROWS]
    names = [candidate.name for candidate in shown]
    labels = [shortened(name, names, 40) for name in names]
    row_in = 0.24 + 0.16 * max(label.count("\n") for label in labels)
    with figure(path, 7.2, 1.7 + row_in * len(shown)) as drawn:
        axes = drawn.subplots()
        for row, candidate in enumerate(shown):
            estimate = candidate.assessment.estimates[selection.estimator]
            colour = _KINDS[_kind(candidate, selection)]
            axes.hlines(row, estimate.low, estimate.high, color=colour)
            axes.plot(estimate.value, row, "o", color=colour, markersize=5)
            if candidate.assessment.true_value is not None:
                axes.plot(candidate.assessment.true_value, row, "k|", markersize=10)
        behaviour = axes.axvline(
            order[0].assessment.logger_return, color="#555", ls=":", label="behaviour policy"
        )
        axes.set_yticks(range(len(shown)), labels, fontsize=9)
        more = f", best {len(shown)} of {len(order)}" if len(shown) < len(order) else ""
        axes.set(
            ylim=(len(shown) - 0.4, -0.6),
            xlabel="Return",
            title=f"{selection.estimator} with 95% intervals{more}",
        )
        handles = [*_handles(shown, selection), behaviour]
        if order[0].assessment.true_value is not None:
            handles.append(Line2D([], [], color="k", marker="|", ms=10, ls="", label="true value"))
        drawn.legend(handles=handles, loc="outside lower center", ncols=5, fontsize=9)


def draw_against_truth(path: Path, order: Sequence[Candidate], selection: Selection) -> None:
    """A panel for each estimator. An estimate beyond its panel is a triangle at the edge."""
    names = list(order[0].assessment.estimates)
    truth = np.array([candidate.assessment.true_value for candidate in order], float)
    spare = 0.25 * (np.ptp(truth) or abs(truth[0]) or 1.0)
    limits = truth.min() - spare, truth.max() + spare
    colours = np.array([_KINDS[_kind(candidate, selection)] for candidate in order])
    columns = min(3, len(names))
    rows = math.ceil(len(names) / columns)
    with figure(path, max(4.5, 0.6 + 2.5 * columns), 0.9 + 2.3 * rows) as drawn:
        panels = drawn.subplots(rows, columns, squeeze=False, sharey=True).ravel()
        for axes, name in zip(panels, names, strict=False):
            estimates = (candidate.assessment.estimates[name] for candidate in order)
            value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
            inside: Floats = value.clip(limits[0] + spare / 8, limits[1] - spare / 8)
            axes.plot(limits, limits, color="#555", linewidth=0.8)
            axes.vlines(truth, low.clip(*limits), high.clip(*limits), colours, alpha=0.4)
            for marker, side in (("o", 0), ("^", 1), ("v", -1)):
                at = np.flatnonzero(np.sign(value - inside) == side)[::-1]
                axes.scatter(truth[at], inside[at], 16, colours[at], marker=marker, zorder=3)
            biased = " (biased)" if name == "pdis_trimmed" else ""
            axes.set(xlim=limits, ylim=limits, title=name + biased, xlabel="True value")
        for axes in panels[len(names) :]:
            axes.remove()
        for axes in panels[: len(names) : columns]:
            axes.set_ylabel("Estimate")
        off = Line2D([], [], color="k", marker="^", ls="", markersize=4, label="off the scale")
        handles = [*_handles(order, selection), off]
        drawn.legend(handles=handles, loc="outside lower center", ncols=4, fontsize=9)


def _kind(candidate: Candidate, selection: Selection) -> str:
    if candidate.name == selection.selected:
        return "selected"
    return "trained" if candidate.trained else "baseline"


def _handles(candidates: Sequence[Candidate], selection: Selection) -> list[Line2D]:
    kinds = {_kind(candidate, selection) for candidate in candidates}
    return [
        Line2D([], [], color=colour, marker="o", ls="", markersize=5, label=kind)
        for kind, colour in _KINDS.items()
        if kind in kinds
    ]
