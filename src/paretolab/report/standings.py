"""A study's summary as its reader needs it: a table for each case, and who won the main one."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paretolab.analysis.comparison import ENOUGH_SEEDS
from paretolab.io.result_tables import Row, read_table
from paretolab.report.comparisons import leading_metrics, study_metrics
from paretolab.report.html import number
from paretolab.report.tables import HYPERVOLUME, read_scores
from paretolab.storage import layout
from paretolab.study.domain import VALIDATION, Domain, Metric


@dataclass(frozen=True)
class Case:
    name: str
    columns: dict[str, Metric]
    """The most telling first."""
    rows: dict[str, dict[str, Row]]
    """Summary rows by method and metric. `best` marks the best mean."""


@dataclass(frozen=True)
class Contest:
    """The main case, on its most telling metric."""

    case: str
    metric: Metric
    ranking: list[Row]
    """Summary rows, the best mean first."""
    runs: dict[str, list[float]]
    comparisons: list[Row]
    """Of the best method with each other one."""

    @property
    def winner(self) -> str:
        best, label = self.ranking[0], f"{self.metric.label} on {self.case}"
        if not self.comparisons:
            return f"{label}: {best['method']} has a mean of {number(best['mean'])}."
        second = next(r for r in self.ranking if r["method"] == self.comparisons[0]["other"])
        if second["mean"] == best["mean"]:
            return (
                f"{label}: {best['method']} and {second['method']} tie at {number(best['mean'])}."
            )
        return (
            f"{label}: {best['method']} has the best mean, {number(best['mean'])}, "
            f"ahead of {second['method']} by {number(abs(best['mean'] - second['mean']))}."
        )

    @property
    def certainty(self) -> str:
        if not self.comparisons:
            return ""
        row = self.comparisons[0]
        low, high = sorted(self.metric.sign * row[end] for end in ("low", "high"))
        interval = f"The lead's 95% interval is {number(low)} to {number(high)}"
        interval += f", paired over {row['scenarios']:,} scenarios" if row["scenarios"] else ""
        if row["verdict"] != "too few seeds":
            clear = row["verdict"] == "better"
            verdict = "The lead is clear" if clear else "These runs cannot tell them apart"
            return f"{verdict}. {interval}."
        seeds = "One seed is" if row["seeds"] == 1 else f"{row['seeds']} seeds are"
        advice = f"{seeds} too few to tell whether that holds: use {ENOUGH_SEEDS} or more."
        return advice if math.isnan(low) else f"{advice} {interval}, for these runs."


@dataclass(frozen=True)
class Standings:
    cases: list[Case]
    """The main one first."""
    contest: Contest | None
    comparisons: list[Row]
    sweeps: list[Row]
    metrics: dict[str, Metric]


def read_standings(folder: Path, domain: Domain) -> Standings:
    """A sweep is shown by its chosen setting alone, where one was chosen."""
    metrics, sweeps = study_metrics(domain), read_table(folder / layout.SWEEPS)
    left_out = {row["method"] for row in sweeps if not row["chosen"]}
    summary = read_table(folder / layout.SUMMARY)
    summary = [r for r in summary if r["method"] not in left_out and r["case"] != VALIDATION]
    comparisons = read_table(folder / layout.COMPARISONS)
    scored = [row for row in summary if math.isfinite(row["mean"])]
    contest = None
    if leading := leading_metrics(scored, metrics):
        case, metric = next(iter(leading.items()))
        test = domain.pareto_test()
        case = test.case if test and leading.get(test.case) == metric else case

        def of_it(rows: Sequence[Row]) -> list[Row]:
            return [row for row in rows if (row["case"], row["metric"]) == (case, metric)]

        ranking = sorted(of_it(scored), key=lambda row: -metrics[metric].sign * row["mean"])
        runs = defaultdict(list)
        for row in of_it(read_scores(folder, metric == HYPERVOLUME)):
            runs[row["method"]].append(row["value"])
        own = [row for row in of_it(comparisons) if row["method"] == ranking[0]["method"]]
        contest = Contest(case, metrics[metric], ranking, dict(runs), own)
    cases = sorted(_cases(summary, metrics), key=lambda c: not contest or c.name != contest.case)
    return Standings(cases, contest, comparisons, sweeps, metrics)


def _cases(summary: list[Row], metrics: Mapping[str, Metric]) -> list[Case]:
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
        cases.append(Case(case, columns, {method: own for method, own in cells.items() if own}))
    return cases
