"""The tables of docs/monitoring.md, from the results of config/benchmarks/monitoring.yaml.

python benchmarks/monitoring_results.py [results/monitoring]

An interval is a 95% bootstrap over scenarios, of the paired difference averaged over the seeds.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from paretolab.analysis.intervals import mean_interval

MAIN = "targets6-speed20"
METHODS = ["ppo", "planner", "tsp_loop", "lawnmower", "random"]


def episodes(study: Path) -> pd.DataFrame:
    tables = []
    for path in sorted(study.glob("runs/*/seed-*/evaluate/episodes.csv")):
        table, method = pd.read_csv(path), path.parts[-4]
        watcher = table["label"].map(lambda x, m=method: m if x == "policy" else f"{m}, {x}")
        tables.append(table.assign(watcher=watcher, seed=path.parts[-3]))
    return pd.concat(tables)


def difference(case: pd.DataFrame, rival: str) -> str:
    by_scenario = case.pivot_table("uncertainty", "scenario", "watcher")
    found = mean_interval(by_scenario["ppo"] - by_scenario[rival], np.random.default_rng(0))
    return f"{found.mean:+.4f} ({found.low:+.4f} to {found.high:+.4f})"


def show(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def main(study: Path) -> None:
    table = episodes(study)
    main_case = table[table["case"] == MAIN]
    metrics = ["uncertainty", "longest_unseen", "jsd", "rmse", "visits"]
    show("watcher", *metrics, "ppo minus it", "uncertainty by seed")
    for name, rows in main_case.groupby("watcher"):
        seeds = ", ".join(f"{mean:.4f}" for mean in rows.groupby("seed")["uncertainty"].mean())
        show(name, *rows[metrics].mean(), difference(main_case, str(name)), seeds)
    print()
    show("case", *METHODS, "ppo minus planner", "longest unseen: ppo", "planner")
    for name, case in table.groupby("case"):
        means = case.groupby("watcher")[metrics].mean().reindex(METHODS)
        unseen = means["longest_unseen"][METHODS[:2]]
        show(name, *means["uncertainty"], difference(case, "planner"), *unseen)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "results/monitoring"))
