"""Studies of teams and of recorded tracks, from their tables to their results."""

import math
from pathlib import Path

import direct
import numpy as np
import pytest
import yaml
from project import Project
from scipy import stats

from paretolab.io.result_tables import read_table
from paretolab.monitoring import evaluation
from paretolab.monitoring.domain import Monitoring
from paretolab.monitoring.methods import Independent, Lawnmower, Planner, Ppo
from paretolab.monitoring.scoring.metrics import play
from paretolab.monitoring.scoring.pairing import paired_scores
from paretolab.monitoring.world.sampling import scored_scenarios
from paretolab.monitoring.world.tables import read_site
from paretolab.study.context import Context

MAP = "node,x,y\na,100,100\nb,500,100\nc,900,100\nd,900,900\ne,500,900\nf,100,900\n"
BOAT = "target,time,x,y\nboat,0,120,880\nboat,300,880,880\n"
SQUARE = {"side": 1000, "agent_speed": 10}


@pytest.fixture(autouse=True)
def _without_pictures(monkeypatch):
    monkeypatch.setattr("paretolab.monitoring.scoring.showing.show_site", lambda *_: None)
    monkeypatch.setattr("paretolab.monitoring.scoring.showing.show_run", lambda *_: None)


class Study:
    """Tables are given as their text."""

    def __init__(self, folder, **problem):
        self.folder = folder
        self.files = {key: folder / f"{key}.csv" for key in ("tracks", "roadmap") if key in problem}
        for key, path in self.files.items():
            path.write_text(problem[key])
            problem[key] = str(path)
        self.domain = Monitoring(problem=problem, animation_frames=0)
        self.domain.build_dataset("scenarios", context := self._context("scenarios"))
        self.notes = " ".join(context.recorder.notes)

    def scores(self, method):
        found = self.domain.evaluate(method, self._context("run")).scores
        self.episodes = read_table(self.folder / "run/episodes.csv")
        self.by_scenario = next(score.scenarios for score in found if score.scenarios)
        return {(score.case, score.metric): score.value for score in found}

    def played(self, method, split="test"):
        site = read_site(self.domain.problem, self.files)
        _, scenarios = next(scored_scenarios(self.domain.problem, site, split))
        return play(method.watcher(Path()), scenarios, np.random.default_rng(0))

    def _context(self, name):
        datasets = {"scenarios": self.folder / "scenarios"}
        return Context.standalone(self.folder / name, files=self.files, datasets=datasets)


def ferries(hours=2):
    """One leaves every 10 minutes, and takes 12 to cross about 2 km."""
    rows = ["MMSI,BaseDateTime,LAT,LON"]
    for ferry in range(6 * hours - 1):
        for minute in range(0, 13, 2):
            time = np.datetime64("2024-05-01T00:00:00") + 60 * (10 * ferry + minute)
            rows.append(f"{ferry},{time},{52 + ferry % 3 / 300},{4 + minute / 400}")
    return "\n".join(rows)


FERRIES = {
    "columns": {"target": "MMSI", "time": "BaseDateTime", "latitude": "LAT", "longitude": "LON"}
}
FERRIES |= {"agent_speed": 20, "sensing_range": 200, "nodes": 30}


@pytest.mark.slow
def test_one_scenario_gives_no_interval_in_any_table_or_in_the_report(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "map.csv").write_text(MAP)
    (tmp_path / "boat.csv").write_text(BOAT)
    problem = SQUARE | {"roadmap": "map.csv", "tracks": "boat.csv", "start": "a", "scenarios": 10}
    study = {"name": "toy", "domain": "monitoring", "problem": problem, "animation_frames": 0}
    study |= {"methods": ["planner", "lawnmower"], "seeds": [0, 1]}
    project.config.write_text(yaml.safe_dump({"studies": [study], "tracking": "none"}))
    direct.run(project)
    assert len(project.table("runs/planner/seed-0/evaluate/episodes.csv")) == 1
    ends = [r for r in project.table("evaluation.csv") if r["metric"].startswith("difference_")]
    assert {row["value"] for row in ends} == {""}
    compared = project.table("comparisons.csv")
    assert {row["low"] for row in compared + project.table("summary.csv")} == {""}
    assert (compared[0]["scenarios"], compared[0]["verdict"]) == ("1", "unclear")
    assert "one scenario, and so no interval" in (tmp_path / "results/toy/report.html").read_text()


def test_fixed_start_makes_one_scenario(tmp_path):
    study = Study(tmp_path, roadmap=MAP, tracks=BOAT, start="a", split=(0, 0, 1), **SQUARE)
    assert "'split' has no effect while the record is one episode" in study.notes
    scores = study.scores(Planner())
    assert (len(study.episodes), len(study.by_scenario)) == (1, 1)
    assert math.isnan(scores["tracks-against-lawnmower", "difference_low"])
    assert "100 episodes would be identical" in study.notes


