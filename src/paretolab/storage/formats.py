"""The check that every reader of a stored, versioned format makes."""

from pathlib import Path

from paretolab.errors import InputError


def check_version(path: Path, found: object, newest: int) -> int:
    """Return the format version `found` in `path`, if this release reads it."""
    if not str(found).isdecimal():
        raise InputError(f"{path}: it has no format version, so paretolab did not write it.")
    version = int(str(found))
    if version > newest:
        raise InputError(
            f"{path}: it has format version {version}, and this release reads up to {newest}. "
            "Upgrade paretolab."
        )
    return version
