"""A report's own figures, each kept as a PNG file and as a PDF file for a paper."""

import math
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paretolab.io.result_tables import read_table
from paretolab.report.charts import draw_curve, draw_front, draw_ranking
from paretolab.report.html import embedded
from paretolab.report.standings import Contest
from paretolab.report.tables import rows_of
from paretolab.storage import layout
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest
from paretolab.study.domain import Domain, Metric

MAX_CURVES = 24
MAX_FRONT_ROWS = 40
MAX_RANKED = 16


def ranking_figure(folder: Path, contest: Contest, methods: Sequence[str]) -> str:
    path = folder / layout.RANKING_FIGURE
    draw_ranking(path, contest.ranking[:MAX_RANKED], contest.runs, contest.metric, methods)
    return embedded(path)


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
    folder: Path, runs: Sequence[Job], methods: Sequence[str], metrics: Mapping[str, Metric]
) -> dict[str, Any]:
    rows = [row for run in runs for row in rows_of([run], layout.CURVES)]
    table = pd.DataFrame(rows, columns=["method", "seed", "step", "metric", "value"])
    table = table[np.isfinite(table["value"].astype(float))]
    names = sorted(table["metric"].unique(), key=lambda name: name not in metrics)
    images = {}
    for position, name in enumerate(names[:MAX_CURVES], 1):
        path = folder / f"curve-{position}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:60]}.png"
        title = metrics[name].label if name in metrics else name
        draw_curve(path, table[table["metric"] == name], title, methods)
        images[name] = embedded(path)
    return {"images": images, "total": len(names)}
