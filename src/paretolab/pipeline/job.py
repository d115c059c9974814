"""One job of the workflow: `python -m paretolab.pipeline.job PLAN KEY`.

The work runs in a child process. This one passes on a request to stop, keeps the journal's
heartbeat, and records how the child ended, even if it ended without a word.
"""

import faulthandler
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from pathlib import Path

from paretolab.pipeline.determinism import fix_threads
from paretolab.pipeline.plan import Plan
from paretolab.pipeline.plugins import allow_imports_from
from paretolab.pipeline.provenance import provenance
from paretolab.study.errors import InputError
from paretolab.study.journal import HEARTBEAT_S, Journal, Status, open_journal
from paretolab.study.layout import RUN_STAGES, Job
from paretolab.study.records import Cause, Failure, Manifest, Start

CRASHED, BAD_INPUT, STOPPED = 1, 2, os.EX_TEMPFAIL
GRACE_S = 60
"""How long a job that was asked to stop may take to reach its next checkpoint."""


def run_job(plan: Plan, job: Job) -> int:
    """Return the exit status."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop.set())

    for stage in RUN_STAGES if job.stage == "train" else (job.stage,):
        job.at(stage).failure.unlink(missing_ok=True)
    journal = None
    try:
        start = new_start(plan, job)
        if job.stage == "train":
            journal, start = open_journal(job, start)
    except InputError as error:
        return _fail(job, "input", str(error))

    context = multiprocessing.get_context("fork")
    child = context.Process(target=_work, args=(plan, job, start, journal))
    child.start()
    _watch(child, stop, journal)
    status = _outcome(job, child.exitcode or 0, stop.is_set())
    if journal:
        journal.end(status)
    if status == "finished":
        return 0
    return child.exitcode if child.exitcode in (BAD_INPUT, STOPPED) else CRASHED


def new_start(plan: Plan, job: Job) -> Start:
    task = plan.tasks[job.key]
    return Start(
        job=job.key,
        id=uuid.uuid4().hex,
        fingerprint=task.fingerprint,
        settings=task.settings,
        input_files=task.files,
        input_jobs={k: Manifest.read(Job.from_key(k).manifest).as_input() for k in task.after},
        provenance=provenance(),
        started=datetime.now(UTC),
    )


def _watch(child: BaseProcess, stop: threading.Event, journal: Journal | None) -> None:
    launcher = os.getppid()
    beaten = last_unasked = time.monotonic()
    while child.exitcode is None:
        now = time.monotonic()
        if os.getppid() != launcher:
            stop.set()
        if not stop.is_set():
            last_unasked = now
        elif now - last_unasked < GRACE_S:
            child.terminate()
        else:
            child.kill()
        if journal and now - beaten > HEARTBEAT_S:
            journal.beat()
            beaten = now
        child.join(0.2)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid or 0, signal.SIGKILL)  # any workers that it left behind


def _outcome(job: Job, exit_code: int, asked_to_stop: bool) -> Status:
    if exit_code == 0 and job.manifest.exists():
        return "finished"
    if job.failure.exists():
        return "failed"
    if asked_to_stop or exit_code == STOPPED:
        return "killed"
    if exit_code == -signal.SIGKILL:
        _fail(job, "killed", "it was killed, perhaps for lack of memory")
        return "killed"
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
    _fail(job, "crash", f"its process ended early ({how})")
    return "failed"


def _fail(job: Job, cause: Cause, message: str) -> int:
    print(message, file=sys.stderr)
    Failure(job=job.key, cause=cause, message=message, time=datetime.now(UTC)).write(job.failure)
    return BAD_INPUT if cause == "input" else CRASHED


def _work(plan: Plan, job: Job, start: Start, journal: Journal | None) -> None:
    # In a group of its own, Ctrl-C reaches neither the job nor its workers in mid-step.
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    faulthandler.enable()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("paretolab").setLevel(logging.INFO)
    fix_threads(plan.tasks[job.key].threads)
    allow_imports_from(plan.import_folders)

    from paretolab.pipeline.stages import run_stage
    from paretolab.study.checkpoint import Interrupted

    code = 0
    try:
        run_stage(plan, job, start, journal)
    except Interrupted:
        print("Stopped on request. The next call resumes.", file=sys.stderr)
        code = STOPPED
    except InputError as error:
        code = _fail(job, "input", str(error))
    except Exception as error:
        traceback.print_exc()
        code = _fail(job, "crash", f"{type(error).__name__}: {error}")
    sys.exit(code)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(run_job(Plan.read(Path(sys.argv[1])), Job.from_key(sys.argv[2])))
