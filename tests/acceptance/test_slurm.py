"""Both profiles, each on a one-node cluster of its kind."""

import os
import signal
import subprocess
import time

import cluster
import pytest
from project import CHECKOUT, Project, wait_for

KEY = "train/toy/walk/seed-0"
TARGET = "results/toy/runs/walk/seed-0/run.json"
PAUSING = {"name": "walk", "trouble": "pause"}


@pytest.fixture(scope="module", params=["slurm", "slurm-no-accounting"])
def profile_name(request, root):
    script, hidden = CHECKOUT / ".ci/slurm", os.environ.pop("SLURM_CONF", None)
    subprocess.run([script, "start", *["--accounting"] * (request.param == "slurm")], check=True)
    yield request.param
    subprocess.run([script, "stop"], check=True)
    os.environ["SLURM_CONF"] = hidden or os.devnull


@pytest.fixture
def run(profile_name, project, tmp_path):
    """The command that runs the project's config on the cluster."""

    def command(*snakemake_args, **changes):
        profile = cluster.quick_profile(profile_name, tmp_path, **changes)
        return project.paretolab_command("run", "config.yaml", profile, "--", *snakemake_args)

    return command


@pytest.fixture
def walker(project):
    """A project with its datasets built, whose one run pauses at step 5."""
    project.configure([PAUSING], full=False, tracking="at_end")
    project.snakemake(
        "-j1", "--config=tracking=none", "--", "results/toy/dataset/mean/dataset.json"
    )
    return project


def states(project):
    return [job["state"] for job in cluster.jobs(project.folder)]


def test_smoke_scores_as_it_does_locally(profile_name, smoke, tmp_path):
    project = Project(tmp_path / "é work")
    Project(tmp_path).paretolab("run", "smoke", "--profile", profile_name, "-d", "é work")
    assert project.scores() == smoke.scores()
    assert set(states(project)) == {"COMPLETED"}
    assert not [job for job in cluster.jobs(project.folder) if "track" in job["comment"]]
    for study in smoke.studies():
        assert {run.info.status for run in project.mlflow_runs(study).values()} == {"FINISHED"}


def test_only_what_might_pass_is_retried_and_cuda_gets_a_gpu(project, run):
    methods = [{"name": t, "algorithm": "walk", "trouble": t} for t in ("exception", "kill")]
    methods += [{"name": d, "algorithm": "toy:Sprint", "device": d} for d in ("cpu", "cuda")]
    project.configure(methods, full=False)
    project.snakemake("-j1", "results/toy/dataset/mean/dataset.json")
    targets = [f"results/toy/runs/{method['name']}/seed-0/run.json" for method in methods]
    said = project.call(run(*targets, retries=2, resources={"mem_mb": 5000}), status=1).stderr
    assert "train/toy/exception/seed-0 failed: RuntimeError: the walker tripped" in said
    assert "train/toy/kill/seed-0 failed: it was killed" in said

    def memory(name):
        return [j["memory"] for j in cluster.jobs(project.folder) if f"_{name}_" in j["comment"]]

    assert memory("exception") == ["2000M"]
    assert memory("kill") == ["2000M", "4000M", "5000M"]
    runs = project.folder / "results/toy/runs"
    assert [(runs / d / "seed-0/gpus.txt").read_text() for d in ("cpu", "cuda")] == ["", "0"]


def test_request_that_slurm_refuses_is_one_message(project, run):
    project.configure([{"name": "stay", "runtime": 10_000}], full=False)
    done = project.call(run("results/toy/runs/stay/seed-0/run.json"), status=2)
    assert done.stderr.splitlines()[-1].startswith("Slurm refused a job: ")
    assert done.stderr.count("sbatch call:") == 1


def test_job_that_runs_out_of_time_resumes_as_one_mlflow_run(walker, run):
    walker.edit(methods=[PAUSING | {"runtime": 1}], tracking="at_end")
    walker.call(run(TARGET))
    assert states(walker) == ["TIMEOUT", "COMPLETED"]
    assert (walker.folder / "state/cache/resumed").read_text() == "5"
    (tracked,) = walker.mlflow_runs().values()
    assert (tracked.info.status, tracked.data.tags["attempts"]) == ("FINISHED", "2")
    curve = walker.client().get_metric_history(tracked.info.run_id, "error")
    assert sorted(point.step for point in curve) == list(range(1, 21))


@pytest.mark.parametrize(
    ("partition", "ended"),
    [("", ["CANCELLED"]), ("test", ["PREEMPTED"]), ("requeuing", [])],
    ids=["cancelled", "pre-empted", "requeued"],
)
def test_job_that_slurm_takes_away_resumes(walker, run, partition, ended):
    with walker.start(
        run(TARGET, f"--default-resources=slurm_partition={partition or 'test'}")
    ) as process:
        wait_for((walker.folder / "state/cache/paused").exists, process)
        if partition:
            cluster.pre_empt(walker.folder)
        else:
            subprocess.run(["scancel", cluster.jobs(walker.folder)[-1]["id"]], check=True)
        said = process.communicate(timeout=900)[0]
    assert process.returncode == 0, said
    assert states(walker) == [*ended, "COMPLETED"]
    assert (walker.folder / "state/cache/resumed").read_text() == "5"
    (tracked,) = walker.mlflow_runs().values()
    assert (tracked.info.status, tracked.data.tags["attempts"]) == ("FINISHED", "2")


def test_stopping_the_workflow_cancels_its_jobs(walker, run):
    with walker.start(run()) as process:
        wait_for((walker.folder / "state/cache/paused").exists, process)
        process.terminate()
        said = process.communicate()[0]
    assert process.returncode == 130, said
    assert states(walker) == ["CANCELLED"]
    assert walker.mlflow_runs()["walk/seed-0"].info.status == "KILLED"
    assert f"stopped  {KEY}: it will resume" in walker.paretolab("status").stdout


def test_killed_workflow_is_taken_over_only_once_its_jobs_have_ended(walker, run):
    walker.edit(tracking="none")
    with walker.start(run()) as process:
        wait_for((walker.folder / "state/cache/paused").exists, process)
        os.killpg(process.pid, signal.SIGKILL)
    (job,) = cluster.jobs(walker.folder)
    refusal = walker.paretolab("run", "config.yaml", status=2).stderr
    assert refusal.endswith(f"Wait for them, or stop them: scancel {job['id']}\n")
    assert "Slurm has 1 of its jobs." in walker.paretolab("status").stdout

    (walker.folder / "state/cache/paused").unlink()
    while states(walker) in (["RUNNING"], ["COMPLETING"]):
        time.sleep(1)
    trained = walker.manifests()[KEY]
    walker.paretolab("run", "config.yaml", "--", "results/toy/collect.json")
    assert walker.manifests()[KEY] == trained
