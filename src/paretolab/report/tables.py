"""A study's tables: every run's scores side by side, and their summary over seeds."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from paretolab.analysis.intervals import mean_interval
from paretolab.io.result_tables import Row, read_table, write_table
from paretolab.storage import layout
from paretolab.storage.layout import Job

HYPERVOLUME = "hypervolume"


def rows_of(jobs: Iterable[Job], name: str) -> list[Row]:
    """The rows of each run's table `name`, with the run's method and seed in front."""
    return [
        {"method": job.method, "seed": job.seed, **row}
        for job in jobs
        for row in read_table(job.folder / name)
    ]


def collect(folder: Path, evaluations: list[Job], estimations: list[Job]) -> list[str]:
    """Write evaluation.csv, and ope.csv if the study has any. Return the names written."""
    columns = ("method", "seed", "case", "metric", "value")
    write_table(folder / layout.SCORES, columns, rows_of(evaluations, layout.SCORES))
    if not estimations:
        (folder / layout.ESTIMATES).unlink(missing_ok=True)
        return [layout.SCORES]
    ope_columns = ("method", "seed", "estimator", "value", "low", "high", "true_value")
    write_table(folder / layout.ESTIMATES, ope_columns, rows_of(estimations, layout.ESTIMATES))
    return [layout.SCORES, layout.ESTIMATES]


def read_scores(folder: Path, with_hypervolume: bool) -> list[Row]:
    """Every run's scores, with its hypervolumes if the study has a Pareto test."""
    rows = read_table(folder / layout.SCORES)
    if with_hypervolume:
        volumes = read_table(folder / "pareto" / layout.HYPERVOLUMES)
        rows += [{**row, "metric": HYPERVOLUME, "value": row[HYPERVOLUME]} for row in volumes]
    return rows


def summarize(folder: Path, rows: Iterable[Row]) -> None:
    """Write summary.csv from the rows of `read_scores`."""
    methods: dict[str, dict[tuple[str, str], list[float]]] = {}
    for row in rows:
        scores = methods.setdefault(row["method"], {})
        scores.setdefault((row["case"], row["metric"]), []).append(row["value"])
    summary = [
        {"method": method, "case": case, "metric": metric} | _statistics(values)
        for method, scores in methods.items()
        for (case, metric), values in scores.items()
    ]
    columns = ("method", "case", "metric", "mean", "low", "high", "seeds")
    write_table(folder / layout.SUMMARY, (*columns, "iqm", "iqm_low", "iqm_high"), summary)


def _statistics(values: list[float]) -> Row:
    # Each gets the same fresh generator, so that no interval depends on the other rows.
    mean, middle = (mean_interval(values, np.random.default_rng(0), cut) for cut in (0, 0.25))
    return asdict(mean) | {"iqm": middle.mean, "iqm_low": middle.low, "iqm_high": middle.high}
