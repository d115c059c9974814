"""Comparisons, sweeps and the tables for papers, from scores that are written out here."""

import pytest
from toy import Toy

from paretolab.io.result_tables import read_table, write_table
from paretolab.report.comparisons import study_metrics, write_comparisons
from paretolab.report.paper import write_tables
from paretolab.report.standings import read_standings
from paretolab.report.tables import summarize
from paretolab.storage.layout import Job

DOMAIN = Toy(full=False)
COLUMNS = ("method", "seed", "case", "metric", "value")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def standings_of(errors, sweeps=None):
    """`errors` holds each seed's value, by method and case."""
    folder = Job("report", "s").folder
    rows = [
        dict(zip(COLUMNS, (method, seed, case, "error", value), strict=True))
        for (method, case), values in errors.items()
        for seed, value in enumerate(values)
    ]
    write_table(folder / "evaluation.csv", COLUMNS, rows)
    summarize(folder, rows)
    jobs = {Job.of_run("s", row["method"], row["seed"]).at("evaluate"): None for row in rows}
    write_comparisons(folder, rows, list(jobs), study_metrics(DOMAIN), sweeps or {})
    return read_standings(folder, DOMAIN)


def test_a_sweep_stands_by_its_validation_winner_even_if_another_setting_tests_better():
    errors = {("lr=1", "test"): [1.0], ("lr=2", "test"): [4.0], ("rival", "test"): [3.0]}
    errors |= {("lr=1", "validation"): [6.0], ("lr=2", "validation"): [5.0]}
    standings = standings_of(errors, {"lr": ["lr=1", "lr=2"]})
    assert [(r["method"], r["chosen"]) for r in standings.sweeps] == [("lr=1", 0), ("lr=2", 1)]
    contest = standings.contest
    assert contest.winner == "Error (m) on test: rival has the best mean, 3, ahead of lr=2 by 1."
    assert contest.certainty == "One seed is too few to tell whether that holds: use 5 or more."
    assert [case.name for case in standings.cases] == ["test"]


def test_enough_seeds_give_a_verdict_and_an_outlier_moves_the_mean_but_not_the_iqm():
    errors = {"a": [1, 2, 3, 4, 5], "b": [11, 12, 13, 14, 15], "c": [0, 1, 2, 3, 94]}
    standings = standings_of({(name, "test"): map(float, runs) for name, runs in errors.items()})
    found = [(r["method"], r["other"], r["verdict"]) for r in standings.comparisons]
    assert found == [("a", "b", "better"), ("a", "c", "unclear"), ("b", "c", "unclear")]
    assert standings.contest.certainty == "The lead is clear. The lead's 95% interval is 10 to 10."
    assert [standings.cases[0].rows["c"]["error"][key] for key in ("mean", "iqm")] == [20, 2]


def test_shared_scenarios_are_paired_and_runs_without_a_score_are_left_out():
    for method, values in {"a": [1.0, 101.0, 7.0], "b": [2.0, 102.0, 8.0]}.items():
        path = Job.of_run("s", method, 0).at("evaluate").folder / "scenario-scores.csv"
        write_table(
            path, COLUMNS[2:], [{"case": "t", "metric": "error", "value": v} for v in values]
        )
    errors = {("a", "t"): [109 / 3], ("b", "t"): [112 / 3], ("c", "t"): [float("nan")]}
    (row,) = standings_of(errors).comparisons
    assert [row[key] for key in ("low", "high", "probability", "scenarios")] == pytest.approx(
        [-1, -1, 1, 3]
    )


def test_a_large_study_compares_only_the_best_with_the_rest():
    standings = standings_of({(f"m{k}", "test"): [float(k)] for k in range(13, 0, -1)})
    assert [row["method"] for row in standings.comparisons] == ["m1"] * 12


def test_users_text_stays_text_in_every_table(tmp_path):
    case = r"=<b>|\input{x} 5%"
    write_tables(tmp_path, standings_of({("a_1", case): [1.0, 3.0], ("b", case): [4.0, 4.0]}))
    latex, markdown = ((tmp_path / f"summary.{kind}").read_text() for kind in ("tex", "md"))
    assert r"=\textless{}b\textgreater{}\textbar{}\textbackslash{}input\{x\} 5\%" in latex
    row = r"a\_1 & \textbf{2} & 2 & 2 \\[-2pt]", r" & \scriptsize (1, 3) & \scriptsize (1, 3) &  \\"
    assert "\n".join(row) in latex
    assert r"=\<b\>\|\\input{x} 5%" in markdown and "| b | 4 | 4 | 2 |" in markdown
    table = Job("report", "s").folder / "comparisons.csv"
    assert (
        table.read_text().splitlines()[1].startswith("'=") and read_table(table)[0]["case"] == case
    )
