"""A tracking server that goes away, a disk that fills, and a workflow that is killed."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from mlflow import MlflowClient
from project import Project, listening, wait_for

from paretolab.io.files import file_hash
from paretolab.storage.layout import Job

KEY = "train/toy/walk/seed-0"
PAUSING = {"name": "walk", "trouble": "pause"}


@contextmanager
def mlflow_server(home, port):
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", "--host=127.0.0.1"]
    command += [f"--port={port}", "--backend-store-uri=sqlite:///mlflow.db"]
    with home.start([*command, "--uvicorn-opts=--log-level error"]) as server:
        try:
            wait_for(lambda: listening(port), server)
            yield
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_server_that_stops_in_mid_run_costs_one_warning_and_no_record(
    project, tmp_path, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    home, client = Project(tmp_path / "server"), MlflowClient(f"http://127.0.0.1:{port}")

    def tracked():
        time.sleep(0.5)
        experiment = client.get_experiment_by_name("toy")
        runs = client.search_runs([experiment.experiment_id]) if experiment else []
        return runs if runs and "error" in runs[0].data.metrics else []

    project.configure([PAUSING], tracking="live", full=False)
    with mlflow_server(home, port):
        process = project.start(project.paretolab_command("run", "config.yaml"))
        (live,) = wait_for(tracked, process)
    assert live.info.status == "RUNNING"
    (project.folder / "state/cache/paused").unlink()
    said = process.communicate()[0]
    assert process.returncode == 0, said
    assert said.count("MLflow could not be updated") == 1
    assert not (project.folder / "mlflow.db").exists()

    with mlflow_server(home, port):
        assert "1 were new or changed" in project.paretolab("sync").stdout
        (run,) = tracked()
        curve = client.get_metric_history(run.info.run_id, "error")
        weights = client.download_artifacts(run.info.run_id, "weights/weights.safetensors")
    assert (run.info.run_id, run.info.status) == (live.info.run_id, "FINISHED")
    assert sorted(point.step for point in curve) == list(range(1, 21))
    assert run.data.metrics["eval/test/error"] == float(project.table("evaluation.csv")[0]["value"])
    assert file_hash(tmp_path / weights) == project.manifests()[KEY]["files"]["weights.safetensors"]


@pytest.fixture
def small_disk(root, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path], check=True)
    yield Project(tmp_path / "work")
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(project, leaving):
    with suppress(OSError), (project.folder / "filler").open("wb") as file:
        file.write(bytes(shutil.disk_usage(project.folder).free - leaving))


@pytest.mark.parametrize("leaving", [0, 40_000, 120_000])
def test_full_disk_leaves_only_whole_results_and_the_same_command_resumes(
    small_disk, finished, leaving
):
    project = small_disk
    project.configure(
        [PAUSING], case=finished.table("evaluation.csv")[0]["case"][1:], checkpoint_interval_s=0
    )
    with project.start(project.paretolab_command("run", "config.yaml", "-j1")) as process:
        wait_for((project.folder / "state/cache/paused").exists, process)
        fill(project, leaving)
        (project.folder / "state/cache/paused").unlink()
        said = process.communicate()[0]
    assert process.returncode == 2, said
    assert said.count("the disk is full") == 1
    assert "Traceback" not in said
    assert "report/toy" not in project.manifests()
    for key, manifest in project.manifests().items():
        folder = project.folder / Job.from_key(key).folder
        assert {name: file_hash(folder / name) for name in manifest["files"]} == manifest["files"]
    if not leaving:
        assert "the disk is full" in project.paretolab("run", "config.yaml", status=2).stderr

    (project.folder / "filler").unlink()
    (project.folder / "state/cache/paused").touch()
    project.paretolab("run", "config.yaml")
    assert project.manifests()[KEY]["files"] == finished.manifests()[KEY]["files"]
    assert project.table("evaluation.csv")[0] in finished.table("evaluation.csv")


@pytest.mark.parametrize("program", ["paretolab", "snakemake"])
def test_killing_the_command_alone_stops_its_jobs_and_leaves_no_run_running(tracked, program):
    tracked.configure([PAUSING], tracking="at_end", full=False)
    command = tracked.snakemake_command("-j1")
    if program == "paretolab":
        command = tracked.paretolab_command("run", "config.yaml")
    with tracked.start(command) as process:
        wait_for((tracked.folder / "state/cache/paused").exists, process)
        process.kill()
    for _ in range(300):
        time.sleep(1)
        if tracked.client().get_experiment_by_name("toy") and any(
            run.info.status == "KILLED" for run in tracked.mlflow_runs().values()
        ):
            break
    assert tracked.mlflow_runs()["walk/seed-0"].info.status == "KILLED"
    tracked.call(command)
    assert (tracked.folder / "state/cache/resumed").read_text() == "5"
    assert [run.info.status for run in tracked.mlflow_runs().values()] == ["FINISHED"]


def test_sixteen_jobs_at_once_in_an_empty_folder_lose_nothing(project):
    project.configure(["walk"], seeds=list(range(16)), tracking="live", full=False)
    project.paretolab("run", "config.yaml", "-j16")
    runs = project.mlflow_runs()
    assert len(runs) == 16
    for row in project.table("evaluation.csv"):
        run = runs.pop(f"walk/seed-{row['seed']}")
        assert run.info.status == "FINISHED"
        assert run.data.metrics["eval/test/error"] == float(row["value"])
        assert len(project.client().get_metric_history(run.info.run_id, "error")) == 20
    assert not runs


def test_changed_code_is_redone_on_request_and_its_checkpoints_are_not_resumed(finished):
    finished.edit(
        methods=["stay", "walk", PAUSING | {"name": "late", "algorithm": "walk"}], seeds=[0]
    )
    with finished.start(finished.paretolab_command("run", "config.yaml")) as process:
        wait_for((finished.folder / "state/cache/paused").exists, process)
        process.terminate()
        process.communicate()
    before = finished.manifests()
    module = finished.folder / "toy.py"
    module.write_text(module.read_text().replace("repr(self.position)", "repr(self.position + 2)"))
    finished.paretolab("run", "config.yaml", "--rerun-changed-code")
    assert finished.table("evaluation.csv")[0]["value"] == "0.0"
    assert finished.manifests()[KEY]["id"] != before[KEY]["id"]
    assert not (finished.folder / "state/cache/resumed").exists()
    said = finished.paretolab("run", "config.yaml", "--rerun-changed-code").stdout
    assert "Everything is up to date." in said
