"""What a job knows as it starts."""

import uuid
from datetime import UTC, datetime

from paretolab.errors import InputError
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.planning.provenance import provenance
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest, Start


def new_start(plan: Plan, job: Job) -> Start:
    task = plan.tasks[job.key]
    return Start(
        job=job.key,
        id=uuid.uuid4().hex,
        fingerprint=task.fingerprint,
        settings=task.settings,
        input_files=task.files,
        input_jobs={key: _result_of(Job.from_key(key)).as_input() for key in task.after},
        provenance=provenance(task.outside_code),
        started=datetime.now(UTC),
        work=task.work,
        domain=task.domain,
    )


def _result_of(job: Job) -> Manifest:
    if manifest := Manifest.find(job.manifest):
        return manifest
    raise InputError(f"{job.manifest}: it went missing after the workflow started. Run again.")
