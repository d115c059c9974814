"""MLflow follows the files through new evaluations, deletions and damage."""

import json
import math
import shutil
from pathlib import Path

import direct
import pytest
from mirrored import record

from paretolab.errors import InputError
from paretolab.storage.layout import Job
from paretolab.tracking.sync import sync

WALK = Job.of_run("toy", "walk", 0)


def links():
    return Path("results/toy/mlflow.html").read_text()


def test_scores_that_have_gone_or_become_nan_are_taken_away(here):
    sync()
    run_id = here.mlflow_runs()["walk/seed-0"].info.run_id
    here.client().log_metric(run_id, "eval/field/trial", 1.0)
    here.client().set_tag(run_id, "selection.comment", "mine")
    here.client().log_text(run_id, "mine", "figures/mine.txt")
    here.edit(case="next", full=False, tracking="at_end")
    direct.run(here)
    shown = record(here)["walk/seed-0"]
    assert set(shown["scores"]) == {"error", "eval/next/error", "eval/field/trial"}
    assert "figures/mine.txt" in shown["artifacts"]
    assert "figures/study/front.png" not in shown["artifacts"]

    source = Path("toy.py").read_text()
    Path("toy.py").write_text(source.replace('"error", error)]', '"error", float("nan"))]'))
    direct.run(here, forced=["evaluate"])
    run = here.mlflow_runs()["walk/seed-0"]
    assert (run.info.run_id, set(run.data.metrics)) == (run_id, {"error", "eval/field/trial"})
    assert run.data.tags["selection.comment"] == "mine"


def test_run_deleted_retrained_and_restored_is_superseded(here):
    old = here.mlflow_runs()["walk/seed-0"].info.run_id
    here.client().delete_run(old)
    shutil.rmtree(WALK.folder)
    direct.run(here)
    assert here.client().get_run(old).info.lifecycle_stage == "deleted"
    here.client().restore_run(old)
    new = here.mlflow_runs()["walk/seed-0"].info.run_id
    sync()
    assert new != old
    assert new in links()
    assert old not in links()


def test_deleted_experiment_returns_with_its_new_runs_alone(here):
    run = here.mlflow_runs()["walk/seed-0"]
    here.client().delete_run(run.info.run_id)
    here.client().delete_experiment(run.info.experiment_id)
    assert sync() == 0
    here.edit(seeds=[0, 1, 2], tracking="at_end")
    direct.run(here)
    assert set(here.mlflow_runs()) == {"stay/seed-2", "walk/seed-2"}


@pytest.mark.parametrize("damage", ["shortened", "wrong key", "wrong value", "not JSON objects"])
def test_curve_is_that_of_metrics_csv_whatever_the_journal_says(here, damage):
    before, journal = record(here), WALK.journals / "1.jsonl"
    lines = journal.read_text().splitlines()
    lines = {
        "shortened": lines[:6],
        "wrong key": [
            line.replace('"step"', '"stpe"').replace('"event"', '"evnt"', n == 3)
            for n, line in enumerate(lines)
        ],
        "wrong value": [*lines[:3], json.dumps(json.loads(lines[3]) | {"metrics": {"error": 99}})],
        "not JSON objects": [lines[0], "3", "[]", "null", *lines[1:]],
    }[damage]
    journal.write_text("\n".join(lines))
    here.client().rename_experiment(here.mlflow_runs()["walk/seed-0"].info.experiment_id, "old")
    WALK.manifest.rename("aside.json")  # first as an unfinished run, from the journal
    sync()
    Path("aside.json").rename(WALK.manifest)
    sync()
    assert record(here)["walk/seed-0"] == before["walk/seed-0"]


def test_lost_and_changed_artifacts_are_copied_again_by_sync_and_by_run(here):
    sync()
    before = record(here)
    shutil.rmtree("mlartifacts")
    assert sync() == 4
    assert record(here) == before
    next(Path("mlartifacts").rglob("weights.safetensors")).write_text("other")
    assert direct.run(here).ran == ["track"]
    assert record(here) == before


@pytest.mark.parametrize("tag", ["paretolab.run_id", "paretolab.job", "paretolab.folder"])
def test_deleted_tag_is_no_new_run(here, tag):
    run = here.mlflow_runs()["walk/seed-0"]
    here.client().delete_tag(run.info.run_id, tag)
    sync()
    again = here.mlflow_runs()["walk/seed-0"]
    assert again.info.run_id == run.info.run_id
    assert again.data.tags["paretolab.run_id"] == run.data.tags["paretolab.run_id"]


def test_manifest_copied_over_another_is_named_and_supersedes_nothing(here):
    sync()
    before, other = record(here), Job.of_run("toy", "walk", 1)
    shutil.copy(WALK.manifest, other.manifest)
    with pytest.raises(InputError, match=f"^{other.manifest}: it belongs to {WALK.key}"):
        sync()
    assert record(here) == before


@pytest.mark.parametrize("name", ["pareto/hypervolume.csv", "runs/walk/seed-1/metrics.csv"])
def test_table_with_a_missing_row_is_named(here, paretolab, name):
    path = Path("results/toy", name)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert paretolab("sync", status=2).err.startswith(f"{path}: it changed after it was written.")
    assert not math.isnan(here.mlflow_runs()["walk/seed-1"].data.metrics["error"])


def test_users_description_stays(here):
    run_id = here.mlflow_runs()["walk/seed-0"].info.run_id
    here.client().set_tag(run_id, "mlflow.note.content", "My best so far.")
    sync()
    assert record(here)["walk/seed-0"]["notes"] == "My best so far."


def test_failed_edit_once_undone_is_synced_to_a_chosen_store_too(here, monkeypatch):
    sync()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{here.folder}/mlflow.db")
    here.edit(methods=["walk"], seeds=[0], tracking="at_end")
    direct.run(here)
    here.edit(methods=[{"name": "walk", "trouble": "exception"}], tracking="at_end")
    direct.run(here, status=1)
    sync()
    assert here.mlflow_runs()["walk/seed-0"].info.status == "FAILED"
    here.edit(methods=["walk"], tracking="at_end")
    assert direct.run(here).ran == ["track"]
    assert here.mlflow_runs()["walk/seed-0"].info.status == "FINISHED"


def test_backup_of_a_study_is_passed_over_and_a_cleaned_study_is_superseded(here, paretolab):
    shutil.copytree("results/toy", "results/toy.bak")
    sync()
    assert here.client().get_experiment_by_name("toy.bak") is None
    here.edit(name="game", methods=["stay"], seeds=[0], tracking="at_end")
    direct.run(here)
    paretolab("clean", "--other-studies", "--yes")
    direct.run(here)
    assert (set(here.mlflow_runs()), set(here.mlflow_runs("game"))) == (set(), {"stay/seed-0"})
