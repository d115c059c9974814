"""One job of the workflow: `python -m paretolab.pipeline.job PLAN KEY`.

The work runs in a child process. This one claims the job's folder, passes on a request to stop,
keeps the heartbeats, and records how the child ended, even if it ended without a word.
"""

import faulthandler
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from bdb import BdbQuit
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from multiprocessing.process import BaseProcess
from pathlib import Path

from paretolab.errors import InputError, disk_full, may_pass, says_disk_full
from paretolab.pipeline.execution.inputs import InputTouched
from paretolab.pipeline.execution.starting import new_start
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.planning.plugins import allow_imports_from
from paretolab.storage.claims import SILENCE_S, Claim, Owner, claiming, is_alive
from paretolab.storage.journal import HEARTBEAT_S, Journal, Status, open_journal
from paretolab.storage.layout import TRAINING_STAGES, Job
from paretolab.storage.records import Cause, Failure, Start
from paretolab.study.determinism import fix_threads

CRASHED, BAD_INPUT, INPUT_TOUCHED, STOPPED = 1, 2, os.EX_DATAERR, os.EX_TEMPFAIL
FOREGROUND = "--foreground"
MAX_STARTS = 3
"""From one checkpoint. A job whose input is written to starts again from the last one before."""
GRACE_S = 60
"""How long a job that was asked to stop may take to reach its next checkpoint."""


def run_job(plan: Plan, job: Job) -> int:
    """Return the exit status."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop.set())

    # A cluster may start a retry while the attempt before it is still saving its state.
    claim = Claim(job.claim)
    deadline = time.monotonic() + GRACE_S + SILENCE_S
    try:
        while not claim.acquire():
            if stop.wait(0.5):
                return STOPPED
            if time.monotonic() > deadline:
                return _fail(job, "killed", f"its folder has another writer: {claim.last_owner()}")
        claim.sign(Owner(pid=os.getpid()))
        return _supervise(plan, job, claim, stop)
    except OSError as error:
        return _fail_by(job, error)
    finally:
        job.progress.unlink(missing_ok=True)
        claim.release()


def _supervise(plan: Plan, job: Job, claim: Claim, stop: threading.Event) -> int:
    try:
        journal, start = _begin(plan, job)
    except InputError as error:
        return _fail_by(job, error)

    context = multiprocessing.get_context("fork")
    starts, crash = Counter[int](), ""
    while True:
        saved_at = job.checkpoint.stat().st_mtime_ns if job.checkpoint.exists() else 0
        starts[saved_at] += 1
        may_restart = starts[saved_at] < MAX_STARTS
        child = context.Process(target=_work, args=(plan, job, start, journal, may_restart, crash))
        child.start()
        if starts.total() == 1:
            claim.keep_fresh()
        _watch(child, stop, journal)
        code = child.exitcode or 0
        if stop.is_set():
            break
        if job.stage == "trial" and not crash and (mishap := _mishap(job, code)):
            words, passing = mishap  # a fault of the machine must not change the winner
            crash = "" if passing and may_restart else words
        elif code != INPUT_TOUCHED:
            break
    status = _outcome(job, child.exitcode or 0, stop.is_set())
    if journal:
        with suppress(OSError):  # a whole result counts, even if the disk is now full
            journal.end(status)
    if status == "finished":
        job.failure.unlink(missing_ok=True)  # of a second writer that gave up waiting
        return 0
    return child.exitcode if child.exitcode in (BAD_INPUT, STOPPED) else CRASHED


def _begin(plan: Plan, job: Job) -> tuple[Journal | None, Start]:
    for part in job.with_later_stages():
        part.failure.unlink(missing_ok=True)
    start = new_start(plan, job)
    return open_journal(job, start) if job.stage in TRAINING_STAGES else (None, start)


def _watch(child: BaseProcess, stop: threading.Event, journal: Journal | None) -> None:
    launcher = int(os.environ.get("PARETOLAB_SNAKEMAKE") or os.getppid())
    beaten = last_unasked = time.monotonic()
    while child.exitcode is None:
        now = time.monotonic()
        if not is_alive(launcher):
            stop.set()
        if not stop.is_set():
            last_unasked = now
        elif now - last_unasked < GRACE_S:
            child.terminate()
        else:
            child.kill()
        if journal and now - beaten > HEARTBEAT_S:
            with suppress(OSError):
                journal.beat()
            beaten = now
        child.join(0.2)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid or 0, signal.SIGKILL)  # any workers that it left behind


def _outcome(job: Job, exit_code: int, asked_to_stop: bool) -> Status:
    if exit_code == 0 and job.manifest.exists():
        return "finished"
    if failure := Failure.find(job.failure):
        return "killed" if failure.cause == "killed" else "failed"
    if asked_to_stop or exit_code == STOPPED:
        return "killed"
    killed = exit_code == -signal.SIGKILL
    _fail(job, "killed" if killed else "crash", _last_words(exit_code))
    return "killed" if killed else "failed"


def _mishap(job: Job, exit_code: int) -> tuple[str, bool] | None:
    """How a job crashed, if it did, and whether that may have been none of its own doing."""
    asked = (STOPPED, INPUT_TOUCHED, BAD_INPUT, -signal.SIGTERM, -signal.SIGINT)
    if exit_code in asked or job.manifest.exists():
        return None
    if failure := Failure.find(job.failure):
        job.failure.unlink()
        return failure.message, not failure.repeats
    return _last_words(exit_code), exit_code == -signal.SIGKILL


def _last_words(exit_code: int) -> str:
    if exit_code == -signal.SIGKILL:
        return "it was killed, perhaps for lack of memory"
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
    return f"its process ended early ({how})"


def _fail(job: Job, cause: Cause, message: str, repeats: bool = False) -> int:
    now = datetime.now(UTC)
    with suppress(OSError):
        Failure(job=job.key, cause=cause, message=message, time=now, repeats=repeats).write(
            job.failure
        )
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
    return BAD_INPUT if cause == "input" else CRASHED


def _fail_by(job: Job, error: Exception) -> int:
    """An exception would repeat, unless it tells of the machine's memory or of its files."""
    if says_disk_full(str(error)):
        return _fail(job, "input", str(disk_full()), repeats=True)
    if isinstance(error, InputError):
        return _fail(job, "input", str(error), repeats=True)
    with suppress(OSError):
        traceback.print_exception(error)
    return _fail(job, "crash", f"{type(error).__name__}: {error}", repeats=not may_pass(error))


