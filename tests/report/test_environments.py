"""Aggregates over several environments, and failed runs from a workflow to its report."""

import math
import shutil

import arcade
import numpy as np
import pandas as pd
import pytest
from arcade import Arcade
from scipy.stats import trim_mean

from paretolab.io.result_tables import read_table, write_table
from paretolab.report.comparisons import write_summaries
from paretolab.report.paper import write_tables
from paretolab.report.standings import read_standings
from paretolab.report.study_figures import curves_section
from paretolab.storage.layout import Job

FOLDER = Job("report", "s").folder
DOMAIN = Arcade(games=3)
NOISE = np.random.default_rng(0).normal(0, 0.01, (5, 3))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def summarised(skills, domain=DOMAIN, crashed=(), sweeps=None):
    """`skills` holds each method's (seeds, games). A curve rises in ten even steps to its end."""
    rows, jobs = [], []
    for method, table in skills.items():
        for seed, own in enumerate(table):
            jobs.append(Job.of_run("s", method, seed).at("evaluate"))
            scores, curves = [], []
            for (game, (floor, target)), skill in zip(domain.scales().items(), own, strict=True):
                values = floor + (target - floor) * skill * np.arange(1, 11) / 10
                named = {"return": values[-1], "floor": floor, "target": target}
                scores += [{"case": f"test/{game}", "metric": m, "value": named[m]} for m in named]
                name = f"{game}/validation_return"
                curves += [{"step": n, "metric": name, "value": v} for n, v in enumerate(values, 1)]
            rows += [{"method": method, "seed": seed} | score for score in scores[:-1]]
            write_table(jobs[-1].at("train").folder / "metrics.csv", list(curves[0]), curves)
    write_table(FOLDER / "evaluation.csv", list(rows[0]), rows)
    write_summaries(FOLDER, domain, rows, jobs, sweeps or {}, crashed)
    return read_standings(FOLDER, domain)


def test_the_headline_is_the_aggregate_though_the_first_environment_disagrees():
    skills = {
        "narrow": NOISE + np.array([0.9, 0.2, 0.1]),
        "broad": np.array([0.6, 0.7, 0.5]) - NOISE,
    }
    standings = summarised(skills)
    assert standings.contest.winner.startswith(
        "Normalised score on all environments: broad has the best interquartile mean"
    )
    assert standings.contest.certainty.startswith("The lead is clear")
    assert standings.cases[0].name == standings.comparisons[0]["case"] == "all environments"
    scales = read_table(FOLDER / "environments.csv")
    assert [row["target_source"] for row in scales] == ["known", "known", "best run"]
    for row in read_table(FOLDER / "aggregate.csv"):
        normalised = skills[row["method"]] / [1, 1, skills["broad"][:, 2].max()]
        assert row["iqm"] == pytest.approx(trim_mean(normalised, 0.25, axis=None))
        assert row["iqm_low"] < row["iqm"] < row["iqm_high"]
        profile = pd.read_csv(FOLDER / "profile.csv").query(f"method == '{row['method']}'")
        expected = [(normalised >= level).mean() for level in profile["level"]]
        assert list(profile["share"]) == pytest.approx(expected)


def test_runs_that_fail_or_never_reach_the_threshold_count_against_their_method(tmp_path):
    wild = np.array([[2.1, 2.1, 1], [1.3, 2.1, 1], [1.05, 0.5, 1], [math.nan, 0.5, 1]])
    standings = summarised({"wild": wild, "calm": NOISE + 0.1}, crashed=[("wild", 4)])
    rows = read_table(FOLDER / "steps-to-threshold.csv")
    found = [[r[key] for key in ("runs", "reached", "failed", "median_steps")] for r in rows[:2]]
    assert found == [[5, 3, 2, 10], [5, 2, 1, math.inf]]
    row = read_table(FOLDER / "aggregate.csv")[0]
    assert (row["mean"], row["failed"]) == pytest.approx((np.nansum(wild) / 15, 2))
    assert standings.contest.winner.endswith("there is no clear winner.")
    write_tables(tmp_path, standings, rows)
    table = (tmp_path / "steps-to-threshold.md").read_text()
    assert "| Game1-v1 | wild | over 10 | 2 of 5 | 1 |" in table


def test_an_environment_where_nothing_beats_the_floor_is_left_out_and_a_sweep_is_held_out():
    skills = {name: NOISE + np.array([n, n, -1]) for n, name in enumerate(("rival", "a", "b"))}
    standings = summarised(skills, sweeps={"sweep": ["a", "b"]})
    assert read_table(FOLDER / "environments.csv")[2]["target_source"] == "none"
    assert [row["method"] for row in standings.contest.ranking] == ["b", "rival"]
    assert standings.contest.ranking[0]["mean"] == pytest.approx(2, abs=0.02)


def test_the_curves_of_ten_parts_share_one_figure(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **__: path.touch())
    summarised({"a": np.ones((1, 10))}, Arcade(games=10))
    section = curves_section(tmp_path, [Job.of_run("s", "a", 0)], ["a"], {})
    assert (list(section["of_parts"]), section["shown"]) == (["validation_return"], 10)


@pytest.mark.slow
def test_diverged_and_crashed_runs_reach_mlflow_and_a_partial_report(tracked, browser):
    shutil.copy(arcade.__file__, tracked.folder)
    methods = [
        {"name": "wild", "algorithm": "player", "skill": 3, "diverges": [0, 1], "crashes": [2]},
        {"name": "calm", "algorithm": "player", "skill": 0.2},
    ]
    tracked.configure(methods, "at_end", domain="arcade:Arcade", seeds=list(range(5)))
    said = tracked.paretolab("run", "config.yaml", "-j1", status=1).stderr
    assert said.count(" failed: ") == 1
    tracked.paretolab("report")
    tracked.paretolab("sync")
    failed = [name for name, run in tracked.mlflow_runs().items() if run.info.status == "FAILED"]
    assert sorted(failed) == [f"wild/seed-{seed}" for seed in range(3)]
    causes = [(row["seed"], row["cause"]) for row in tracked.table("failed-runs.csv")]
    assert causes == [("0", "diverged"), ("1", "diverged"), ("2", "crashed")]
    page = browser.new_page()
    page.goto((tracked.folder / "results/report.html").as_uri())
    assert "3 runs failed" in page.inner_text("body")
    page.get_by_role("link", name="toy").click()
    assert "all environments: there is no clear winner" in page.inner_text(".headline")
    assert "the best run of this study stands in" in page.inner_text("body")
    for name in ("profile.pdf", "steps-to-threshold.pdf", "steps-to-threshold.tex"):
        assert (tracked.folder / "results/toy/paper" / name).exists()
