"""The examples of a method, a domain and a larger workflow, all outside the package."""

import json
import sys
from pathlib import Path

import pytest
from project import CHECKOUT

EXAMPLES = CHECKOUT / "examples"


@pytest.mark.slow
def test_outside_method_is_swept_trained_and_scored(project):
    project.paretolab("run", EXAMPLES / "method/config.yaml", "--", "--until=collect")
    runs = project.folder / "results/habit-example/runs"
    few, many = (json.loads(path.read_text()) for path in sorted(runs.glob("*/*/counts.json")))
    assert [b - a for a, b in zip(few, many, strict=True)] == [999] * len(few)
    rows = project.table("evaluation.csv", "habit-example")
    scored = {row["method"] for row in rows if row["metric"] == "success_rate"}
    assert scored == {"habit-smoothing=1.0", "habit-smoothing=1000.0"}


@pytest.mark.slow
def test_outside_domain_runs_in_a_module_of_a_larger_workflow(project):
    (project.folder / "own.yaml").write_text("tracking: none")
    command = [Path(sys.executable).with_name("snakemake"), "-j2", "--configfile=own.yaml"]
    project.call([*command, f"--snakefile={EXAMPLES / 'domain/Snakefile'}"])
    assert (project.folder / "winner.txt").read_text() == "climb"

    deflection = {r["method"]: float(r["value"]) for r in project.table("evaluation.csv", "beam")}
    even_mm = 1000 * 100 * 1**3 / (3 * 200e9 * 0.02 * 0.05**3 / 12)  # F L³ / 3 E I
    assert deflection["even"] == pytest.approx(even_mm)
    # By Lagrange, the best heights go as the fourth root of each segment's share of the bending.
    roots = sum((share / 64) ** 0.25 for share in (37, 19, 7, 1))
    assert deflection["climb"] == pytest.approx(even_mm * roots**4 / 4**3, rel=0.005)
    assert {row["method"] for row in project.table("pareto/front.csv", "beam")} == {"climb"}
