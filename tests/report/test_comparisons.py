"""Comparisons, sweeps and the tables for papers, from scores that are written out here."""

import math

import pytest
from toy import Toy

from paretolab.io.result_tables import read_table, write_table
from paretolab.report.comparisons import write_summaries
from paretolab.report.paper import write_tables
from paretolab.report.standings import read_standings
from paretolab.storage.layout import Job

DOMAIN = Toy(full=False)
COLUMNS = ("method", "seed", "case", "metric", "value")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def standings_of(errors, sweeps=None, crashed=()):
    """`errors` holds each seed's value, by method and case."""
    folder = Job("report", "s").folder
    rows = [
        dict(zip(COLUMNS, (method, seed, case, "error", value), strict=True))
        for (method, case), values in errors.items()
        for seed, value in enumerate(values)
    ]
    write_table(folder / "evaluation.csv", COLUMNS, rows)
    jobs = {Job.of_run("s", row["method"], row["seed"]).at("evaluate"): None for row in rows}
    write_summaries(folder, DOMAIN, rows, list(jobs), sweeps or {}, crashed)
    return read_standings(folder, DOMAIN)


def test_a_sweep_stands_by_its_validation_winner_even_if_another_setting_tests_better():
    errors = {("lr=1", "test"): [1.0], ("lr=2", "test"): [4.0], ("rival", "test"): [3.0]}
    errors |= {("lr=1", "validation"): [6.0], ("lr=2", "validation"): [5.0]}
    standings = standings_of(errors, {"lr": ["lr=1", "lr=2"]})
    assert [(r["method"], r["chosen"]) for r in standings.sweeps] == [("lr=1", 0), ("lr=2", 1)]
    contest = standings.contest
    assert contest.winner == "Error (m) on test: rival has the best mean, 3, ahead of lr=2 by 1."
    assert contest.certainty == (
        "One seed is too few to tell whether that holds: use 5 or more, or 2 if both methods are "
        "deterministic."
    )
    assert [case.name for case in standings.cases] == ["test"]


def test_enough_seeds_give_a_verdict_and_an_outlier_moves_the_mean_but_not_the_iqm():
    errors = {"a": [1, 2, 3, 4, 5], "b": [11, 12, 13, 14, 15], "c": [0, 1, 2, 3, 94]}
    standings = standings_of({(name, "test"): map(float, runs) for name, runs in errors.items()})
    found = [(r["method"], r["other"], r["verdict"]) for r in standings.comparisons]
    assert found == [("a", "b", "better"), ("a", "c", "unclear"), ("b", "c", "unclear")]
    assert (
        standings.contest.certainty
        == "The lead's 95% interval is 10 to 10, but these runs cannot tell it from c."
    )
    assert [standings.cases[0].rows["c"]["error"][key] for key in ("mean", "iqm")] == [20, 2]


def test_shared_scenarios_are_paired_and_runs_without_a_score_are_left_out():
    for method, values in {"a": [1.0, 101.0, 7.0], "b": [2.0, 102.0, 8.0]}.items():
        for seed in (0, 1):
            path = Job.of_run("s", method, seed).at("evaluate").folder / "scenario-scores.csv"
            rows = [{"case": "t", "metric": "error", "value": v} for v in values]
            write_table(path, COLUMNS[2:], rows)
    errors = {("a", "t"): [109 / 3] * 2, ("b", "t"): [112 / 3] * 2, ("c", "t"): [math.nan] * 2}
    (row,) = standings_of(errors).comparisons
    assert [row[key] for key in ("low", "high", "probability", "scenarios")] == pytest.approx(
        [-1, -1, 1, 3]
    )


def test_seeds_that_agree_give_no_interval_on_a_case_with_one_scenario_and_keep_it_on_others():
    errors = {}
    for method, error in {"a": 1.0, "b": 2.0}.items():
        rows = [{"case": case, "metric": "error", "value": error} for case in ("one", "two", "two")]
        errors |= {(method, case): [error] * 2 for case in ("one", "two")}
        for seed in (0, 1):
            path = Job.of_run("s", method, seed).at("evaluate").folder / "scenario-scores.csv"
            write_table(path, COLUMNS[2:], rows)
    standings = standings_of(errors)
    one, two = standings.comparisons
    assert (one["verdict"], two["verdict"], two["low"]) == ("unclear", "better", -1)
    lone, paired = (case.rows["a"]["error"] for case in standings.cases)
    assert all(map(math.isnan, [one["low"], one["probability_low"], lone["low"], lone["iqm_low"]]))
    assert (paired["low"], paired["iqm_high"]) == (1, 1)
    assert standings.contest.certainty == "There is one scenario, and so no interval."


