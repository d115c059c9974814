"""The life of one workflow in Snakemake's main process: its claim, its tracking and its end."""

import atexit
import os
import signal
import sys
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from paretolab.pipeline.cluster import slurm
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.workdir.ownership import close_dead_jobs, take_folder
from paretolab.pipeline.workdir.saved_plans import save_plan
from paretolab.storage.claims import Owner
from paretolab.tracking.watcher import Watcher

LAUNCHER_VARIABLE = "PARETOLAB_LAUNCHER"
"""The process id of `paretolab run`, which closes this process's input to stop it."""
PREFIX = "paretolab: "
"""Marks, among Snakemake's lines, those that `paretolab run` passes on."""

_SNAKEMAKE_LOCKS = Path(".snakemake/locks")
_JOB_MODULE = "paretolab.pipeline.job"


def tell(text: str) -> None:
    print(PREFIX * (LAUNCHER_VARIABLE in os.environ) + text, file=sys.stderr, flush=True)


class Session:
    def __init__(self, workflow: Any, plan: Plan) -> None:
        """Raises `InputError` if the folder is in use."""
        self._plan = plan
        self._watcher: Watcher | None = None
        self.stopping = threading.Event()
        self._ending = threading.Lock()
        self._slurm_jobs_ended = True
        self._slurm_name = ""
        if launcher := int(os.environ.get(LAUNCHER_VARIABLE, 0)):
            threading.Thread(target=self._stop_with_launcher, daemon=True).start()

        self._claim = take_folder(tell)
        self._slurm_name = _name_slurm_jobs(workflow)
        owner = Owner(pid=launcher or os.getpid(), purpose=plan.source, slurm_name=self._slurm_name)
        self._claim.sign(owner)
        self._claim.keep_fresh()
        atexit.register(self._close)
        for lock in _SNAKEMAKE_LOCKS.glob("*.lock"):
            lock.unlink(missing_ok=True)
        save_plan(plan)

    def start_tracking(self) -> None:
        if self._plan.config.tracking != "none":
            self._watcher = Watcher(live=self._plan.config.tracking == "live")

    def end(self, synced: bool = False) -> None:
        """Leave no Slurm job behind, and no run unrecorded."""
        with self._ending:
            if self._slurm_name:
                self._slurm_jobs_ended = slurm.cancel_jobs(self._slurm_name)
            close_dead_jobs(also_elsewhere=bool(self._slurm_name) and self._slurm_jobs_ended)
            if self._watcher:
                self._watcher.close(synced)
            self._watcher, self._slurm_name = None, ""

    def _close(self) -> None:
        with suppress(OSError):
            self.end()
        self._claim.release(sign_off=self._slurm_jobs_ended)

    def _stop_with_launcher(self) -> None:
        """By itself Snakemake lets its jobs run on after SIGTERM, so they are told too."""
        os.read(sys.stdin.fileno(), 1)
        self.stopping.set()
        on_slurm = bool(self._slurm_name)
        os.kill(os.getpid(), signal.SIGTERM)
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if _JOB_MODULE in " ".join(child.cmdline()):
                    child.terminate()
        if on_slurm:  # the executor would sleep until its next look at the queue, for minutes
            self._close()
            os._exit(1)


def _name_slurm_jobs(workflow: Any) -> str:
    settings = workflow.executor_settings
    if not hasattr(settings, "jobname_prefix"):
        return ""
    name = f"{(settings.jobname_prefix or 'paretolab')[:40]}-{uuid.uuid4().hex[:8]}"
    settings.jobname_prefix = name
    return name
