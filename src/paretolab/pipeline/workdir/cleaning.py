"""Setting aside what no current study needs, and deleting it once the user has agreed."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paretolab.errors import InputError
from paretolab.io.files import file_hash
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.workdir.arranging import retire
from paretolab.pipeline.workdir.guards import check_writable, paths_of_inputs
from paretolab.pipeline.workdir.ownership import take_folder
from paretolab.pipeline.workdir.saved_plans import LatestPlans, plans_by_study
from paretolab.pipeline.workdir.status import reviews_of
from paretolab.storage import layout
from paretolab.storage.integrity import BYSTANDERS, has_hash
from paretolab.storage.layout import KEPT_STAGES, RESULTS, RUN_STAGES, SET_ASIDE, Job
from paretolab.storage.records import Manifest
from paretolab.storage.set_aside import (
    entries,
    remove_empty_folders,
    set_files_aside,
    size_of,
    size_text,
    users_versions,
    write_receipt,
)

Answer = Literal["delete", "set aside", "leave"]


@dataclass
class _Item:
    """One line of the list that the user sees."""

    jobs: list[Job] = field(default_factory=list)
    """Whose results would be set aside."""
    entries: list[tuple[Job, Path]] = field(default_factory=list)
    """What is set aside already."""
    state: list[Path] = field(default_factory=list)
    """Logs, journals and the like, in which a user keeps nothing."""

    def studies(self) -> set[str]:
        return {job.study for job in (*self.jobs, *(job for job, _ in self.entries))}

    def paths(self) -> list[Path]:
        """A summary shares its folder, so only its files count."""
        paths = [*(path for _, path in self.entries), *self.state]
        for job in self.jobs:
            paths += [job.folder] if job.stage in KEPT_STAGES else _own_files(job, job.folder)
        return paths

    def size(self) -> int:
        results = [*((job, job.folder) for job in self.jobs), *self.entries]
        files = [path for job, folder in results for path in _own_files(job, folder)]
        return sum(map(size_of, [*files, *self.state]))


def clean(
    config: tuple[object, Path] | None,
    say: Callable[[str], None],
    answer: Callable[[], Answer] | None,
    other_studies: bool = False,
    cache: bool = False,
) -> None:
    """List what could go, and act on the `answer`. With none to ask for, nothing is written.

    Raises `InputError` if a workflow runs.
    """
    known = plans_by_study() if not config or any(layout.PLANS.glob("*.json")) else {}
    latest = LatestPlans.find(layout.LATEST_PLANS)
    if config:
        current = plans_by_study(config)
    elif latest:
        last = [study for study, name in latest.studies.items() if name == latest.last]
        current = {s: plan for s, plan in known.items() if s in last or not other_studies}
        if changed := next((plan for plan in current.values() if plan.overrides), None):
            raise InputError(
                f"{changed.source} last ran with --set {changed.overrides[0]}, so it may need more "
                "than that call did. Name the config: paretolab clean CONFIG"
            )
    else:
        raise InputError(
            "It is not recorded which config ran here last. Name it: paretolab clean CONFIG"
        )
    with ExitStack() as held:
        if answer:
            check_writable()
            held.callback(take_folder(say).release)
        items = _unneeded(current, other_studies, say) | _leftovers(latest, cache)
        items = _without_needed(items, current if other_studies else known | current, say)
        items = _without_edited(items, current, say)
        if not items:
            say("There is nothing to remove.")
            return
        sizes = {name: item.size() for name, item in items.items()}
        for name, size in sizes.items():
            say(f"{size_text(size):>13}  {name}")
        chosen = answer() if answer else "leave"
        if chosen == "leave":
            say("Nothing was removed.")
            return

        before = set(entries())
        for job in (job for item in items.values() for job in item.jobs):
            retire(job)
        retired = set(entries()) - before
        Job("track").manifest.unlink(missing_ok=True)
        if other_studies:
            _forget_other_studies(current, latest)
        if chosen == "set aside":
            say(
                f"Nothing was deleted, as nobody was asked. {len(retired)} result(s) went to "
                f"{SET_ASIDE}, and come back when a config asks for them. --yes deletes them."
            )
            return
        doomed = retired.union(*(item.entries for item in items.values()))
        _delete(sorted(doomed, key=str), [p for item in items.values() for p in item.state], say)
        say(f"Removed {size_text(sum(sizes.values()))}. MLflow keeps its copies.")


def _unneeded(
    current: Mapping[str, Plan], other_studies: bool, say: Callable[[str], None]
) -> dict[str, _Item]:
    """By a name for the user. Only folders that a job is known to have written count."""
    items: dict[str, _Item] = {}
    for job in _jobs_on_disk():
        plan = current.get(job.study)
        if (job.key in plan.tasks) if plan else not other_studies:
            continue
        item = items.setdefault(str(job.folder), _Item())
        item.jobs.append(job)
        item.state += [job.journals] * (job.stage in layout.TRAINING_STAGES)
        item.state += [job.folder / layout.MLFLOW_LINKS, job.figures] * (job.stage == "report")
        for part in job.with_later_stages():
            item.state += [part.log, part.benchmark, part.failure, part.checkpoint, part.receipt]
            item.state.append(part.claim.with_suffix(".lock"))
    for job, entry in entries():
        if job.study in (*current, "") or other_studies:
            if entry.is_symlink() or _own_files(job, entry):
                items[str(entry)] = _Item(entries=[(job, entry)])
            else:
                say(_yours(entry))
    return items


def _jobs_on_disk() -> Iterator[Job]:
    yield from layout.trainings_on_disk()
    winners = sorted(Path().glob(str(Job.pattern("tune").manifest)))
    yield from (Job("tune", path.parts[1], path.parts[3]) for path in winners)
    datasets = (Job("dataset", f.parts[1], f.name) for f in sorted(RESULTS.glob("*/dataset/*/")))
    yield from (job for job in datasets if job.manifest.exists() or job.log.exists())
    for study in sorted(folder.name for folder in RESULTS.glob("*/")):
        jobs = (Job(stage, study) for stage in ("select", *layout.SUMMARY_STAGES))
        yield from (job for job in jobs if job.manifest.exists())


def _leftovers(latest: LatestPlans | None, cache: bool) -> dict[str, _Item]:
    plans = sorted(layout.PLANS.glob("[!.]*.json"))
    found = {
        "half-written files": [p for f in (RESULTS, layout.STATE) for p in f.rglob(".partial-*")],
        "checkpoints that were set aside": list(layout.CHECKPOINTS.rglob("*.set-aside")),
        "earlier plans": [p for p in plans if latest and p.name not in latest.studies.values()],
        str(layout.CACHE): list(layout.CACHE.glob("*")) if cache else [],
    }
    return {name: _Item(state=paths) for name, paths in found.items() if paths}


def _without_needed(
    items: dict[str, _Item], kept: Mapping[str, Plan], say: Callable[[str], None]
) -> dict[str, _Item]:
    """A study may start from the weights of a run that no config has, or take that run over."""
    inputs = paths_of_inputs(plan.tasks[j.key] for s, plan in kept.items() for j in plan.jobs_of(s))
    returning = {
        folder
        for study, review in reviews_of(kept).items()
        for key, stored in review.returning.items()
        if Job.from_key(key).study == study
        for folder in (stored.folder, stored.folder.parent)
    }
    spared = {}
    for name, item in items.items():
        if any(path.resolve() in inputs for path in item.paths()):
            spared[name] = "which holds an input of a current study"
        elif not returning.isdisjoint(item.paths()):
            spared[name] = "which the next run takes over"
    for name, reason in spared.items():
        say(f"Keeping {name}, {reason}.")
    return {name: item for name, item in items.items() if name not in spared}


def _without_edited(
    items: dict[str, _Item], current: Mapping[str, Plan], say: Callable[[str], None]
) -> dict[str, _Item]:
    """An edit that has not run yet, such as an undo, may ask for any result of its studies."""
    edited = {study for study, plan in current.items() if plan.edited}
    for study in sorted(edited):
        source = current[study].source
        say(
            f"Keeping the results of {study}, as {source} has been edited since it ran. To go by "
            f"it as it is now: paretolab clean {source}"
        )
    return {name: item for name, item in items.items() if edited.isdisjoint(item.studies())}


def _own_files(job: Job, folder: Path) -> list[Path]:
    """What paretolab wrote there and nobody has changed, each manifest before its files."""
    manifests = [folder / job.manifest.name]
    if job.stage == "train":
        manifests += [folder / stage / job.at(stage).manifest.name for stage in RUN_STAGES[1:]]
    own = []
    for path in () if folder.is_symlink() else manifests:
        with suppress(InputError, OSError):
            files = {path.parent / n: sha256 for n, sha256 in Manifest.read(path).files.items()}
            inside = (file for file in files if file.resolve().is_relative_to(folder.resolve()))
            own += [path, *(file for file in inside if has_hash(file, files[file]))]
    if job.stage in KEPT_STAGES and not folder.is_symlink():
        own += [path for name in BYSTANDERS for path in folder.rglob(name) if path not in own]
    return own


def _delete(doomed: list[tuple[Job, Path]], state: list[Path], say: Callable[[str], None]) -> None:
    for job, entry in doomed:
        logs = [entry.with_suffix(path.suffix) for path in (job.log, job.benchmark)]
        for path in (*logs, *([entry] if entry.is_symlink() else _own_files(job, entry))):
            _remove(path)
        for folder in sorted(entry.rglob("*/"), reverse=True):
            remove_empty_folders(folder)
        if entry.exists():
            say(_yours(entry))
    for path in state:
        _remove(path)


def _yours(entry: Path) -> str:
    return f"Keeping {entry} ({size_text(size_of(entry))}), whose files may be your own."


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    remove_empty_folders(path.parent)


def _forget_other_studies(current: Mapping[str, Plan], latest: LatestPlans | None) -> None:
    from paretolab.report.index_page import write_index_page

    if latest:
        studies = {study: name for study, name in latest.studies.items() if study in current}
        LatestPlans(studies=studies, last=latest.last).write(layout.LATEST_PLANS)
    index = Job("index")
    if layout.INDEX.exists() and (made := Manifest.find(index.manifest)):
        write_receipt(index, made)
        set_files_aside(index, users_versions(index, [layout.REPORT]))
        write_index_page()
        made = made.model_copy(update={"files": {layout.REPORT: file_hash(layout.INDEX)}})
        made.write(index.manifest)
