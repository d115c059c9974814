"""Running an outside program within a time limit."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


class ToolError(RuntimeError):
    """An outside program failed."""


class ToolTimeout(ToolError):
    """An outside program ran past its limit."""


def run_program(name: str, command: Sequence[str], folder: Path, limit_s: float) -> str:
    """Return what the program printed. It and its children never outlive the call."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=limit_s)
        except subprocess.TimeoutExpired:
            raise ToolTimeout(f"{name} ran for more than {limit_s:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise ToolError(f"{name} failed: {output.strip()[-600:]}")
    return output
