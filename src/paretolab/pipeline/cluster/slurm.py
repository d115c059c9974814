"""Finding and cancelling the Slurm jobs of one workflow, by the start of their names."""

import subprocess
import time

DRAIN_S = 120


class Unanswered(Exception):
    """Slurm could not be asked."""


def live_jobs(name: str) -> list[str]:
    """The ids of those that wait, run or are just ending."""
    lines = _call("squeue", "--noheader", "--all", "--format=%i %j").splitlines()
    jobs = (line.partition(" ") for line in lines)
    return [number for number, _, job_name in jobs if job_name.startswith(name)]


def cancel_jobs(name: str) -> bool:
    """Cancel them and wait. Return whether they are known to have ended."""
    cancelled: set[str] = set()
    deadline = time.monotonic() + DRAIN_S
    try:
        while jobs := live_jobs(name):
            if time.monotonic() > deadline:
                return False
            if new := set(jobs) - cancelled:
                _call("scancel", "--quiet", *new)
                cancelled |= new
            time.sleep(2)
    except Unanswered:
        return False
    return True


def _call(*command: str) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=DRAIN_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unanswered(str(error)) from None
    if done.returncode:
        raise Unanswered(done.stderr.strip().rpartition("\n")[2])
    return done.stdout
