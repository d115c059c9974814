"""Which failed jobs Snakemake tries again, and with how much memory and time."""

import re
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from paretolab.storage.layout import Job
from paretolab.storage.records import Cause, Failure

_REFUSED = re.compile(r"sbatch failed\. The error message was '(.*?)'\.\n", re.DOTALL)
_ENDED = re.compile(r"SLURM status is: '(\w+)")
_PASSING = re.compile(r"timed out|unable to contact|temporarily", re.IGNORECASE)
_ADVICE = {"TIMEOUT": ". Raise its 'runtime'", "OUT_OF_MEMORY": ". Raise its 'mem_mb'"}


class Retries:
    def __init__(self, started: datetime) -> None:
        self._started = started
        self._at_their_limit: dict[str, int] = {}

    def factor(self, key: str, attempt: int) -> int:
        """What multiplies a job's memory and time, until Slurm refuses so much."""
        return self._at_their_limit.get(key, attempt)

    def watch(self, executor: Any, stopping: threading.Event) -> None:
        """Snakemake retries every failure alike, and has no hook for one but this method.

        A job that ends once the workflow is `stopping` has not failed.
        """
        report = executor.report_job_error

        def review_and_report(submitted: Any, msg: str | None = None, **details: Any) -> None:
            failed = submitted.job
            keys = [part.params.get("job") for part in (failed if failed.is_group() else [failed])]
            jobs = [Job.from_key(key) for key in keys if isinstance(key, str)]
            log = (submitted.aux or {}).get("slurm_logfile")
            with suppress(OSError):  # a full disk must not stop the report
                if (
                    jobs
                    and not stopping.is_set()
                    and self.would_repeat(jobs, failed.attempt, msg or "", log)
                ):
                    failed.attempt = failed.restart_times + 1
            report(submitted, msg, **details)

        executor.report_job_error = review_and_report

    def would_repeat(self, jobs: list[Job], attempt: int, said: str, slurm_log: object) -> bool:
        """`jobs` failed as one, and `said` is the executor's word on it. That is recorded too."""
        if refused := _REFUSED.search(said):
            reason = " ".join(re.sub(r"sbatch: (error: )?", "", refused[1]).split()).rstrip(".")
            passing = bool(_PASSING.search(reason))
            if not passing and self.factor(jobs[0].key, attempt) > 1:
                self._at_their_limit |= {job.key: 1 for job in jobs}
                return False
            advice = "Check the profile, and the methods' mem_mb, runtime and threads."
            _record(jobs[0], "input", f"Slurm refused a job: {reason}. {advice}")
            return not passing

        found = (Failure.find(job.failure) for job in jobs)
        own = [failure for failure in found if failure and failure.time >= self._started]
        if any(failure.repeats for failure in own):
            return True
        if (ended := _ENDED.search(said)) and (ended[1] != "FAILED" or not own):
            advice = _ADVICE.get(ended[1], "")
            message = f"Slurm ended attempt {attempt} as {ended[1]} (its log: {slurm_log}){advice}"
            _record(jobs[0], "killed", message)
        return False


def _record(job: Job, cause: Cause, message: str) -> None:
    Failure(job=job.key, cause=cause, message=message, time=datetime.now(UTC)).write(job.failure)
