"""Refusing a workflow that cannot work in its folder, or would take a user's file away."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.io.sources import PUBLIC_FILES
from paretolab.pipeline.planning.plan import Task
from paretolab.storage.layout import INDEX, LOGS, RESULTS, STAGES_WITH_OWN_FOLDER, STATE, Job

_OWN_TITLE = "· paretolab</title>".encode()


def check_folder() -> None:
    for folder in (RESULTS, STATE, LOGS):
        if folder.is_file():
            raise InputError(
                f"{folder.absolute()}: this is a file, where the workflow needs a folder. Move it, "
                "or work in another folder."
            )
    if INDEX.is_file() and not Job("index").manifest.exists() and not Job("index").receipt.exists():
        with INDEX.open("rb") as page:
            if _OWN_TITLE not in page.read(1000):
                raise InputError(
                    f"{INDEX.absolute()}: paretolab did not write this file, and would replace it. "
                    "Move it, or work in another folder."
                )


def check_writable() -> None:
    for folder in (Path(), RESULTS, STATE, LOGS, Path(".snakemake")):
        if folder.exists() and not os.access(folder, os.W_OK):
            raise InputError(
                f"{folder.absolute()}: this folder is read-only. Make it writable, or work in a "
                "copy. `paretolab status` and `paretolab ui` work here as it is."
            )


def paths_of_inputs(tasks: Iterable[Task]) -> set[Path]:
    """The files that these jobs read, and every folder above them."""
    sources = {file.source for task in tasks for file in task.files.values()}
    files = [user_path(source).resolve() for source in sources]
    return {*files, *(folder for path in files for folder in path.parents)}


def check_inputs_survive(tasks: Mapping[str, Task]) -> None:
    """No input may lie in the folder of the job that reads it, or of one that reruns after it."""
    results = RESULTS.resolve()
    sources = {file.source for task in tasks.values() for file in task.files.values()}
    paths = {source: user_path(source).resolve() for source in sources - set(PUBLIC_FILES)}
    inside = {source: path for source, path in paths.items() if path.is_relative_to(results)}
    at_risk: dict[str, set[str]] = {}
    for key, task in tasks.items():
        own = {file.source for file in task.files.values()} & inside.keys()
        at_risk[key] = own.union(*(at_risk[earlier] for earlier in task.after))
        job = Job.from_key(key)
        for source in sorted(at_risk[key]) if job.stage in STAGES_WITH_OWN_FOLDER else ():
            if inside[source].is_relative_to(job.folder.resolve()):
                raise InputError(
                    f"{source}: this input would be set aside, because {key} needs that folder "
                    f"when it runs. Copy the file out of {RESULTS}/, and give the copy's path."
                )
