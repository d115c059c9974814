"""Which of a plan's jobs have results that still stand."""

from collections.abc import Callable

from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.planning.provenance import is_other_code
from paretolab.pipeline.workdir.guards import check_folder, check_inputs_survive
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest
from paretolab.tracking.store import DATABASE, chosen_uri, store_id

RERUN_VARIABLE = "PARETOLAB_RERUN_CHANGED_CODE"


class Review:
    """A dataset counts by its fingerprint, so one that is built again unsettles nothing."""

    def __init__(self, plan: Plan, forced: Callable[[Job], bool] = lambda _: False) -> None:
        self._plan = plan
        self.manifests: dict[str, Manifest] = {}
        self.stale: set[str] = set()
        """The jobs whose own result is there, and does not stand."""
        self.settled: set[str] = set()
        """The jobs that need not run again."""
        self.forced: set[str] = set()
        """The jobs that `forced` picks, and all after them."""
        for key, task in plan.tasks.items():
            job = Job.from_key(key)
            if forced(job) or not self.forced.isdisjoint(task.after):
                self.forced.add(key)
            if (manifest := Manifest.find(job.manifest)) is None:
                continue
            self.manifests[key] = manifest
            earlier = [other for other in task.after if not other.startswith("dataset/")]
            if not self._stands(job, manifest, earlier):
                self.stale.add(key)
            elif key not in self.forced and self.settled.issuperset(earlier):
                self.settled.add(key)

    def from_other_code(self) -> set[str]:
        return {
            key
            for key, manifest in self.manifests.items()
            if key not in self.stale
            and is_other_code(manifest.provenance, self._plan.tasks[key].outside_code)
        }

    def warning(self, command: str) -> str:
        """That runs came from other code, if any did. `command` would redo them."""
        if count := sum(key.startswith("train/") for key in self.from_other_code()):
            return (
                f"{count} finished run(s) came from other source code, and are kept. "
                f"To redo them: {command}"
            )
        return ""

    def _stands(self, job: Job, manifest: Manifest, earlier: list[str]) -> bool:
        if manifest.fingerprint != self._plan.tasks[job.key].fingerprint:
            return False
        if job.stage == "track":
            moved = manifest.details.get("store", store_id()) != store_id()
            if manifest.notes or moved or not (chosen_uri() or DATABASE.exists()):
                return False
        # Snakemake would not notice a deleted result behind a finished one.
        return all((job.folder / name).exists() for name in manifest.files) and all(
            key in self.manifests and self.manifests[key].id == manifest.input_jobs[key].id
            for key in earlier
        )


def review_results(
    plan: Plan, command: str = f"{RERUN_VARIABLE}=1 snakemake ..."
) -> tuple[set[str], str]:
    """The jobs whose results no longer stand, and a warning if kept runs came from other code.

    Raises `InputError` if the plan would destroy a user's file.
    """
    check_folder()
    check_inputs_survive(plan.tasks)
    review = Review(plan)
    return review.stale, review.warning(command)
