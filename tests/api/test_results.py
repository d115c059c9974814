"""From a config to DataFrames."""

import shutil
from pathlib import Path

import direct
import numpy as np
import pytest

import paretolab
from paretolab import InputError


def test_dict_runs_and_gives_a_column_for_each_setting(here):
    sweep = {"learning_rate": np.array([0.1, 1e-5]), "noise.scale": [0.1]}
    walk = {"name": "walk", "sweep": sweep, "noise": {"kind": "normal"}}
    Path("start.txt").write_text("0.5")
    late = {"name": "late", "algorithm": "walk", "start": Path("start.txt")}
    study = {
        "name": 7,
        "domain": "toy:Toy",
        "seeds": range(1),
        "full": False,
        "methods": [walk, late],
    }
    results = paretolab.run_study({"studies": [study], "tracking": "none"}, cores=2)

    runs = results.runs
    assert runs["learning_rate"].tolist() == [0.1, 1e-5, 0.1]
    assert runs["sweep"].fillna("").tolist() == ["walk", "walk", ""]
    assert runs[
        ["study", "steps", "noise.scale", "study.full"]
    ].drop_duplicates().values.tolist() == [["7", 20, 0.1, False]]
    for run in runs.merge(results.evaluation).itertuples():
        assert run.value == abs(2 - float(Path(run.folder, "position.txt").read_text()))
    assert results.front.empty
    assert set(paretolab.load_results().summary["study"]) == {"7", "toy"}


def test_tables_are_the_files_and_need_results_alone(finished, tmp_path):
    shutil.copytree(finished.folder / "results", tmp_path / "sent/results")
    results = paretolab.load_results(tmp_path / "sent")
    for frame, name, column in [
        (results.summary, "summary.csv", "mean"),
        (results.evaluation, "evaluation.csv", "value"),
        (results.ope, "ope.csv", "value"),
        (results.front, "pareto/front.csv", "error"),
        (results.comparisons, "comparisons.csv", "difference"),
    ]:
        rows = finished.table(name)
        assert list(frame.columns) == ["study", *rows[0]]
        assert frame[column].tolist() == [float(row[column]) for row in rows]
    assert set(results.evaluation["case"]) == {'=<i>"a"</i>'}
    assert results.curves.groupby(["method", "seed"]).size().to_dict() == {
        ("walk", 0): 20,
        ("walk", 1): 20,
    }
    assert results.runs["position"].isna().tolist() == [False, False, True, True]


def test_damaged_and_outdated_results_are_never_passed_off(here):
    Path("results/toy/summary.csv").write_text("method,mean\nstay,0\n")
    with pytest.raises(InputError, match=r"summary\.csv: it changed"):
        paretolab.load_results().summary  # noqa: B018

    Path("numbers.txt").write_text("1 2 3")
    here.edit(numbers="numbers.txt", methods=["stay"])
    direct.run(here)
    Path("numbers.txt").write_text("4")
    with pytest.warns(UserWarning, match="numbers.txt has changed"):
        assert set(paretolab.load_results().runs["method"]) == {"stay"}
    shutil.rmtree("results/toy/runs/stay/seed-0")
    with (
        pytest.warns(UserWarning, match="toy is left out"),
        pytest.raises(InputError, match="older"),
    ):
        paretolab.load_results()


def test_a_setting_called_like_a_column_of_scores_loses_no_row_in_a_merge(here):
    Path("valued.py").write_text("import toy\n\nclass Valued(toy.Stay):\n    value: float = 7\n")
    here.edit(methods=["valued:Valued"], seeds=[0], full=False)
    direct.run(here)
    results = paretolab.load_results()
    scores = results.evaluation.merge(results.runs)
    assert scores[["value", "method.value"]].values.tolist() == [[2, 7]]


def test_mistakes_are_named(project):
    tmp_path = project.folder
    with pytest.raises(InputError, match="no study has a report"):
        paretolab.load_results(tmp_path)
    study = {"name": "a", "domain": "toy:Toy", "methods": ["wlak"]}
    with pytest.raises(InputError, match=r"^config, studies\[0\].*Did you mean 'walk'"):
        paretolab.run_study({"studies": [study]}, tmp_path)
    with pytest.raises(InputError, match=r"problem: unknown setting 'bit'"):
        paretolab.design_circuit({"kind": "multiplier", "bit": 8}, tmp_path)
