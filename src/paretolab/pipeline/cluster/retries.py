"""Which failed jobs Snakemake tries again, and with how much memory and time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from paretolab.storage.layout import Job
from paretolab.storage.records import Cause, Failure

_REFUSED = re.compile(r"sbatch failed\b.*?The error message was '(.*?)'\.\n", re.DOTALL)
_PASSING = re.compile(r"timed out|unable to contact|temporarily", re.IGNORECASE)
_ADVICE = {"TIMEOUT": ". Raise its 'runtime'", "OUT_OF_MEMORY": ". Raise its 'mem_mb'"}


@dataclass(frozen=True)
class FailedAttempt:
    jobs: list[Job]
    """Several, if they were submitted as a group."""
    number: int
    said: str = ""
    """The executor's word on it."""
    slurm_id: str = ""
    slurm_log: object = None


class Retries:
    def __init__(self, started: datetime) -> None:
        self._started = started
        self._at_their_limit: dict[str, int] = {}

    def factor(self, key: str, attempt: int) -> int:
        """What multiplies a job's memory and time, until Slurm refuses so much."""
        return self._at_their_limit.get(key, attempt)

    def would_repeat(self, attempt: FailedAttempt, slurm_state: str = "") -> bool:
        """Whether another attempt would fail alike. What Slurm did to this one is recorded."""
        jobs = attempt.jobs
        if refused := _REFUSED.search(attempt.said):
            reason = " ".join(re.sub(r"sbatch: (error: )?", "", refused[1]).split()).rstrip(".")
            passing = bool(_PASSING.search(reason))
            if not passing and self.factor(jobs[0].key, attempt.number) > 1:
                self._at_their_limit |= {job.key: 1 for job in jobs}
                return False
            advice = "Check the profile, and the methods' mem_mb, runtime and threads."
            _record(jobs[0], "input", f"Slurm refused a job: {reason}. {advice}")
            return not passing

        found = (Failure.find(job.failure) for job in jobs)
        own = [failure for failure in found if failure and failure.time >= self._started]
        if any(failure.repeats for failure in own):
            return True
        if slurm_state and (slurm_state != "FAILED" or not own):
            ended = f"Slurm ended attempt {attempt.number} as {slurm_state}"
            advice = _ADVICE.get(slurm_state, "")
            _record(jobs[0], "killed", f"{ended} (its log: {attempt.slurm_log}){advice}")
        return False


def _record(job: Job, cause: Cause, message: str) -> None:
    Failure(job=job.key, cause=cause, message=message, time=datetime.now(UTC)).write(job.failure)
