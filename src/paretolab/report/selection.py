"""What a study's report shows of the policy that was selected."""

from collections.abc import Mapping
from typing import Any

from paretolab.io.result_tables import read_table
from paretolab.ope.selection.rule import Selection
from paretolab.report.html import embedded
from paretolab.storage import layout
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest


def selection_section(job: Job, manifests: Mapping[Job, Manifest]) -> dict[str, Any] | None:
    if job not in manifests:
        return None
    files = manifests[job].files
    scored = layout.ESTIMATOR_SCORES in files
    return {
        "choice": Selection.read(job.folder / layout.SELECTION),
        "folder": job.folder.as_posix(),
        "scores": read_table(job.folder / layout.ESTIMATOR_SCORES) if scored else [],
        "figures": {name: embedded(job.folder / name) for name in manifests[job].figures()},
        "files": [f"{job.folder.name}/{name}" for name in files if not name.endswith(".png")],
    }
