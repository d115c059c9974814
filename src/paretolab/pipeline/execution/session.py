"""The life of one workflow in Snakemake's main process: its claim, its tracking and its end."""

import atexit
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from paretolab.errors import InputError
from paretolab.pipeline.cluster import slurm
from paretolab.pipeline.cluster.retries import FailedAttempt, Retries
from paretolab.pipeline.cluster.states import States
from paretolab.pipeline.execution.snakemake_adapter import Snakemake
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.workdir.arranging import make_room
from paretolab.pipeline.workdir.ownership import close_dead_jobs, take_folder
from paretolab.pipeline.workdir.saved_plans import save_plan
from paretolab.storage.claims import Owner
from paretolab.storage.layout import Job
from paretolab.tracking.watcher import Watcher

LAUNCHER_VARIABLE = "PARETOLAB_LAUNCHER"
"""The process id of `paretolab run`, which closes this process's input to stop it."""
PREFIX = "paretolab: "
"""Marks, among Snakemake's lines, an error that `paretolab run` passes on."""
NOTE_PREFIX = "paretolab says: "
"""Marks any other line that it passes on."""

_JOB_MODULE = "paretolab.pipeline.job"


def tell(text: str, prefix: str = NOTE_PREFIX) -> None:
    for line in text.splitlines():
        print(prefix * (LAUNCHER_VARIABLE in os.environ) + line, file=sys.stderr, flush=True)


class Session:
    def __init__(self, snakemake: Snakemake, plan: Plan, retries: Retries) -> None:
        """Raises `InputError` if the folder is in use."""
        self._snakemake = snakemake
        self._plan = plan
        self._retries = retries
        self._folder = Path.cwd()
        self._watcher: Watcher | None = None
        self._stopping = threading.Event()
        self._ending = threading.Lock()
        self._slurm_jobs_ended = True
        self._slurm_name = ""
        if launcher := int(os.environ.get(LAUNCHER_VARIABLE, 0)):
            threading.Thread(target=self._stop_with_launcher, daemon=True).start()

        self._claim = take_folder(tell)
        name = snakemake.name_slurm_jobs()
        self._owner = Owner(pid=launcher or os.getpid(), purpose=plan.source, slurm_name=name)
        self._slurm_name = name
        self._states = States(name, lambda: self._owner.slurm_clusters, tell)
        self._claim.sign(self._owner)
        self._claim.keep_fresh()
        atexit.register(self._close)
        snakemake.clear_locks()
        save_plan(plan)
        if name:
            snakemake.translate_slurm_states(
                lambda: self._owner.slurm_clusters, self._states.translate
            )

    def prepare(self, jobs: list[Job]) -> None:
        """For the jobs that are going to run."""
        make_room(self._plan, jobs)
        if self._slurm_name and (requests := self._snakemake.slurm_clusters()):
            clusters = slurm.cluster_names(requests)
            self._owner = self._owner.model_copy(update={"slurm_clusters": clusters})
            self._claim.sign(self._owner)

    def start(self) -> None:
        self._snakemake.review_failures(self._is_final)
        if self._plan.config.tracking != "none":
            self._watcher = Watcher(live=self._plan.config.tracking == "live")

    def _is_final(self, attempt: FailedAttempt) -> bool:
        """A job that ends once the workflow is stopping has not failed."""
        with suppress(OSError, InputError):  # a full disk must not stop Snakemake's own report
            state = self._states.last.get(attempt.slurm_id, "")
            return not self._stopping.is_set() and self._retries.would_repeat(attempt, state)
        return False

    def end(self, synced: bool = False) -> None:
        """Leave no Slurm job behind, and no run unrecorded."""
        with self._ending:
            if self._slurm_name:
                self._slurm_jobs_ended = slurm.cancel_jobs(
                    self._slurm_name, self._owner.slurm_clusters
                )
            close_dead_jobs(also_elsewhere=bool(self._slurm_name) and self._slurm_jobs_ended)
            if self._watcher:
                self._watcher.close(synced)
            self._watcher, self._slurm_name = None, ""

    def _close(self) -> None:
        with suppress(OSError):
            os.chdir(self._folder)  # Snakemake has left it by the time that it exits
            self.end()
        self._claim.release(sign_off=self._slurm_jobs_ended)

    def _stop_with_launcher(self) -> None:
        """By itself Snakemake lets its jobs run on after SIGTERM, so they are told too."""
        os.read(sys.stdin.fileno(), 1)
        self._stopping.set()
        on_slurm = bool(self._slurm_name)
        os.kill(os.getpid(), signal.SIGTERM)
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if _JOB_MODULE in " ".join(child.cmdline()):
                    child.terminate()
        if on_slurm:  # the executor would sleep until its next look at the queue, for minutes
            self._close()
            os._exit(1)