def _work(
    plan: Plan, job: Job, start: Start, journal: Journal | None, may_restart: bool, crash: str
) -> None:
    # In a group of its own, Ctrl-C reaches neither the job nor its workers in mid-step.
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    sys.exit(_run(plan, job, start, journal, may_restart, crash))


def _run(
    plan: Plan,
    job: Job,
    start: Start,
    journal: Journal | None,
    may_restart: bool = False,
    crash: str = "",
) -> int:
    faulthandler.enable()
    # At Python's 10, full collections during the imports take a tenth of a short job's time.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("paretolab").setLevel(logging.INFO)
    fix_threads(plan.tasks[job.key].threads)
    allow_imports_from(plan.import_folders)

    from paretolab.pipeline.execution.stages import run_stage
    from paretolab.storage.checkpoint import Interrupted

    code = 0
    try:
        run_stage(plan, job, start, journal, crash=crash)
    except (Interrupted, BdbQuit):
        print("Stopped on request. The next call resumes.", file=sys.stderr)
        code = STOPPED
    except Exception as error:
        if may_restart and isinstance(error, InputTouched):
            print(f"{str(error).partition('. Run')[0]}. Starting again.", file=sys.stderr)
            code = INPUT_TOUCHED
        else:
            code = _fail_by(job, error)
    return code


def run_in_foreground(plan: Plan, job: Job) -> int:
    """With no process between the job and the terminal, so that a debugger can use that."""
    with claiming([job]):
        journal, start = _begin(plan, job)
        if journal:
            threading.Thread(target=_beat, args=(journal,), daemon=True).start()
        code = _run(plan, job, start, journal)
        job.progress.unlink(missing_ok=True)
        if journal:
            journal.end(_outcome(job, code, asked_to_stop=False))
        return code


def _beat(journal: Journal) -> None:
    while True:
        time.sleep(HEARTBEAT_S)
        journal.beat()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    run = run_in_foreground if FOREGROUND in sys.argv[3:] else run_job
    sys.exit(run(Plan.read(Path(sys.argv[1])), Job.from_key(sys.argv[2])))
