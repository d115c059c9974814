"""A study's report."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paretolab.report.charts import draw_curve
from paretolab.report.html import embedded, number, write_page
from paretolab.report.selection import selection_section
from paretolab.report.tables import HYPERVOLUME, rows_of
from paretolab.study import layout
from paretolab.study.domain import Domain, Metric
from paretolab.study.layout import RESULTS, RUN_STAGES, Job
from paretolab.study.records import Manifest
from paretolab.study.settings import flattened
from paretolab.study.tables import Row, read_table

MAX_CURVES = 24
MAX_PICTURES = 36
MAX_FRONT_ROWS = 40


def write_study_page(
    name: str,
    domain: Domain,
    methods: Mapping[str, Mapping[str, Any]],
    jobs: Sequence[Job],
    missing: Sequence[str] = (),
) -> dict[str, Any]:
    """Write the report from `jobs`, which have finished, and return what the index shows of it.

    `methods` holds each method's settings, and `missing` a line for each thing left unfinished.
    """
    folder = RESULTS / name
    manifests = {job: Manifest.read(job.manifest) for job in jobs}
    runs = [job for job in jobs if job.stage == "train"]
    metrics = dict(domain.metrics())
    pareto = _pareto(Job("pareto", name), domain, manifests)
    if pareto:
        metrics.setdefault(HYPERVOLUME, Metric("Hypervolume", "max"))
    cases = _cases(read_table(folder / layout.SUMMARY), metrics)
    overview = {
        "description": domain.describe(),
        "methods": list(methods),
        "seeds": list(dict.fromkeys(run.seed for run in runs)),
        "headline": _headline(cases, metrics),
        "has_front": bool(pareto),
        "unfinished": len(missing),
    }
    has_ope = any(job.stage == "ope" for job in jobs)
    tables = [layout.SUMMARY, layout.SCORES, *([layout.ESTIMATES] if has_ope else [])]
    if pareto:
        tables += [f"pareto/{t}" for t in (layout.FRONT, layout.POINTS, layout.HYPERVOLUMES)]
    selecting = ""
    if selection := selection_section(Job("select", name), manifests):
        selecting = selection["choice"].estimator
        tables += selection["files"]
    write_page(
        folder / layout.REPORT,
        "study.html",
        name=name,
        **overview,
        notes=[*domain.notes(), *_notes(manifests)],
        missing=missing,
        cases=cases,
        ope=_ope(read_table(folder / layout.ESTIMATES), selecting) if has_ope else None,
        selection=selection,
        pareto=pareto,
        curves=_curves(runs, list(methods), metrics),
        pictures=_pictures(manifests, overview["seeds"][0]),  # type: ignore[index]
        settings={"The study": flattened(domain.as_json())}
        | {method: flattened(settings) for method, settings in methods.items()},
        tables=tables,
        provenance=manifests[runs[0]].provenance,
    )
    return overview


def _cases(summary: list[Row], metrics: Mapping[str, Metric]) -> list[dict[str, Any]]:
    """A table for each case, with a row for each method. The most telling metric comes first."""
    by_case: dict[str, list[Row]] = defaultdict(list)
    rank = {metric: position for position, metric in enumerate(metrics)}
    for row in sorted(summary, key=lambda row: rank.get(row["metric"], len(rank))):
        by_case[row["case"]].append(row)
    methods = dict.fromkeys(row["method"] for row in summary)
    cases = []
    for case, rows in by_case.items():
        columns = {r["metric"]: metrics.get(r["metric"], Metric(r["metric"], None)) for r in rows}
        cells: dict[str, dict[str, Row]] = {method: {} for method in methods}
        for metric, about in columns.items():
            column = [row for row in rows if row["metric"] == metric]
            means = [row["mean"] for row in column if not math.isnan(row["mean"])]
            best = (max if about.direction == "max" else min)(means, default=math.nan)
            for row in column:
                leads = bool(about.direction) and row["mean"] == best
                cells[row["method"]][metric] = row | {"best": leads}
        cases.append({"name": case, "columns": columns, "rows": cells})
    return cases


def _headline(cases: list[dict[str, Any]], metrics: Mapping[str, Metric]) -> str:
    for metric, about in metrics.items():
        for case in cases:
            cells = [row[metric] for row in case["rows"].values() if metric in row]
            if best := [cell for cell in cells if cell["best"]]:
                names = ", ".join(cell["method"] for cell in best[:4])
                more = f" and {len(best) - 4} more" if len(best) > 4 else ""
                value = f"{number(best[0]['mean'])} by {names}{more}"
                return f"{about.label} ({case['name']}): the best mean is {value}."
    return ""


def _notes(manifests: Mapping[Job, Manifest]) -> list[str]:
    """Each note once, with the methods that it came from."""
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for job, manifest in manifests.items():
        for note in manifest.notes:
            sources[note] |= {job.method: None} if job.stage in RUN_STAGES else {}
    notes = [f"{', '.join(who)}: {note}" if who else note for note, who in sources.items()]
    versions = {m.provenance.source_sha256 for job, m in manifests.items() if job.stage != "pareto"}
    if len(versions) > 1:
        notes.append(
            f"These results came from {len(versions)} versions of the source code. "
            "Each run's run.json says which."
        )
    built = {job.key: m.as_input().sha256 for job, m in manifests.items() if job.stage == "dataset"}
    used = {(key, job.sha256) for m in manifests.values() for key, job in m.input_jobs.items()}
    notes += [
        f"The dataset {Job.from_key(key).item} was built again with the same settings, and came "
        "out differently. Some of these results read the earlier one."
        for key in sorted({key for key, sha256 in used if built.get(key, sha256) != sha256})
    ]
    return notes


def _ope(estimates: list[Row], selecting: str) -> dict[str, Any]:
    """The estimator that selects comes first."""
    names = dict.fromkeys(row["estimator"] for row in estimates)
    runs: dict[tuple[str, int], dict[str, Any]] = {}
    for row in estimates:
        run = runs.setdefault((row["method"], row["seed"]), {"truth": math.nan, "estimates": {}})
        run["estimates"][row["estimator"]] = row
        if not math.isnan(row["true_value"]):
            run["truth"] = row["true_value"]
    return {
        "estimators": sorted(names, key=lambda name: name != selecting),
        "has_truth": any(not math.isnan(run["truth"]) for run in runs.values()),
        "runs": runs,
    }


def _pareto(job: Job, domain: Domain, manifests: Mapping[Job, Manifest]) -> dict[str, Any] | None:
    test = domain.pareto_test()
    if test is None or job not in manifests:
        return None
    front = read_table(job.folder / layout.FRONT)
    return {
        "case": test.case,
        "objectives": {name: domain.metrics()[name] for name in test.objectives},
        "reference": manifests[job].details["reference"],
        "figure": embedded(job.folder / layout.FRONT_FIGURE),
        "front": front[:: math.ceil(len(front) / MAX_FRONT_ROWS) or 1],
        "size": len(front),
    }


def _curves(runs: list[Job], methods: list[str], metrics: Mapping[str, Metric]) -> dict[str, Any]:
    rows = [row for run in runs for row in rows_of([run], layout.CURVES)]
    table = pd.DataFrame(rows, columns=["method", "seed", "step", "metric", "value"])
    table = table[np.isfinite(table["value"].astype(float))]
    names = sorted(table["metric"].unique(), key=lambda name: name not in metrics)
    images = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in names[:MAX_CURVES]:
            path = Path(scratch) / "curve.png"
            title = metrics[name].label if name in metrics else name
            draw_curve(path, table[table["metric"] == name], title, methods)
            images[name] = embedded(path)
    return {"images": images, "total": len(names)}


def _pictures(manifests: Mapping[Job, Manifest], seed: int) -> dict[str, Any]:
    """The domain's own figures, of each dataset and of each method's run with this seed."""
    found = [
        (f"{job.item}: {name.rpartition('.')[0]}", job.folder / name)
        for job, manifest in manifests.items()
        if job.stage == "dataset" or (job.stage in RUN_STAGES and job.seed == seed)
        for name in manifest.figures()
    ]
    return {
        "images": [(c, embedded(path)) for c, path in found[:MAX_PICTURES]],
        "total": len(found),
    }
