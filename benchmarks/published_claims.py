"""The papers' claims, tested on the results in a folder: python benchmarks/published_claims.py DIR

A figure is how far the claimed winner is ahead, with Welch's 95% interval over seeds. The claim is
held if that interval lies above 0, not held if it lies below, and otherwise undecided.
"""

import json
import sys
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import paretolab

ORDER = ("sac", "dqn", "a2c", "ppo", "pg")
CIRCUIT_PAIRS = [
    ("scaled-mul8-synthesis", "rnd", "wallace"),
    ("scaled-mul8-synthesis", "rnd", "random"),
    ("scaled-mul8", "rnd", "dqn"),
    ("scaled-mul8", "multitask", "rnd"),
    ("scaled-mul8", "separate-loss", "separate-replay"),
    ("scaled-mul8", "meta", "multitask"),
    ("scaled-mul8", "meta", "meta-random"),
]


def verdict(what: str, ahead: np.ndarray, behind: np.ndarray, sign: int = 1) -> None:
    with warnings.catch_warnings(action="ignore"):  # a baseline may be the same at every seed
        test = stats.ttest_ind(sign * ahead, sign * behind, equal_var=False)
    low, high = test.confidence_interval()
    word = "held" if low > 0 else "not held" if high < 0 else "undecided"
    means = f"{ahead.mean():.4g} against {behind.mean():.4g}"
    print(f"{what}: {means}, ahead by {(low + high) / 2:.3g} ({low:.3g} to {high:.3g}): {word}")


def scores(results: paretolab.Results, study: str, case: str, metric: str) -> dict[str, np.ndarray]:
    """Each method's, by seed."""
    rows = results.evaluation.query("study == @study and case == @case and metric == @metric")
    return {name: own.sort_values("seed").value.to_numpy() for name, own in rows.groupby("method")}


def circuit(results: paretolab.Results, folder: Path) -> None:
    for study, ahead, behind in CIRCUIT_PAIRS:
        table = pd.read_csv(folder / "results" / study / "pareto/hypervolume.csv")
        volumes = table[table.case == "test"].groupby("method").hypervolume.apply(np.array)
        verdict(f"{study}, hypervolume, {ahead} over {behind}", volumes[ahead], volumes[behind])
    spent = scores(results, "scaled-mul8", "train", "evaluations")["model-based"]
    plain = []
    for seed, evaluations in enumerate(spent):
        path = folder / f"results/scaled-mul8/runs/rnd/seed-{seed}/progress.json"
        costs = json.loads(path.read_text())["best_costs"]
        plain.append(min(cost for count, cost in costs if count <= evaluations))
    modelled = scores(results, "scaled-mul8", "train", "best_cost")["model-based"]
    what = f"best cost after {spent.mean():.0f} evaluations, model-based over rnd"
    verdict(what, modelled, np.array(plain), -1)


def offline(results: paretolab.Results, study: str) -> None:
    reached = scores(results, study, "fresh-targets", "success_rate")
    verdict(f"{study}, targets reached, sac over uniform", reached["sac"], reached["uniform"])
    runs = results.runs.query("study == @study and algorithm in ('sac', 'cql')")
    estimates = results.ope.merge(runs[["study", "method", "seed"]])
    print(f"{study}, means:", {name: round(own.mean(), 3) for name, own in reached.items()})
    for estimator in ("pdis_trimmed", "fqe"):
        own = estimates[estimates.estimator == estimator]
        picked = own.loc[own.groupby("method").value.idxmax()].set_index("method").true_value
        gains = (picked - own.groupby("method").true_value.mean()).to_numpy()
        what = f"{study}, true value of the seed that {estimator} picks, over a seed at random"
        verdict(what, gains, np.zeros(2))
        print(f"  it runs from {own.value.min():.4g} to {own.value.max():.4g}", end=", ")
        print(f"and true values from {own.true_value.min():.4g} to {own.true_value.max():.4g}")


def routing(results: paretolab.Results) -> None:
    lengths = scores(results, "scaled-tsp20", "tsp20-greedy", "objective")
    for ahead, behind in [*pairwise(ORDER), ("sac", "ppo"), ("sac", "pg")]:
        verdict(f"TSP20 length, {ahead} over {behind}", lengths[ahead], lengths[behind], -1)
    prizes = scores(results, "scaled-op20", "op20-greedy", "objective")
    for name, found in (("TSP20 length", lengths), ("OP20 prize", prizes)):
        print(name, {method: own.round(3).tolist() for method, own in found.items()})
    for kind, rule, sign in (("tsp", "nearest_neighbour", -1), ("op", "tsiligirides", 1)):
        checked = scores(results, f"scaled-{kind}20", "validation", "objective")
        best = max(ORDER, key=lambda name: sign * checked[name].mean())
        for size in (5, 10, 20, 30, 40, 50, 100):
            gaps = scores(results, f"scaled-{kind}20", f"{kind}{size}-greedy", "gap_pct")
            verdict(f"{kind}{size} gap, {best} over {rule}", gaps[best], gaps[rule], -1)


def monitoring(results: paretolab.Results) -> None:
    for case in ("targets6-speed20", "targets2-speed20"):
        left = scores(results, "scaled-monitoring", case, "uncertainty")
        for rival in ("lawnmower", "tsp_loop", "planner"):
            verdict(f"{case}, uncertainty, stamp over {rival}", left["stamp"], left[rival], -1)


def main(folder: Path) -> None:
    results = paretolab.load_results(folder)
    studies = set(results.runs.study)
    if "scaled-mul8" in studies:
        circuit(results, folder)
    for study in sorted(studies & {"swimmer-published", "scaled-swimmer"}):
        offline(results, study)
    if "scaled-tsp20" in studies:
        routing(results)
    if "scaled-monitoring" in studies:
        monitoring(results)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "."))
