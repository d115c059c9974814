"""A study's tables: every run's scores side by side, and their summary over seeds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from paretolab.analysis.intervals import QUARTER, MeanInterval, student_interval
from paretolab.io.result_tables import Row, read_table, write_table
from paretolab.report.scores import HYPERVOLUME, Key, Scores
from paretolab.storage import layout
from paretolab.storage.layout import Job

SUMMARY_COLUMNS = (
    *("method", "case", "metric", "mean", "low", "high", "seeds"),
    *("iqm", "iqm_low", "iqm_high", "failed"),
)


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


def summarize(folder: Path, scores: Scores) -> None:
    """Write summary.csv. Methods that only failed are in it."""
    methods: dict[str, dict[Key, dict[int, float]]] = {}
    for row in scores.rows:
        own = methods.setdefault(row["method"], {})
        own.setdefault((row["case"], row["metric"]), {})[row["seed"]] = row["value"]
    keys, failed = [key for own in methods.values() for key in own], scores.failed
    methods |= {method: {key: {} for key in keys} for method, _ in failed if method not in methods}
    summary = [
        summary_row(scores, method, key, values, {seed for name, seed in failed if name == method})
        for method, own in methods.items()
        for key, values in own.items()
    ]
    write_table(folder / layout.SUMMARY, SUMMARY_COLUMNS, summary)


def summary_row(
    scores: Scores,
    method: str,
    key: Key,
    values: Mapping[int, float],
    failed: set[int],
    inflation: float = 1.0,
) -> Row:
    """`values` are by seed, and `failed` holds seeds."""
    mean, middle = (student_interval(list(values.values()), cut, inflation) for cut in (0, QUARTER))
    if scores.has_one_scenario(key[0]):
        mean, middle = (
            replace(each, low=math.nan, high=math.nan) if each.low == each.high else each
            for each in (mean, middle)
        )
    lost = failed | {seed for seed, value in values.items() if not math.isfinite(value)}
    return statistics(method, key, mean, middle, len(lost))


def statistics(method: str, key: Key, mean: MeanInterval, middle: MeanInterval, failed: int) -> Row:
    row = {"method": method, "case": key[0], "metric": key[1], "failed": failed, **asdict(mean)}
    return row | {"iqm": middle.mean, "iqm_low": middle.low, "iqm_high": middle.high}