def test_each_seed_is_judged_by_the_setting_that_the_other_seeds_chose(tmp_path):
    # Seed 0 alone makes `lr=1` the best, so it stands for every seed but that one.
    errors = {("lr=1", "test"): [0.0, 6, 6, 6, 6], ("lr=2", "test"): [5.0] * 5}
    standings = standings_of(errors | {("rival", "test"): [5.5] * 5}, {"lr": ["lr=1", "lr=2"]})
    found = [(r["method"], r["chosen"], r["stands_for"]) for r in standings.sweeps]
    assert found == [("lr=1", 1, "1 2 3 4"), ("lr=2", 0, "0")]
    assert [(r["method"], r["mean"]) for r in standings.contest.ranking] == [
        ("rival", 5.5),
        ("lr=1", 5.8),
    ]
    assert standings.contest.runs["lr=1"] == [6, 6, 6, 6, 5]
    assert standings.comparisons[0]["difference"] == pytest.approx(-0.3)
    write_tables(tmp_path, standings)
    assert "| lr=1 † | 5.8 (" in (tmp_path / "summary.md").read_text()


def test_a_sweep_with_no_rival_and_no_validation_compares_its_settings():
    errors = {("lr=1", "test"): [1.0, 2, 1, 2, 1], ("lr=2", "test"): [9.0, 9, 8, 8, 9]}
    standings = standings_of(errors, {"lr": ["lr=1", "lr=2"]})
    assert (standings.sweeps, standings.comparisons[0]["verdict"]) == ([], "better")
    assert standings.contest.certainty.startswith("The lead is clear.")


@pytest.mark.parametrize("lost", [math.nan, -math.inf, "crashed"])
def test_no_sweep_picks_a_setting_whose_bad_seeds_dropped_out(lost):
    wild = [1.0] * 3 + [lost] * 2 * (lost != "crashed")
    errors = {("wild", case): wild for case in ("test", "validation")}
    errors |= {("calm", case): [3.0] * 5 for case in ("test", "validation")}
    crashed = [("wild", 3), ("wild", 4)] * (lost == "crashed")
    rows = standings_of(errors, {"s": ["wild", "calm"]}, crashed).sweeps
    assert [(r["failed"], r["chosen"], r["stands_for"]) for r in rows] == [
        (2, 0, ""),
        (0, 1, "0 1 2 3 4"),
    ]


@pytest.mark.parametrize("lost", [math.nan, math.inf, -math.inf, "crashed"])
def test_a_method_that_fails_more_is_never_better_and_every_table_says_so(lost, tmp_path):
    wild = [1.0, 1.1, 1.2, 1.1, 1.0] + [lost] * 3 * (lost != "crashed")
    crashed = [*(("wild", seed) for seed in (5, 6, 7)), ("gone", 0)] * (lost == "crashed")
    standings = standings_of({("wild", "t"): wild, ("calm", "t"): [5.0, 5.1] * 4}, None, crashed)
    (row,) = standings.comparisons
    assert (row["verdict"], row["failed"], row["other_failed"]) == ("unclear", 3, 0)
    assert standings.contest.winner == "Error (m) on t: there is no clear winner."
    assert "3 of its runs failed, against none of calm's" in standings.contest.certainty
    write_tables(tmp_path, standings)
    summary = (tmp_path / "summary.md").read_text()
    assert "| 5 | 3 |" in summary and "| calm | **5.05**" in summary
    assert ("| gone | n/a | n/a | 0 | 1 |" in summary) == (lost == "crashed")
    assert "3 vs 0" in (tmp_path / "comparisons.tex").read_text()


def test_divergence_in_one_case_counts_in_the_others():
    errors = {("a", "easy"): [1.0] * 6, ("a", "hard"): [1.0] * 5 + [math.nan]}
    errors |= {("b", "easy"): [2.0] * 6, ("b", "hard"): [2.0] * 6}
    assert [row["verdict"] for row in standings_of(errors).comparisons] == ["unclear"] * 2


def test_too_few_seeds_stand_beside_no_interval_and_no_chance(tmp_path):
    write_tables(tmp_path, standings_of({("a", "t"): [1.0, 2, 3], ("b", "t"): [7.0, 9, 8]}))
    assert "| too few seeds | -6 |  | 0 vs 0 |" in (tmp_path / "comparisons.md").read_text()
    assert "-6.0,,,,,,too few seeds" in (Job("report", "s").folder / "comparisons.csv").read_text()


def test_a_large_study_compares_only_the_best_with_the_rest():
    standings = standings_of({(f"m{k}", "test"): [float(k)] for k in range(13, 0, -1)})
    assert [row["method"] for row in standings.comparisons] == ["m1"] * 12


def test_users_text_stays_text_in_every_table(tmp_path):
    case = r"=<b>|\input{x} 5%"
    write_tables(tmp_path, standings_of({("a_1", case): [1.0, 3.0], ("b", case): [4.0, 4.0]}))
    latex, markdown = ((tmp_path / f"summary.{kind}").read_text() for kind in ("tex", "md"))
    assert r"=\textless{}b\textgreater{}\textbar{}\textbackslash{}input\{x\} 5\%" in latex
    interval = r"\scriptsize ($-$10.71, 14.71)"
    row = r"a\_1 & \textbf{2} & 2 & 2 & 0 \\[-2pt]", rf" & {interval} & {interval} &  &  \\"
    assert "\n".join(row) in latex
    assert r"=\<b\>\|\\input{x} 5%" in markdown and "| b | 4 | 4 | 2 | 0 |" in markdown
    table = Job("report", "s").folder / "comparisons.csv"
    assert (
        table.read_text().splitlines()[1].startswith("'=") and read_table(table)[0]["case"] == case
    )
