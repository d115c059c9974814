"""comparisons.csv and sweeps.csv: which method beats which, and which setting of a sweep stands."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from itertools import combinations
from pathlib import Path

import numpy as np

from paretolab.analysis.comparison import Comparison, compare
from paretolab.io.result_tables import Row, write_table
from paretolab.report.tables import HYPERVOLUME, rows_of
from paretolab.storage import layout
from paretolab.storage.layout import Job
from paretolab.study.domain import VALIDATION, Domain, Metric

MAX_FOR_ALL_PAIRS = 12
COLUMNS = (
    "case",
    "metric",
    "method",
    "other",
    *(f.name for f in fields(Comparison)),
    "seeds",
    "scenarios",
)

_BySeed = dict[int, list[float]]
_Samples = dict[tuple[str, str], dict[str, _BySeed]]
"""By case and metric, then by method."""


def study_metrics(domain: Domain) -> dict[str, Metric]:
    """The domain's, the most telling first, and the hypervolume."""
    metrics = dict(domain.metrics())
    if domain.pareto_test():
        metrics.setdefault(HYPERVOLUME, Metric("Hypervolume", "max"))
    return metrics


def leading_metrics(rows: Sequence[Row], metrics: Mapping[str, Metric]) -> dict[str, str]:
    """For each case, the most telling of its metrics that have a direction."""
    present = {(row["case"], row["metric"]): None for row in rows}
    leading: dict[str, str] = {}
    for metric, about in metrics.items():
        for case, found in present:
            if found == metric and about.direction:
                leading.setdefault(case, metric)
    return leading


def write_comparisons(
    folder: Path,
    scores: Sequence[Row],
    evaluations: Sequence[Job],
    metrics: Mapping[str, Metric],
    sweeps: Mapping[str, Sequence[str]],
) -> None:
    """`sweeps` names the methods that each sweep stands for."""
    means = _samples(scores)
    detailed = [job for job in evaluations if (job.folder / layout.SCENARIO_SCORES).exists()]
    by_scenario = _samples(rows_of(detailed, layout.SCENARIO_SCORES))
    leading = leading_metrics(scores, metrics)
    checked = leading.pop(VALIDATION, "")
    choices = list(_choose(sweeps, checked, metrics, means.get((VALIDATION, checked), {})))
    write_table(folder / layout.SWEEPS, ("sweep", "method", "metric", "value", "chosen"), choices)

    left_out = {row["method"] for row in choices if not row["chosen"]}
    keys = [*leading.items(), *(key for key in means if key[1] == HYPERVOLUME)]
    rows = []
    for key in dict.fromkeys(keys):
        runs = {method: own for method, own in means[key].items() if method not in left_out}
        for row in _pairs(runs, by_scenario.get(key, {}), metrics[key[1]]):
            rows.append({"case": key[0], "metric": key[1], **row})
    write_table(folder / layout.COMPARISONS, COLUMNS, rows)


def _samples(rows: Sequence[Row]) -> _Samples:
    """Without the runs that have a value that is not finite."""
    found: _Samples = defaultdict(dict)
    for row in rows:
        runs = found[row["case"], row["metric"]].setdefault(row["method"], {})
        runs.setdefault(row["seed"], []).append(row["value"])
    for methods in found.values():
        for method, runs in list(methods.items()):
            methods[method] = {s: runs[s] for s in sorted(runs) if all(map(math.isfinite, runs[s]))}
            if not methods[method]:
                del methods[method]
    return dict(found)


def _ranked(runs: Mapping[str, _BySeed], metric: Metric) -> dict[str, float]:
    """Each method's mean, the best first."""
    means = {method: float(np.mean(list(own.values()))) for method, own in runs.items()}
    return dict(sorted(means.items(), key=lambda item: -metric.sign * item[1]))


def _choose(
    sweeps: Mapping[str, Sequence[str]],
    metric: str,
    metrics: Mapping[str, Metric],
    validation: Mapping[str, _BySeed],
) -> Iterator[Row]:
    for sweep, members in sweeps.items():
        if scored := {method: validation[method] for method in members if method in validation}:
            ranked = _ranked(scored, metrics[metric])
            for method in members:
                row = {"sweep": sweep, "method": method, "metric": metric}
                yield row | {
                    "value": ranked.get(method),
                    "chosen": int(method == next(iter(ranked))),
                }


def _pairs(
    runs: Mapping[str, _BySeed], by_scenario: Mapping[str, _BySeed], metric: Metric
) -> Iterator[Row]:
    """The method with the better mean comes first in each pair, and the best two lead the table."""
    ranked = list(_ranked(runs, metric))
    pairs = (
        list(combinations(ranked, 2))
        if len(ranked) <= MAX_FOR_ALL_PAIRS
        else [(ranked[0], other) for other in ranked[1:]]
    )
    for pair in pairs:
        samples = [runs[method] for method in pair]
        detail = [by_scenario.get(method, {}) for method in pair]
        whole = [own.keys() for own in detail] == [own.keys() for own in samples]
        paired = whole and len({len(values) for own in detail for values in own.values()}) == 1
        own, other = (np.array(list(each.values())) for each in (detail if paired else samples))
        same_seeds = samples[0].keys() == samples[1].keys()
        # Each pair gets the same fresh generator, so that no interval depends on the other rows.
        found = compare(own, other, metric.sign, same_seeds, np.random.default_rng(0))
        counts = {"seeds": min(len(own), len(other)), "scenarios": own.shape[1] if paired else 0}
        yield {"method": pair[0], "other": pair[1], **asdict(found), **counts}
