"""Refusing a workflow that would destroy a user's file. Snakemake deletes as each job starts."""

from collections.abc import Mapping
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
    if INDEX.is_file():
        with INDEX.open("rb") as page:
            if _OWN_TITLE not in page.read(1000):
                raise InputError(
                    f"{INDEX.absolute()}: paretolab did not write this file, and would replace it. "
                    "Move it, or work in another folder."
                )


def check_inputs_survive(tasks: Mapping[str, Task]) -> None:
    """No input may lie in the folder of the job that reads it, or of one that reruns after it."""
    results = RESULTS.resolve()
    at_risk: dict[str, dict[str, Path]] = {}
    for key, task in tasks.items():
        sources = {file.source for file in task.files.values()} - set(PUBLIC_FILES)
        paths = {source: user_path(source).resolve() for source in sorted(sources)}
        at_risk[key] = {s: path for s, path in paths.items() if path.is_relative_to(results)}
        for earlier in task.after:
            at_risk[key] |= at_risk[earlier]
        job = Job.from_key(key)
        for source, path in at_risk[key].items():
            if job.stage in STAGES_WITH_OWN_FOLDER and path.is_relative_to(job.folder.resolve()):
                raise InputError(
                    f"{source}: this input would be deleted, because {key} empties that folder "
                    f"when it runs. Copy the file out of {RESULTS}/, and give the copy's path."
                )
