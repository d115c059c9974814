"""A report's own figures, each kept as a PNG file and as a PDF file for a paper."""

import math
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paretolab.io.result_tables import Row, read_table
from paretolab.report.charts import (
    draw_curve,
    draw_curves_of_parts,
    draw_front,
    draw_profiles,
    draw_ranking,
    draw_reaching,
)
from paretolab.report.contest import Contest
from paretolab.report.environments import NEAR_BEST
from paretolab.report.html import embedded
from paretolab.report.standings import Standings, under_shown_names
from paretolab.report.tables import rows_of
from paretolab.storage import layout
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest
from paretolab.study.domain import Domain, Metric

MAX_CURVES = 24
MAX_PARTS = 20
MAX_PANELS = 60
"""In all figures of parts together."""
MAX_FRONT_ROWS = 40
MAX_RANKED = 16


def ranking_figure(
    folder: Path, contest: Contest, methods: Sequence[str], swept: Collection[str] = ()
) -> str:
    path, ranking = folder / layout.RANKING_FIGURE, contest.ranking[:MAX_RANKED]
    with_intervals = not contest.too_few_seeds
    draw_ranking(path, ranking, contest.runs, contest.metric, methods, with_intervals, swept)
    return embedded(path)


def environments_section(
    folder: Path, study: Path, standings: Standings, methods: Sequence[str]
) -> dict[str, Any]:
    """`study` holds the tables, and `folder` gets the figures."""
    profile, thresholds = (read_table(study / name) for name in (layout.PROFILE, layout.THRESHOLDS))
    ranked = standings.contest.ranking[:MAX_RANKED] if standings.contest else []
    shown, figures = {row["method"] for row in ranked}, {}
    if profile := [row for row in profile if row["method"] in shown]:
        draw_profiles(folder / "profile.png", profile, methods, standings.swept)
        figures["profile"] = embedded(folder / "profile.png")
    runs = under_shown_names(read_table(study / layout.NORMALISED_SCORES), standings.held_out)
    steps: dict[str, dict[str, Row]] = {}
    for row in thresholds:
        steps.setdefault(row["method"], {})[row["environment"]] = row
    if learners := {m: [r for r in runs if r["method"] == m] for m in steps if m in shown}:
        draw_reaching(folder / "steps-to-threshold.png", learners, methods, standings.swept)
        figures["reaching"] = embedded(folder / "steps-to-threshold.png")
    return {
        "scales": read_table(study / layout.ENVIRONMENTS),
        "thresholds": thresholds,
        "steps": steps,
        "figures": figures,
        "near_best": NEAR_BEST,
    }


def front_section(
    folder: Path,
    job: Job,
    domain: Domain,
    manifests: Mapping[Job, Manifest],
    methods: Sequence[str],
) -> dict[str, Any] | None:
    test = domain.pareto_test()
    if test is None or job not in manifests:
        return None
    objectives = {name: domain.metrics()[name] for name in test.objectives}
    reference, path = manifests[job].details["reference"], folder / layout.FRONT_FIGURE
    front = read_table(job.folder / layout.FRONT)
    points = [row for row in read_table(job.folder / layout.POINTS) if row["case"] == test.case]
    if (spots := manifests[job].details.get("spots")) is None:  # as from release 3925ed1
        spots = draw_front(path, points, front, objectives, reference, methods)
    else:
        for name in (layout.FRONT_FIGURE, layout.FRONT_PDF):
            shutil.copyfile(job.folder / name, folder / name)
    return {
        "case": test.case,
        "objectives": objectives,
        "reference": reference,
        "figure": embedded(path),
        "spots": [points[number] | {"left": left, "top": top} for number, left, top in spots],
        "front": front[:: math.ceil(len(front) / MAX_FRONT_ROWS) or 1],
        "size": len(front),
    }


def curves_section(
    folder: Path,
    runs: Sequence[Job],
    methods: Sequence[str],
    metrics: Mapping[str, Metric],
    first: Collection[str] = (),
) -> dict[str, Any]:
    """Curves that differ only in their part, as `part/metric`, share a figure. `first` lead."""
    rows = [row for run in runs for row in rows_of([run], layout.CURVES)]
    table = pd.DataFrame(rows, columns=["method", "seed", "step", "metric", "value"])
    table = table[np.isfinite(table["value"].astype(float))]
    curves = {str(name): own for name, own in table.groupby("metric", sort=False)}
    groups: dict[str, list[str]] = {}
    for name in curves:
        groups.setdefault(name.rpartition("/")[2], []).append(name)
    leading = {name.rpartition("/")[2] for name in first}
    order = sorted(groups, key=lambda last: (last not in leading, last not in metrics))
    images: dict[str, str] = {}
    of_parts: dict[str, str] = {}
    panels = 0
    for position, last in enumerate(order[:MAX_CURVES], 1):
        names = groups[last][:MAX_PARTS]
        name = last if names[1:] else names[0]
        path = folder / f"curve-{position}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:60]}.png"
        title = metrics[name].label if name in metrics else name.replace("_", " ")
        if not names[1:]:
            draw_curve(path, curves[name], title, methods)
            images[name] = embedded(path)
        elif panels + len(names) <= MAX_PANELS:
            parts = {full.rpartition("/")[0] or "whole run": curves[full] for full in names}
            draw_curves_of_parts(path, parts, title, methods)
            of_parts[name] = embedded(path)
            panels += len(names)
    return {
        "images": images,
        "of_parts": of_parts,
        "shown": len(images) + panels,
        "total": len(curves),
    }
