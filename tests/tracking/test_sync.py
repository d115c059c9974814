"""MLflow holds what the files hold, however often and from whatever state it is synced."""

import shutil
import socket
from pathlib import Path

import pytest
from mirrored import artifacts, curve, record
from project import Project

from paretolab.errors import InputError
from paretolab.storage.journal import open_journal
from paretolab.storage.layout import Job
from paretolab.storage.records import Start
from paretolab.tracking.sync import sync, sync_directory


def test_run_has_its_params_curve_scores_datasets_and_files(here):
    run = here.mlflow_runs()["walk/seed-1"]
    assert run.info.status == "FINISHED"
    expected = {"method": "walk", "seed": "1", "learning_rate": "0.1", "noise.kind": "normal"}
    assert run.data.params.items() >= expected.items()
    rows = here.table("runs/walk/seed-1/metrics.csv")
    assert curve(here, run) == [(int(row["step"]), float(row["value"])) for row in rows]

    # The case's name has characters that MLflow refuses, so it is left out of the comparison.
    scores = {(k.split("/")[0], k.split("/")[-1][:5]): v for k, v in run.data.metrics.items()}
    assert scores["eval", "error"] == float(here.table("evaluation.csv")[-1]["value"])
    assert scores["pareto", "hyper"] == float(
        here.table("pareto/hypervolume.csv")[-1]["hypervolume"]
    )
    assert run.data.metrics["ope/guess/value"] == run.data.metrics["ope/true_value"] + 0.5
    assert [used.dataset.name for used in run.inputs.dataset_inputs] == ["mean"]
    assert set(artifacts(run)) == {
        "run.json",
        "weights/weights.safetensors",
        "figures/train/path.png",
        "figures/study/front.png",
    }


def test_sync_in_a_moved_folder_repairs_paths_and_then_changes_nothing(here):
    before = record(here)
    sync()
    assert sync() == 0
    assert record(here) == before
    for run in here.mlflow_runs().values():
        assert run.info.artifact_uri.startswith(here.folder.as_uri())


def test_deleted_database_is_rebuilt_from_the_results_alone(here, tracked):
    shutil.copytree(here.folder / "results", tracked.folder / "results")
    assert "4 were new" in sync_directory(tracked.folder)
    assert record(tracked) == record(here)


def test_live_curve_grows_without_repeats(here):
    job = Job.of_run("toy", "walk", 7)
    start = Start.read(Job.of_run("toy", "walk", 0).manifest).model_copy(update={"id": "live"})
    journal, _ = open_journal(job, start)
    for steps in (range(1000), range(990, 1010)):
        for step in steps:
            journal.log(step, {"error": step / 2})
        sync()
        run = here.mlflow_runs()["walk/seed-7"]
        assert run.info.status == "RUNNING"
        assert curve(here, run) == [(step, step / 2) for step in range(steps.stop)]


def test_run_deleted_in_mlflow_stays_deleted(here):
    here.client().delete_run(here.mlflow_runs()["walk/seed-0"].info.run_id)
    Job.of_run("toy", "walk", 0).manifest.touch()
    sync()
    assert set(here.mlflow_runs()) == {"walk/seed-1", "stay/seed-0", "stay/seed-1"}


def test_server_that_is_down_is_one_message_without_its_password(here, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@{address}")
        with pytest.raises(InputError, match=f"^http://{address}: MLflow could not") as caught:
            sync()
    assert "secret" not in str(caught.value)


def test_study_named_default_keeps_its_artifacts_in_the_folder_and_moves_with_it(here, tmp_path):
    Path("results/toy").rename("results/Default")
    shutil.rmtree("state/journals")
    for manifest in Path("results/Default").rglob("*.json"):
        manifest.write_text(manifest.read_text().replace("/toy", "/Default"))
    sync()
    moved = Project(here.folder.rename(tmp_path / "100%41 é"))
    sync_directory(moved.folder)
    run = moved.mlflow_runs("Default")["walk/seed-0"]
    assert run.info.artifact_uri.startswith((moved.folder / "mlartifacts/Default").as_uri())
    assert "weights/weights.safetensors" in artifacts(run)


def test_run_whose_files_vanish_is_not_left_running(here):
    job = Job.of_run("toy", "walk", 7)
    start = Start.read(Job.of_run("toy", "walk", 0).manifest).model_copy(update={"id": "live"})
    open_journal(job, start)
    sync()
    shutil.rmtree(job.journals)
    sync()
    assert here.mlflow_runs()["walk/seed-7"].info.status == "KILLED"
