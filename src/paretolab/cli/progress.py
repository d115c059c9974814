"""Showing the running jobs: below the other lines in a terminal, and seldom in a log."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer
from rich.console import Console
from rich.live import Live
from rich.text import Text

from paretolab.errors import InputError
from paretolab.pipeline.workdir.status import progress_of_running

TERMINAL_INTERVAL_S = 2.0
LOG_INTERVAL_S = 300.0
MAX_ROWS = 10


@contextmanager
def showing_progress(directory: Path, wanted: bool = True) -> Iterator[Callable[[str], None]]:
    """Yield the function by which to print other lines meanwhile."""
    console, folder = Console(highlight=False), directory.absolute()
    if not wanted:
        yield typer.echo
    elif console.is_interactive:
        with Live(console=console, auto_refresh=False, transient=True) as live:

            def redraw() -> None:
                text = "\n".join(f"  {row}" for row in _rows(folder))
                live.update(Text(text, "dim", no_wrap=True, overflow="ellipsis"), refresh=True)

            with _repeating(redraw, TERMINAL_INTERVAL_S):
                yield lambda line: console.print(Text(line), soft_wrap=True)
    else:

        def tell() -> None:
            if rows := _rows(folder):
                typer.echo(f"Running: {'; '.join(rows)}")

        with _repeating(tell, LOG_INTERVAL_S):
            yield typer.echo


def _rows(folder: Path) -> list[str]:
    running = progress_of_running(folder)
    rows = [f"{job.key} {progress or ''}".strip() for job, progress in running.items()]
    return rows if len(rows) <= MAX_ROWS else [*rows[:MAX_ROWS], f"and {len(rows) - MAX_ROWS} more"]


@contextmanager
def _repeating(action: Callable[[], None], interval_s: float) -> Iterator[None]:
    def repeat() -> None:
        while not finished.wait(interval_s):
            with suppress(OSError, InputError):
                action()

    finished = threading.Event()
    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
