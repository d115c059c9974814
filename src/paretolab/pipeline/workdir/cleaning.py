"""Finding and removing what no current study needs."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.pipeline.planning.plan import Plan
from paretolab.pipeline.workdir.ownership import take_folder
from paretolab.pipeline.workdir.saved_plans import LatestPlans, plans_by_study
from paretolab.storage import layout
from paretolab.storage.layout import RESULTS, RUN_STAGES, Job, runs_on_disk
from paretolab.storage.records import Manifest

_SUMMARIES = ("collect", "summarize", "report")


def clean(
    config: tuple[object, Path] | None,
    say: Callable[[str], None],
    agreed: Callable[[], bool],
    other_studies: bool = False,
    cache: bool = False,
) -> None:
    """List what would go, and remove it if `agreed`. Raises `InputError` if a workflow runs."""
    known = plans_by_study() if not config or any(layout.PLANS.glob("*.json")) else {}
    latest = LatestPlans.find(layout.LATEST_PLANS)
    if config:
        current = plans_by_study(config)
    elif latest:
        last = [study for study, name in latest.studies.items() if name == latest.last]
        current = {s: plan for s, plan in known.items() if s in last or not other_studies}
    else:
        raise InputError(
            "It is not recorded which config ran here last. Name it: paretolab clean CONFIG"
        )
    claim = take_folder(say)
    try:
        kept = current if other_studies else known | current
        doomed = _unneeded(current, other_studies) | _leftovers(latest, cache)
        doomed = _without_inputs(doomed, kept, say)
        if not doomed:
            say("There is nothing to remove.")
            return
        sizes = {name: sum(map(_size, paths)) for name, paths in doomed.items()}
        for name, size in sizes.items():
            say(f"{size / 1e6:10.1f} MB  {name}")
        if not agreed():
            say("Nothing was removed.")
            return
        for paths in doomed.values():
            for path in paths:
                _remove(path)
        if other_studies:
            _forget_other_studies(current, latest)
        say(f"Removed {sum(sizes.values()) / 1e6:.1f} MB. MLflow keeps its copies.")
    finally:
        claim.release()


def _unneeded(current: Mapping[str, Plan], other_studies: bool) -> dict[str, list[Path]]:
    """By a name for the user. Only folders that a job is known to have written count."""
    doomed: dict[str, list[Path]] = {}
    for job in _jobs_on_disk():
        plan = current.get(job.study)
        if (job.key in plan.tasks) if plan else not other_studies:
            continue
        parts = [job.at(stage) for stage in RUN_STAGES] if job.stage == "train" else [job]
        paths = [job.manifest]  # first, so that an interrupted removal leaves nothing whole
        if job.stage in _SUMMARIES:
            paths += [job.folder / name for name in Manifest.read(job.manifest).files]
            if job.stage == "report":
                paths += [job.folder / layout.PAPER, job.folder / layout.MLFLOW_LINKS]
        else:
            paths += [job.folder, *([job.journals] if job.stage == "train" else [])]
        for part in parts:
            paths += [part.log, part.benchmark, part.failure, part.checkpoint]
            paths.append(part.claim.with_suffix(".lock"))
        doomed.setdefault(str(job.folder), []).extend(paths)
    return doomed


def _jobs_on_disk() -> Iterator[Job]:
    yield from runs_on_disk()
    datasets = (Job("dataset", f.parts[1], f.name) for f in sorted(RESULTS.glob("*/dataset/*/")))
    yield from (job for job in datasets if job.manifest.exists() or job.log.exists())
    for study in sorted(folder.name for folder in RESULTS.glob("*/")):
        jobs = (Job(stage, study) for stage in ("select", "pareto", *_SUMMARIES))
        yield from (job for job in jobs if job.manifest.exists())


def _leftovers(latest: LatestPlans | None, cache: bool) -> dict[str, list[Path]]:
    plans = sorted(layout.PLANS.glob("[!.]*.json"))
    found = {
        "half-written files": [p for f in (RESULTS, layout.STATE) for p in f.rglob(".partial-*")],
        "checkpoints that were set aside": list(layout.CHECKPOINTS.rglob("*.set-aside")),
        "earlier plans": [p for p in plans if latest and p.name not in latest.studies.values()],
        str(layout.CACHE): list(layout.CACHE.glob("*")) if cache else [],
    }
    return {name: paths for name, paths in found.items() if paths}


def _without_inputs(
    doomed: dict[str, list[Path]], kept: Mapping[str, Plan], say: Callable[[str], None]
) -> dict[str, list[Path]]:
    """A study may start from the weights of a run that is no longer in any config."""
    tasks = (plan.tasks[job.key] for study, plan in kept.items() for job in plan.jobs_of(study))
    sources = {file.source for task in tasks for file in task.files.values()}
    inputs = [user_path(source).resolve() for source in sources]
    needed = {*inputs, *(folder for path in inputs for folder in path.parents)}
    spared = [name for name, paths in doomed.items() if any(p.resolve() in needed for p in paths)]
    for name in spared:
        say(f"Keeping {name}, which holds an input of a current study.")
    return {name: paths for name, paths in doomed.items() if name not in spared}


def _forget_other_studies(current: Mapping[str, Plan], latest: LatestPlans | None) -> None:
    from paretolab.report.index_page import write_index_page

    if latest:
        studies = {study: name for study, name in latest.studies.items() if study in current}
        LatestPlans(studies=studies, last=latest.last).write(layout.LATEST_PLANS)
    if layout.INDEX.exists():
        write_index_page()


def _size(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def _remove(path: Path) -> None:
    """With the folders that it leaves empty, below the top one."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    for folder in path.parents[:-2]:
        if folder.is_dir() and not folder.is_symlink() and next(folder.iterdir(), None) is None:
            folder.rmdir()
