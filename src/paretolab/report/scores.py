"""Every run's scores, which of them rank the methods, and which runs failed."""

import math
from collections.abc import Collection, Mapping, Sequence

from paretolab.io.result_tables import Row
from paretolab.study.domain import VALIDATION, Domain, Environment, Metric

HYPERVOLUME = "hypervolume"
AGGREGATE = ("all environments", "normalised_score")
"""The case and the metric of a study's aggregate over its environments."""

Key = tuple[str, str]
"""A case and a metric."""
RunName = tuple[str, int]
"""A method and a seed."""


def study_metrics(domain: Domain) -> dict[str, Metric]:
    """The domain's, the most telling first, and those that the report adds."""
    metrics = dict(domain.metrics())
    if domain.pareto_test():
        metrics.setdefault(HYPERVOLUME, Metric("Hypervolume", "max"))
    if domain.environments():
        metrics.setdefault(AGGREGATE[1], Metric("Normalised score", "max"))
    return metrics


def is_validation(case: str) -> bool:
    """Also that of one environment, such as `validation/CartPole-v1`."""
    return case.partition("/")[0] == VALIDATION


class Scores:
    def __init__(
        self,
        rows: Sequence[Row],
        metrics: Mapping[str, Metric],
        crashed: Collection[RunName] = (),
        environments: Sequence[Environment] = (),
        pareto_case: str = "",
        scenarios: Mapping[str, int] | None = None,
    ) -> None:
        """`scenarios` holds their number for each case whose scores list them."""
        self._scenarios = scenarios or {}
        self.rows, self.metrics, self.environments = rows, metrics, environments
        self.values: dict[Key, dict[RunName, float]] = {}
        for row in rows:
            runs = self.values.setdefault((row["case"], row["metric"]), {})
            runs[row["method"], row["seed"]] = row["value"]
        self.runs = list(dict.fromkeys([*((r["method"], r["seed"]) for r in rows), *crashed]))
        """All that have ended."""
        self.leading = self._leading(metrics)
        """For each case, the most telling of its metrics that have a direction."""
        self.main = self._main(pareto_case)
        """What the study's headline is about."""
        self.failed = dict.fromkeys(self._diverged(), "diverged")
        """Each with its cause."""
        self.failed |= dict.fromkeys(crashed, "crashed")

    @classmethod
    def of(
        cls,
        domain: Domain,
        rows: Sequence[Row],
        crashed: Collection[RunName] = (),
        scenarios: Mapping[str, int] | None = None,
    ) -> "Scores":
        test = domain.pareto_test()
        case = test.case if test else ""
        return cls(rows, study_metrics(domain), crashed, domain.environments(), case, scenarios)

    def has_one_scenario(self, case: str) -> bool:
        """Seeds that agree are then one episode over again, which gives no interval.

        A case that lists none is taken to have as many as the largest.
        """
        return self._scenarios.get(case, max(self._scenarios.values(), default=0)) == 1

    def value(self, key: Key, run: RunName) -> float:
        """NaN where there is none, or none that is finite."""
        value = self.values.get(key, {}).get(run, math.nan)
        return value if math.isfinite(value) else math.nan

    def _leading(self, metrics: Mapping[str, Metric]) -> dict[str, str]:
        """A metric that no run has a finite value of leads only if no other can."""
        leading: dict[str, str] = {}
        scored = [
            key for key, runs in self.values.items() if any(map(math.isfinite, runs.values()))
        ]
        for keys in (scored, list(self.values)):
            for metric, about in metrics.items():
                for case, found in keys:
                    if found == metric and about.direction:
                        leading.setdefault(case, metric)
        return leading

    def _main(self, pareto_case: str) -> Key | None:
        if self.environments:
            return AGGREGATE
        tested = [key for key in self.leading.items() if not is_validation(key[0])]
        if tested and (pareto_case, tested[0][1]) in tested:
            return pareto_case, tested[0][1]
        return tested[0] if tested else None

    def _diverged(self) -> list[RunName]:
        """The hypervolume of a run that diverged is a finite 0, so the next metric tells."""
        others = {name: about for name, about in self.metrics.items() if name != HYPERVOLUME}
        telling = self._leading(others).items()
        required = [(environment.case, environment.metric) for environment in self.environments]
        return [
            run
            for run in self.runs
            if any(not math.isfinite(self.values[key].get(run, 0.0)) for key in telling)
            or any(math.isnan(self.value(key, run)) for key in required)
        ]