def test_repeated_starts_keep_their_weight_and_count_once(tmp_path):
    study = Study(tmp_path, roadmap=MAP, tracks=BOAT, scenarios=60, **SQUARE)
    scores = study.scores(Planner())
    own, rival = (study.played(method)["uncertainty"] for method in (Planner(), Lawnmower()))
    assert scores["tracks", "uncertainty"] == pytest.approx(own.mean())
    assert (len(study.by_scenario), sum(row["draws"] for row in study.episodes)) == (6, 60)
    low, mean, high = (
        scores["tracks-against-lawnmower", f"difference{end}"] for end in ("_low", "", "_high")
    )
    assert mean == pytest.approx((own - rival).mean())
    _, counted_low, counted_high, _ = (score.value for score in paired_scores("", own, rival))
    assert (high - low) / (counted_high - counted_low) == pytest.approx(10**0.5, rel=0.3)
    assert "6 distinct scenarios" in study.notes and "not other traffic" in study.notes


def test_windows_are_scored_in_seconds_paired_and_validated(tmp_path):
    study = Study(tmp_path, tracks=ferries(), window=400, agents=2, **FERRIES)
    scores = study.scores(Planner())
    # The record lasts 112 minutes, and the test has its last 30%.
    assert [(row["window_start"][11:19], row["targets"]) for row in study.episodes] == [
        ("01:18:24", 2), ("01:25:04", 2), ("01:31:44", 2), ("01:38:24", 2), ("01:45:04", 1),
    ]  # fmt: skip
    assert study.episodes[0]["window_end"] == study.episodes[1]["window_start"]
    assert scores["tracks", "longest_unseen_s"] == pytest.approx(
        100 * scores["tracks", "longest_unseen"]
    )
    assert {metric for _, metric in scores} <= set(study.domain.metrics())
    rivals = {case.partition("-against-")[2] for case, _ in scores} - {""}
    assert rivals == {"random", "lawnmower", "tsp_loop", "independent", "regions"}
    test = stats.ttest_rel(study.by_scenario, study.played(Independent())["uncertainty"])
    ends = [scores["tracks-against-independent", f"difference_{end}"] for end in ("low", "high")]
    assert ends == pytest.approx(test.confidence_interval())
    checked = study.played(Planner(), "validation")["uncertainty"]
    assert (len(checked), scores["validation", "uncertainty"]) == (3, pytest.approx(checked.mean()))


def test_baseline_on_a_large_site_is_not_played_again(tmp_path, monkeypatch):
    large = FERRIES | {"sensing_range": 20, "nodes": 100, "window": 40, "scenarios": 2}
    study = Study(tmp_path, tracks=ferries(), **large)
    monkeypatch.setattr(evaluation, "resolves_fields", lambda _: True)
    played = study.scores(Planner()), study.episodes
    monkeypatch.undo()
    monkeypatch.setattr("paretolab.monitoring.scoring.showing.show_run", lambda *_: None)
    calls = []
    monkeypatch.setattr(evaluation, "play", lambda *given: calls.append(given) or play(*given))
    np.testing.assert_equal((study.scores(Planner()), study.episodes), played)
    assert len(calls) == 1  # for validation


def test_record_too_short_to_split_is_one_episode(tmp_path):
    tracks = "MMSI,BaseDateTime,LAT,LON\n1,2024-05-01T10:00,52,4\n1,2024-05-01T10:10,52.01,4.01\n"
    study = Study(tmp_path, tracks=tracks, nodes=30, agent_speed=20)
    scores = study.scores(Planner())
    assert {"share_seen", "visit_gap_s"} <= {key[1] for key in scores} <= {*study.domain.metrics()}
    assert "too short to split" in study.notes and len(study.episodes) == 1
    assert scores["tracks", "uncertainty"] < 1 and ("validation", "uncertainty") not in scores


def test_late_ship_counts_only_while_present(tmp_path):
    tracks = (
        "target,time,x,y\nmoored,0,100,100\nmoored,5,100,100\nlate,290,900,900\nlate,300,890,900"
    )
    study = Study(tmp_path, tracks=tracks, presence="recorded", scenarios=2, nodes=20, **SQUARE)
    assert study.scores(Lawnmower())["tracks", "longest_unseen_s"] <= 20


def test_only_what_reads_the_tracks_depends_on_them():
    def needs(method, **problem):
        return Monitoring(problem={"tracks": "t.csv", "window": 60} | problem).train_needs(method)

    assert not needs(Planner()).files and not needs(Ppo(), window=None, agents=3).files
    assert needs(Ppo(), window=None, agents=3) != needs(Ppo(), window=None)
    for method in (Ppo(), Planner(motion="learned"), Independent(motion="learned")):
        assert needs(method).files == {"tracks": "t.csv"}
        assert needs(method) == needs(method, scenarios=3, scenario_seed=1)
        for change in ({"split": [0.4, 0.3, 0.3]}, {"max_gap": 9}, {"site": "s"}, {"side": 2}):
            assert needs(method, **change) != needs(method)


@pytest.mark.parametrize(
    ("problem", "revision"),
    [({"roadmap": "r", "tracks": "t"}, 2), ({"roadmap": "r"}, 1), ({"tracks": "t"}, 1)],
)
def test_revision_rises_only_for_scores_of_episodes_that_could_repeat(problem, revision):
    study = Monitoring(problem=problem)
    assert (
        study.evaluate_needs(Ppo()).revision
        == study.dataset_needs("scenarios").revision
        == revision
    )
    kept = study.train_needs(Ppo()), study.dataset_needs("expert"), study.validation_needs(Ppo())
    assert {needs.revision for needs in kept} == {1}
