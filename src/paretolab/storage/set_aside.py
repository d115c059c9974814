"""Moving work out of a job's way. Nothing here erases anything.

An entry is state/set-aside/<job key>/<time>/. It holds the files as they lay in the job's folder.
"""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from paretolab.errors import InputError
from paretolab.storage.integrity import has_hash
from paretolab.storage.layout import SET_ASIDE, STAGES, Job
from paretolab.storage.records import Manifest, Record

log = logging.getLogger(__name__)


class Receipt(Record):
    """What a job last left in its folder. Unlike the manifest, it outlives the folder's deletion.

    It is empty once paretolab itself has taken that result away.
    """

    fingerprint: str = ""
    files: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it

    @classmethod
    def of(cls, job: Job) -> Self | None:
        with suppress(InputError):
            return cls.find(job.receipt)
        return None


def write_receipt(job: Job, manifest: Manifest) -> None:
    Receipt(fingerprint=manifest.fingerprint, files=manifest.files).write(job.receipt)


def remember_files(job: Job) -> None:
    """Before a summary's manifest goes: it alone may say which files are not the user's."""
    if manifest := Manifest.find(job.manifest):
        write_receipt(job, manifest)


def set_folder_aside(job: Job) -> Path | None:
    """Move a job's folder, whatever it holds, and return where to. A link moves as a link."""
    folder = job.folder
    if not os.path.lexists(folder) or (folder.is_dir() and next(folder.iterdir(), None) is None):
        return None
    entry = _new_entry(job)
    for part in job.with_later_stages():
        if part.manifest.exists():
            Receipt().write(part.receipt)
    finished = job.manifest.exists()
    move(folder, entry)
    for path in (job.log, job.benchmark) if finished else ():
        if path.is_file():
            move(path, entry.with_suffix(path.suffix))
    return entry


def set_files_aside(job: Job, names: Iterable[str]) -> None:
    """For a summary, which shares its folder with other jobs and with the user."""
    entry = _new_entry(job)
    for name in names:
        if os.path.lexists(job.folder / name):
            move(job.folder / name, entry / name)
            log.info("Set %s aside, in %s.", job.folder / name, entry)


def users_versions(job: Job, names: Iterable[str]) -> list[str]:
    """Those of a summary's files that are there, but not as the job last wrote them."""
    written = (Receipt.of(job) or Receipt()).files
    present = (name for name in names if os.path.lexists(job.folder / name))
    return [name for name in present if not has_hash(job.folder / name, written.get(name))]


def move(source: Path, target: Path) -> None:
    """Between file systems, the copy is whole before the source goes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():  # a relative one would point elsewhere from its new place
        target.symlink_to(os.path.realpath(source))
        source.unlink()
    else:
        shutil.move(source, target)


def entries() -> Iterator[tuple[Job, Path]]:
    """Each with the job whose folder it came from."""
    for stage in STAGES:
        for path in sorted(SET_ASIDE.glob(f"{Job.pattern(stage).key}/*")):
            if path.is_dir() or path.is_symlink():
                yield Job.from_key(path.parent.relative_to(SET_ASIDE).as_posix()), path


def size_of(path: Path) -> int:
    """In bytes. Links count for nothing."""
    inside = path.rglob("*") if path.is_dir() and not path.is_symlink() else [path]
    return sum(file.stat().st_size for file in inside if file.is_file() and not file.is_symlink())


def size_text(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.1f} kB"


def remove_empty_folders(folder: Path) -> None:
    """From `folder` upwards, but for the top one, such as results/."""
    for path in (folder, *folder.parents)[:-2]:
        with suppress(OSError):
            path.rmdir()


def _new_entry(job: Job) -> Path:
    return SET_ASIDE / job.key / f"{datetime.now(UTC):%Y%m%dT%H%M%S-%f}"
