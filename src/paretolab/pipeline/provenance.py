"""Which code, packages and machine made a result."""

import platform
import socket
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import paretolab
from paretolab.study.files import file_hash, value_hash
from paretolab.study.records import Provenance

_PACKAGE = Path(paretolab.__file__).parent
_DECISIVE = ("paretolab", "snakemake", "torch", "numpy", "numba", "scipy", "pyosys", "pygmo")


def provenance() -> Provenance:
    versions = {"python": platform.python_version()}
    for package in _DECISIVE:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return Provenance(
        commit=_commit(),
        source_sha256=source_hash(),
        host=socket.gethostname(),
        platform=f"{platform.system()} {platform.machine()}",
        versions=versions,
    )


@cache
def source_hash() -> str:
    return value_hash({str(p.relative_to(_PACKAGE)): file_hash(p) for p in _PACKAGE.rglob("*.py")})


def _commit() -> str | None:
    """The checkout's commit. An installed package has none, even inside someone's repository."""
    checkout = _PACKAGE.parents[1]
    if _PACKAGE.parent.name == "src" and (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(checkout), "rev-parse", "HEAD"]
            return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return None
