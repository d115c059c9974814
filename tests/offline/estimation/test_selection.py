"""From a user's log to one policy and its report."""

import csv
import json

import direct
import numpy as np
import pytest
import yaml
from chains import Chain
from project import Project

from paretolab.offline.logs.files import read_log
from paretolab.offline.logs.table_writing import write_csv
from paretolab.offline.policies.network import NetworkPolicy

CHAIN = Chain(slip=0.2)
SAC = {"algorithm": "sac", "hidden": [16], "learning_rate": 0.01, "tau": 0.2, "discount": 0.9}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("chain"))
    for seed in range(2):
        write_csv(project.folder / f"log{seed}.csv", CHAIN.log(1000, seed))
    entry = {
        "name": "chain",
        "domain": "offline",
        "problem": {"kind": "log", "base": ["log0.csv", "log1.csv"], "ope_share": 0.6},
        "discount": 0.9,
        "methods": [{"name": "sac", **SAC, "steps": 400, "checkpoints": [1]}],
    }
    project.config.write_text(yaml.dump({"tracking": "none", "studies": [entry]}))
    direct.run(project, prepare=direct.load_libraries)
    return project.folder / "results/chain"


def exact(path):
    return CHAIN.value(NetworkPolicy.load(path).probabilities(np.eye(4), np.ones((4, 2), bool)))


def test_the_best_candidate_is_selected_confirmed_and_written(study):
    selection = json.loads((study / "selection/selection.json").read_text())
    assert (selection["selected"], selection["reliable"]) == ("sac/seed-0", True)
    value = exact(study / "selection" / selection["policy"])
    assert value == exact(study / "runs/sac/seed-0/weights.safetensors")
    assert selection["confirmation"]["estimates"]["fqe"]["value"] == pytest.approx(value, abs=0.15)
    with (study / "selection/candidates.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["estimator"] == "fqe"]
    assert [(row["rank"], row["checkpoint"]) for row in rows] == [("1", ""), ("2", "1")]
    early = exact(study / "runs/sac/seed-0/weights-1.safetensors")
    assert float(rows[1]["value"]) == pytest.approx(early, abs=0.15)
    assert early < value - 0.3


def test_training_selection_and_confirmation_share_no_episode(study):
    files = ("train/train_dataset", "ope/sequence_for_ope", "ope/confirmation")
    names = [set(read_log(study / f"dataset/{f}.parquet").episodes.names) for f in files]
    assert list(map(len, names)) == [800, 840, 360]
    assert len(set.union(*names)) == 2000


def test_the_reports_three_lines_act(study, browser, monkeypatch):
    page = browser.new_page()
    page.goto((study / "report.html").as_uri())
    assert "sac/seed-0 ranks first by fqe, and beats the behaviour policy" in page.inner_text(
        "body"
    )
    code = page.inner_text("pre")
    monkeypatch.chdir(study.parents[1])
    names = {"obs": [0, 0, 0, 1], "allowed": [False, True]}
    exec(code, names)
    assert (len(code.splitlines()), names["action"]) == (3, 1)


def test_without_a_simulator_the_verdict_is_the_headline(study):
    for page in ((study / "report.html").read_text(), (study.parent / "report.html").read_text()):
        assert page.count('class="headline"') == 1
        assert "<b>sac/seed-0</b> ranks first by fqe" in page.partition('class="headline"')[2][:50]


@pytest.mark.parametrize(
    ("obs", "allowed"), [([1, 0], None), ([np.nan] * 4, None), ([0] * 4, [0, 0]), ([0] * 4, [1])]
)
def test_acting_refuses_what_does_not_fit(study, obs, allowed):
    with pytest.raises(ValueError, match="must be"):
        NetworkPolicy.load(study / "selection/policy.safetensors").act(obs, allowed)
