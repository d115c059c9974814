from datetime import UTC, datetime

import pytest

from paretolab.errors import InputError
from paretolab.pipeline.cluster.profiles import executor_of, find_profile
from paretolab.pipeline.cluster.retries import FailedAttempt, Retries
from paretolab.pipeline.job import _fail_by
from paretolab.pipeline.planning.plan import make_plan
from paretolab.storage.layout import Job
from paretolab.storage.records import Failure

JOB = Job.of_run("toy", "walk", 0)
FIRST = FailedAttempt([JOB], 1, slurm_log="7.log")
REFUSED = "SLURM sbatch failed. The error message was 'sbatch: error: {}'.\n    sbatch call:"


@pytest.fixture
def retries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Retries(datetime.now(UTC))


@pytest.mark.parametrize(
    ("error", "repeats"),
    [
        (InputError("bad file"), True),
        (ValueError("a bug"), True),
        (OSError(28, "No space left on device"), True),
        (OSError(116, "Stale file handle"), False),
        (MemoryError(), False),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), False),
    ],
)
def test_only_failures_of_the_machine_are_retried(retries, error, repeats):
    _fail_by(JOB, error)
    own = Failure.read(JOB.failure)
    assert retries.would_repeat(FIRST, "FAILED") == repeats
    assert Failure.read(JOB.failure) == own


def test_time_out_is_recorded_and_retried_with_more(retries):
    assert not retries.would_repeat(FIRST, "TIMEOUT")
    assert "as TIMEOUT (its log: 7.log). Raise its 'runtime'" in Failure.read(JOB.failure).message
    assert retries.factor(JOB.key, 2) == 2


def test_refused_retry_falls_back_to_the_first_request(retries):
    assert not retries.would_repeat(FailedAttempt([JOB], 1, REFUSED.format("Socket timed out")))
    too_long = REFUSED.format("Requested time limit is invalid")
    assert not retries.would_repeat(FailedAttempt([JOB], 2, too_long))
    assert retries.factor(JOB.key, 3) == 1
    assert retries.would_repeat(FailedAttempt([JOB], 3, too_long))
    assert "Slurm refused a job: Requested time" in Failure.read(JOB.failure).message


@pytest.mark.parametrize(("device", "gpus"), [("cpu", 0), ("auto", 0), ("cuda", 1)])
def test_cuda_asks_for_a_gpu(device, gpus, tmp_path):
    method = {"name": "walk", "algorithm": "toy:Sprint", "device": device}
    study = {"name": "toy", "domain": "toy:Toy", "methods": [method]}
    assert make_plan({"studies": [study]}, tmp_path / "c.yaml").tasks[JOB.key].gpus == gpus


def test_profiles_are_found_by_name_or_path():
    path = find_profile("slurm-no-accounting")
    assert executor_of(["-n", "--profile", str(path.parent)]) == "slurm"
    assert executor_of([f"--profile={path}", "--executor", "local"]) == "local"
    assert executor_of(["--until=train"]) == "local"
    with pytest.raises(InputError, match="Did you mean 'slurm'"):
        find_profile("slrum")
