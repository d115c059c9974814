"""Who won a study's main case, and how sure that is, in words."""

import math
from dataclasses import dataclass

from paretolab.analysis.comparison import ENOUGH_SEEDS
from paretolab.io.result_tables import Row
from paretolab.report.html import listed, number
from paretolab.study.domain import Metric


@dataclass(frozen=True)
class Contest:
    """The main case, on its most telling metric."""

    case: str
    metric: Metric
    ranking: list[Row]
    """Summary rows, the best first. Their `mean`, `low` and `high` are those of `statistic`."""
    runs: dict[str, list[float]]
    comparisons: list[Row]
    """Of the best method with each other one."""
    pooled: bool = False
    """Whether it is the aggregate over several environments."""

    @property
    def statistic(self) -> str:
        return "interquartile mean" if self.pooled else "mean"

    @property
    def too_few_seeds(self) -> bool:
        """For every one of its verdicts."""
        return {row["verdict"] for row in self.comparisons} == {"too few seeds"}

    @property
    def winner(self) -> str:
        best, label = self.ranking[0], f"{self.metric.label} on {self.case}"
        name, score = best["method"], number(best["mean"])
        if not self.comparisons:
            return (
                f"{label}: {name} has {'an' if self.pooled else 'a'} {self.statistic} of {score}."
            )
        if self._steadier:
            return f"{label}: there is no clear winner."
        second = next(r for r in self.ranking if r["method"] == self.comparisons[0]["other"])
        if second["mean"] == best["mean"]:
            return f"{label}: {name} and {second['method']} tie at {score}."
        return (
            f"{label}: {name} has the best {self.statistic}, {score}, "
            f"ahead of {second['method']} by {number(abs(best['mean'] - second['mean']))}."
        )

    @property
    def certainty(self) -> str:
        if not self.comparisons:
            return ""
        best, row = self.ranking[0], self.comparisons[0]
        if steadier := self._steadier:
            return (
                f"{best['method']} has the best {self.statistic}, {number(best['mean'])}, but "
                f"{steadier['failed']} of its runs failed, against "
                f"{steadier['other_failed'] or 'none'} of {steadier['other']}'s."
            )
        if math.isnan(row["low"]) and (row["scenarios"] == 1 or row["verdict"] == "unclear"):
            return "There is one scenario, and so no interval."
        if row["verdict"] == "too few seeds":
            seeds = "One seed is" if row["seeds"] == 1 else f"{row['seeds']} seeds are"
            advice = f"use {ENOUGH_SEEDS} or more"
            if row["failed"] or row["other_failed"]:
                advice += " that do not fail"
            elif row["seeds"] == 1:  # a second would show whether the seed matters
                advice += ", or 2 if both methods are deterministic"
            return f"{seeds} too few to tell whether that holds: {advice}."
        low, high = sorted(self.metric.sign * row[end] for end in ("low", "high"))
        interval = f"The lead's 95% interval is {number(low)} to {number(high)}"
        interval += f", paired over {row['scenarios']:,} scenarios" if row["scenarios"] else ""
        if row["verdict"] != "better" and low > 0 and row["failed"]:
            return f"{interval}, but a larger share of its runs failed."
        if row["verdict"] != "better":
            return f"These runs cannot tell them apart. {interval}."
        if doubted := [r["other"] for r in self.comparisons if r["verdict"] != "better"]:
            return f"{interval}, but these runs cannot tell it from {listed(doubted)}."
        return f"The lead is clear. {interval}."

    @property
    def _steadier(self) -> Row | None:
        """The comparison with the best of the rivals that failed less often."""
        return next((row for row in self.comparisons if row["failed"] > row["other_failed"]), None)
