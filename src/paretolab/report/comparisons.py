"""comparisons.csv: which method beats which."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from paretolab.analysis.aggregates import pooled_mean
from paretolab.analysis.comparison import Background, Comparison, compare
from paretolab.analysis.intervals import CONFIDENCE
from paretolab.analysis.multiplicity import Family
from paretolab.io.result_tables import Row, read_table, write_table
from paretolab.report.environments import Normalised, write_environments
from paretolab.report.scores import (
    AGGREGATE,
    HYPERVOLUME,
    Key,
    RunName,
    Scores,
    is_validation,
)
from paretolab.report.sweeps import Entrant, enter
from paretolab.report.tables import summarize
from paretolab.storage import layout
from paretolab.storage.layout import Job
from paretolab.study.domain import Domain

MAX_FOR_ALL_PAIRS = 12
MAIN_SHARE = 0.8
"""Of the study's chance of a false verdict, for its main case, if other cases are compared too."""
COLUMNS = (
    *("case", "metric", "method", "other"),
    *(f.name for f in fields(Comparison)),
    *("seeds", "scenarios", "failed", "other_failed"),
)

_Details = dict[Key, dict[RunName, list[float]]]


@dataclass(frozen=True)
class _Sample:
    """An entrant's runs that have a finite score."""

    name: str
    background: Background
    seeds: list[int]
    values: np.ndarray
    """(seeds, 1), or (seeds, environments)."""
    by_scenario: np.ndarray | None = None


def write_summaries(
    folder: Path,
    domain: Domain,
    rows: Sequence[Row],
    evaluations: Sequence[Job],
    sweeps: Mapping[str, Sequence[str]],
    crashed: Collection[RunName] = (),
) -> list[str]:
    """Write all of a study's statistics from the rows of `read_scores`, and return their names."""
    scores = Scores.of(domain, rows, crashed, _scenario_counts(evaluations))
    summarize(folder, scores)
    names = [layout.SUMMARY, layout.COMPARISONS, layout.FAILED_RUNS]
    names += [layout.SWEEPS, layout.SWEEP_SUMMARY]
    failures = ({"method": m, "seed": s, "cause": why} for (m, s), why in scores.failed.items())
    write_table(folder / layout.FAILED_RUNS, ("method", "seed", "cause"), failures)

    contests: dict[Key, list[_Sample]] = {}
    if scores.environments:
        normalised = Normalised(scores)
        entrants = enter(folder, scores, sweeps, normalised.mean)
        names += write_environments(folder, scores, normalised, entrants, evaluations)
        contests[AGGREGATE] = [
            _Sample(e.name, e.background, [seed for _, seed in e.runs], normalised.counted(e.runs))
            for e in entrants
            if normalised.used
        ]
    else:
        entrants = enter(folder, scores, sweeps, lambda r: scores.value(scores.main or ("", ""), r))
    details = _scenario_scores(evaluations, {run for each in entrants for run in each.runs})
    for key in (*scores.leading.items(), *(key for key in scores.values if key[1] == HYPERVOLUME)):
        if not is_validation(key[0]):
            contests[key] = list(_samples(entrants, scores, key, details.get(key, {})))

    contests = {key: samples for key, samples in contests.items() if len(samples) > 1}
    rows = []
    for key, samples in contests.items():
        share = 1 / len(contests)
        if scores.main in contests and len(contests) > 1:
            share = MAIN_SHARE if key == scores.main else (1 - MAIN_SHARE) / (len(contests) - 1)
        family = Family(len(samples), share * (1 - CONFIDENCE))
        for row in _pairs(samples, scores, key, family):
            rows.append({"case": key[0], "metric": key[1], **row})
    write_table(folder / layout.COMPARISONS, COLUMNS, rows)
    return names


def _scenario_counts(evaluations: Sequence[Job]) -> dict[str, int]:
    """By case. Every run meets the same scenarios, so the first tells."""
    details = _scenario_scores(evaluations, [(job.method, job.seed) for job in evaluations[:1]])
    return {case: len(each) for (case, _), runs in details.items() for each in runs.values()}


def _scenario_scores(evaluations: Sequence[Job], runs: Collection[RunName]) -> _Details:
    found: _Details = {}
    for job in evaluations:
        run = job.method, job.seed
        if run in runs and (path := job.folder / layout.SCENARIO_SCORES).exists():
            for row in read_table(path):
                by_run = found.setdefault((row["case"], row["metric"]), {})
                by_run.setdefault(run, []).append(row["value"])
    return found


def _samples(
    entrants: Sequence[Entrant], scores: Scores, key: Key, details: Mapping[RunName, list[float]]
) -> Iterator[_Sample]:
    for entrant in entrants:
        if runs := [run for run in entrant.runs if not math.isnan(scores.value(key, run))]:
            values = np.array([[scores.value(key, run)] for run in runs])
            each = [details.get(run, []) for run in runs]
            whole = each[0] and len(set(map(len, each))) == 1 and np.isfinite(each).all()
            seeds = [seed for _, seed in runs]
            yield _Sample(
                entrant.name, entrant.background, seeds, values, np.array(each) if whole else None
            )


def _pairs(samples: Sequence[_Sample], scores: Scores, key: Key, family: Family) -> Iterator[Row]:
    """The method with the better mean comes first in each pair, and the best two lead the table."""
    metric, pooled = scores.metrics[key[1]], key == AGGREGATE
    centre = pooled_mean if pooled else np.mean
    ranked = sorted(samples, key=lambda s: -metric.sign * centre(np.sort(s.values, axis=0)))
    pairs = (
        list(combinations(ranked, 2))
        if len(ranked) <= MAX_FOR_ALL_PAIRS
        else [(ranked[0], other) for other in ranked[1:]]
    )
    for first, second in pairs:
        own, other, scenarios = first.values, second.values, 0
        if (
            first.by_scenario is not None
            and second.by_scenario is not None
            and first.by_scenario.shape[1] == second.by_scenario.shape[1]
        ):
            own, other = first.by_scenario, second.by_scenario
            scenarios = own.shape[1]
        found = compare(
            own,
            other,
            metric.sign,
            first.seeds == second.seeds,
            np.random.default_rng(0),  # afresh, so that no interval depends on the rows before
            family=family,
            backgrounds=(first.background, second.background),
            pooled=pooled,
        )
        if scores.has_one_scenario(key[0]):
            found = _without_empty_intervals(found)
        yield {"method": first.name, "other": second.name, **asdict(found)} | {
            "seeds": min(len(own), len(other)),
            "scenarios": scenarios,
            "failed": first.background.failed,
            "other_failed": second.background.failed,
        }


def _without_empty_intervals(found: Comparison) -> Comparison:
    if found.probability_low == found.probability_high:
        found = replace(found, probability_low=math.nan, probability_high=math.nan)
    if found.low == found.high:
        found = replace(found, low=math.nan, high=math.nan, verdict="unclear")
    return found
