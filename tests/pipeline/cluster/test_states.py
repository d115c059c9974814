"""Every job state in Slurm's manual, several clusters, and refused arrays."""

import cluster
import fake_slurm
import pytest
from project import wait_for

from paretolab.pipeline.cluster import slurm
from paretolab.pipeline.cluster.states import States

# From the manuals of squeue and sacct, and Slurm's page of job state codes.
GOING = """CONFIGURING COMPLETING PENDING RUNNING REQUEUED REQUEUE_FED REQUEUE_HOLD RESV_DEL_HOLD
RESIZING SIGNALING STAGE_OUT STOPPED SUSPENDED POWER_UP_NODE UPDATE_DB EXPEDITING""".split()  # noqa: SIM905
OVER = """BOOT_FAIL CANCELLED CANCELLED+ DEADLINE FAILED LAUNCH_FAILED NODE_FAIL OUT_OF_MEMORY
PREEMPTED RECONFIG_FAIL REVOKED SPECIAL_EXIT TIMEOUT""".split()  # noqa: SIM905
PLUGIN_RETRIES = {
    "BOOT_FAIL",
    "CANCELLED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "TIMEOUT",
}
TARGET = "results/toy/runs/stay/seed-0/run.json"


@pytest.fixture
def queue(monkeypatch):
    """The live jobs, by cluster. Cancelling takes one out."""
    live = {}
    monkeypatch.setattr(slurm, "live_jobs", lambda *_: dict(live))
    monkeypatch.setattr(slurm, "cancel", lambda jobs: [live.pop(name) for name in jobs])
    return live


def test_every_ending_is_retried_and_every_other_state_is_waited_for(queue):
    said = []
    answer = {state: state for state in [*GOING, *OVER, "COMPLETED", "CANCELLED by 1000"]}
    states = States("name", lambda: [""], said.append)
    translated = states.translate(answer)
    assert {s for s, told in translated.items() if told in PLUGIN_RETRIES} == {
        *OVER,
        "CANCELLED by 1000",
    }
    assert [s for s, told in translated.items() if told in ("COMPLETED", "UNKNOWN")] == [
        "COMPLETED"
    ]
    states.translate(answer)
    assert [line.split()[3] for line in said] == ["REQUEUE_HOLD", "RESV_DEL_HOLD"]


def test_job_that_slurm_requeued_is_left_to_it_and_a_held_failure_is_cancelled(queue):
    queue |= {"a": ["1", "2"], "b": ["3"]}
    answer = {"1": "PREEMPTED", "2": "NODE_FAIL", "3": "SPECIAL_EXIT"}
    translated = States("name", lambda: ["a", "b"], print).translate(answer)
    assert translated == {"1": "PENDING", "2": "PENDING", "3": "CANCELLED"}
    assert queue == {"a": ["1", "2"]}


def test_job_that_slurm_has_forgotten_is_judged_by_its_output(queue):
    states = States("name", lambda: [""], print)
    answers = [{"1": "RUNNING"}, {}, {}, {"1": "RUNNING"}, {}, {}, {}]
    assert [states.translate(answer).get("1") for answer in answers][-3:] == [None, None, "UNKNOWN"]


def command(project, profile, *arguments, **changes):
    changes["slurm-no-account"] = True
    chosen = cluster.quick_profile(profile, project.folder, **changes)
    return project.paretolab_command("run", "config.yaml", chosen, "--", *arguments)


@pytest.mark.slow
def test_plugin_retries_the_states_that_it_did_not_know(project, tmp_path, monkeypatch):
    states = ["CANCELLED by 1000", "PREEMPTED"]
    calls = fake_slurm.install(tmp_path / "bin", monkeypatch, states=states)
    project.configure(["stay"])
    said = project.call(command(project, "slurm", TARGET, retries=1), status=1).stderr
    assert "Slurm ended attempt 2 as PREEMPTED" in said
    assert len(calls("sbatch")) == 2


@pytest.mark.slow
def test_jobs_on_another_cluster_are_followed_and_cancelled_there(project, tmp_path, monkeypatch):
    calls = fake_slurm.install(tmp_path / "bin", monkeypatch, states=["TIMEOUT", "RUNNING"])
    project.configure(["stay"])
    elsewhere = {"default-resources": {"clusters": "far"}}
    with project.start(command(project, "slurm-no-accounting", TARGET, **elsewhere)) as process:
        wait_for(lambda: len(calls("sbatch")) == 2, process)
        assert "Slurm has 1 of its jobs." in project.paretolab("status").stdout
        process.terminate()
        process.communicate()
    assert calls("scancel")[0] in ("--quiet --clusters=far 2", "2 --clusters=all")
    assert "No workflow is running." in project.paretolab("status").stdout


@pytest.mark.slow
def test_refused_array_is_one_message_and_is_not_sent_again(project, tmp_path, monkeypatch):
    calls = fake_slurm.install(tmp_path / "bin", monkeypatch, refusal="Invalid partition name")
    project.configure(["stay"], seeds=[0, 1])
    targets = [TARGET, TARGET.replace("seed-0", "seed-1"), "--slurm-array-jobs=train"]
    said = project.call(command(project, "slurm", *targets), status=2).stderr
    assert said.splitlines()[-1].startswith("Slurm refused a job: Invalid partition name.")
    (call,) = calls("sbatch")
    assert "--array=1-2" in call
