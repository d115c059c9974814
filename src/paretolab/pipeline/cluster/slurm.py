"""Finding and cancelling the Slurm jobs of one workflow, by the start of their names."""

import os
import subprocess
import time
from collections.abc import Iterable, Mapping

DRAIN_S = 120


class Unanswered(Exception):
    """Slurm could not be asked."""


def cluster_names(requests: Iterable[str]) -> list[str]:
    """From each job's request, which may name several. The empty name is the local cluster."""
    default = os.environ.get("SBATCH_CLUSTERS", "")
    return sorted({name.strip() for asked in requests for name in (asked or default).split(",")})


def on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def live_jobs(name: str, clusters: Iterable[str]) -> dict[str, list[str]]:
    """By cluster, the ids of those that wait, run or are just ending."""
    found: dict[str, list[str]] = {}
    for asked in clusters:
        answering = asked
        for line in _call(
            "squeue", "--noheader", "--all", "--format=%i %j", *on(asked)
        ).splitlines():
            first, _, rest = line.partition(" ")
            if first == "CLUSTER:":
                answering = rest.strip()
            elif rest.startswith(name) and first not in found.get(answering, ()):
                found.setdefault(answering, []).append(first)
    return found


def cancelling(jobs: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """The commands that would. Each cluster numbers its own jobs, so each gets its own."""
    return [["scancel", *on(cluster), *ids] for cluster, ids in jobs.items() if ids]


def cancel(jobs: Mapping[str, Iterable[str]]) -> None:
    for program, *arguments in cancelling(jobs):
        _call(program, "--quiet", *arguments)


def cancel_jobs(name: str, clusters: list[str]) -> bool:
    """Cancel them and wait. Return whether they are known to have ended."""
    cancelled: set[tuple[str, str]] = set()
    deadline = time.monotonic() + DRAIN_S
    try:
        while jobs := live_jobs(name, clusters):
            if time.monotonic() > deadline:
                return False
            cancel({c: [i for i in ids if (c, i) not in cancelled] for c, ids in jobs.items()})
            cancelled |= {(cluster, number) for cluster, ids in jobs.items() for number in ids}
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
