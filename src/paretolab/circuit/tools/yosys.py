"""Yosys and ABC from pyosys. An error in a pass ends the process, so each script gets its own."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from paretolab.circuit.tools.programs import run_program

_WORKER = "from pyosys import libyosys; libyosys.run_pass('script run.ys', libyosys.Design())"


def yosys_version() -> str:
    return version("pyosys")


@contextmanager
def workspace(libraries: Sequence[Path]) -> Iterator[tuple[Path, list[str]]]:
    """A temporary folder and the libraries' names in it, so that no script quotes a user's path."""
    with TemporaryDirectory(prefix="paretolab-") as name:
        folder = Path(name)
        names = [f"cells{i}.lib" for i in range(len(libraries))]
        for link, library in zip(names, libraries, strict=True):
            (folder / link).symlink_to(library.resolve())
        yield folder, names


def run_yosys(commands: Sequence[str], folder: Path, limit_s: float) -> str:
    (folder / "run.ys").write_text("\n".join(commands) + "\n")
    return run_program("Yosys", [sys.executable, "-c", _WORKER], folder, limit_s)
