"""A stopped workflow resumes with the same command, and loses nothing."""

import os
import signal

import pytest
from project import wait_for


@pytest.mark.parametrize(
    ("program", "send", "number"),
    [
        pytest.param("paretolab", os.kill, signal.SIGTERM, marks=pytest.mark.slow),
        ("snakemake", os.killpg, signal.SIGINT),  # what Ctrl-C does
    ],
)
def test_interrupted_run_resumes_to_the_same_result(finished, tracked, program, send, number):
    tracked.configure([{"name": "walk", "trouble": "pause"}], full=False, tracking="at_end")
    command = tracked.snakemake_command("-j2")
    if program == "paretolab":
        command = tracked.paretolab_command("run", "config.yaml")
    with tracked.start(command) as process:
        wait_for((tracked.folder / "state/cache/paused").exists, process)
        send(process.pid, number)
        assert "Traceback" not in process.communicate()[0]
    assert process.returncode != 0
    assert not (tracked.folder / "results/toy/runs/walk/seed-0/run.json").exists()
    stopped = tracked.mlflow_runs()["walk/seed-0"]
    assert stopped.info.status == "KILLED"

    tracked.call(command)
    assert (tracked.folder / "state/cache/resumed").read_text() == "5"
    key = "train/toy/walk/seed-0"
    assert tracked.manifests()[key]["files"] == finished.manifests()[key]["files"]
    assert tracked.table("evaluation.csv")[0]["value"] in {
        row["value"] for row in finished.table("evaluation.csv") if row["method"] == "walk"
    }
    resumed = tracked.mlflow_runs()["walk/seed-0"]
    assert (resumed.info.run_id, resumed.info.status) == (stopped.info.run_id, "FINISHED")
    curve = tracked.client().get_metric_history(resumed.info.run_id, "error")
    assert sorted(point.step for point in curve) == list(range(1, 21))
    assert not list((tracked.folder / "state/checkpoints").rglob("*.safetensors"))


@pytest.mark.slow
def test_second_workflow_is_refused_and_a_killed_one_is_taken_over(finished, project):
    methods = [{"name": "walk", "trouble": "pause"}]
    project.configure(methods, full=False, checkpoint_interval_s=0)
    with project.start(project.paretolab_command("run", "config.yaml")) as first:
        try:
            wait_for((project.folder / "state/cache/paused").exists, first)
            (refusal,) = project.paretolab("run", "config.yaml", status=2).stderr.splitlines()
            status = project.paretolab("status").stdout
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert f"another workflow is running here (config.yaml: process {first.pid} on " in refusal
    assert "  running  train/toy/walk/seed-0: 5%" in status
    assert list(project.folder.glob(".snakemake/locks/*.lock"))

    project.snakemake("-j1", "--until=train")
    assert (project.folder / "state/cache/resumed").read_text() == "4"
    key = "train/toy/walk/seed-0"
    assert project.manifests()[key]["files"] == finished.manifests()[key]["files"]
    assert not (project.folder / "state/workflow.json").exists()
