"""Running the workflow for a config, from Python or the command line."""

import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from paretolab.pipeline.failures import describe, failures_since
from paretolab.pipeline.packaged import SNAKEFILE
from paretolab.pipeline.plan import make_plan
from paretolab.pipeline.snakefile import CONFIG_VARIABLE, review_results, tracking_warnings
from paretolab.pipeline.yaml_file import read_yaml
from paretolab.study.errors import InputError, WorkflowFailed
from paretolab.study.files import make_folder
from paretolab.study.layout import INDEX


def run_workflow(
    config: Path,
    directory: Path = Path(),
    cores: int | None = None,
    snakemake_args: Sequence[str] = (),
    say: Callable[[str], None] = print,
) -> Path:
    """Run all that `config` asks for in `directory`, and return the path of the report.

    `say` gets a line as each job starts. With `snakemake_args`, Snakemake's own output is shown.
    Raises `InputError` for a user's mistake, `WorkflowFailed` if a job failed otherwise, and
    `KeyboardInterrupt` once the jobs have stopped after SIGINT or SIGTERM.
    """
    data = read_yaml(config)
    config, directory = config.absolute(), directory.absolute()
    make_folder(directory)
    by_hand = shlex.join(["paretolab", "run", str(config), "-d", str(directory), "--"])
    with chdir(directory):
        if warning := review_results(make_plan(data, config), by_hand)[1]:
            say(warning)

    started = datetime.now(UTC)
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(SNAKEFILE)]
    command += [f"--directory={directory}", f"--cores={cores or 'all'}", *snakemake_args]
    with (
        subprocess.Popen(
            command,
            env={**os.environ, CONFIG_VARIABLE: str(config)},
            stderr=None if snakemake_args else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as snakemake,
        _passing_on_stops(snakemake.pid) as stopped,
    ):
        output = _show_progress(snakemake.stderr or (), say)
        snakemake.wait()

    if stopped.is_set():
        raise KeyboardInterrupt
    with chdir(directory):
        if snakemake.returncode:
            failures = failures_since(started)
            if failures and all(failure.cause == "input" for failure in failures):
                raise InputError(describe(failures))
            raise WorkflowFailed(describe(failures) or _own_error(output, directory, by_hand))
        for warning in tracking_warnings(started):
            say(warning)
    return directory / INDEX


def _own_error(output: list[str], directory: Path, by_hand: str) -> str:
    """Why Snakemake failed, when no job did."""
    if "LockException:\n" in output:
        return (
            f"{directory}: another workflow is running here, or one was killed. If none is "
            f"running, remove its lock and try again: {by_hand} --unlock"
        )
    after_header = "".join(output[-30:]).rpartition("Building DAG of jobs...\n")[2]
    return f"{after_header}Snakemake failed."


def _show_progress(lines: Iterable[str], say: Callable[[str], None]) -> list[str]:
    """Tell of each job as Snakemake starts it, and return all that Snakemake wrote."""
    output = []
    total, keys = 0, dict[str, str]()
    for line in lines:
        output.append(line)
        if found := re.match(r"total +(\d+)$", line):
            total = int(found[1]) - 1  # the rule `all` does no work
        elif found := re.match(r"Job (\d+): (\S+)$", line):
            keys[found[1]] = found[2]
            say(f"[{len(keys)}/{total}] {found[2]}")
        elif (found := re.match(r" +jobid: (\d+)$", line)) and found[1] in keys:
            say(f"{keys[found[1]]} did not finish")
        elif line.startswith("Nothing to be done"):
            say("Everything is up to date.")
    return output


@contextmanager
def _passing_on_stops(pid: int) -> Iterator[threading.Event]:
    """By itself Snakemake lets its jobs run on after a signal, so they are told too."""
    stopped = threading.Event()

    def stop(*_: object) -> None:
        stopped.set()
        with suppress(psutil.NoSuchProcess):
            snakemake = psutil.Process(pid)
            snakemake.terminate()
            for child in snakemake.children():
                with suppress(psutil.NoSuchProcess):
                    child.terminate()

    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, stop))
        yield stopped
