"""What the Snakefile asks of the package, so that its rules stay thin."""

import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from paretolab.pipeline.failures import describe, failures_since
from paretolab.pipeline.guards import check_folder, check_inputs_survive
from paretolab.pipeline.packaged import DEMO
from paretolab.pipeline.plan import Plan, Task, make_plan
from paretolab.pipeline.provenance import source_hash
from paretolab.pipeline.yaml_file import read_yaml
from paretolab.study.errors import InputError
from paretolab.study.files import value_hash
from paretolab.study.layout import PLANS, Job
from paretolab.study.records import Manifest
from paretolab.tracking.store import DATABASE, chosen_uri
from paretolab.tracking.watcher import Watcher

CONFIG_VARIABLE = "PARETOLAB_CONFIG"
"""Set by `paretolab run`, which then tells the user of failures and warnings itself."""

# Snakemake knows fingerprints only while it has its own records, and never sees the files that a
# manifest lists. So every job has this input, which counts as newer for those that are stale.
_CLOCK = Path(".snakemake/clock")


class Rule:
    """One stage's paths, with wildcards, and its functions of those wildcards."""

    def __init__(self, plan: Plan, pattern: Job, inputs: Callable[[str], list[str]]) -> None:
        self._plan = plan
        self._key = pattern.key
        self.output = str(pattern.manifest)
        self.log = str(pattern.log)
        self.benchmark = str(pattern.benchmark)
        self.input = lambda wildcards: inputs(self.key(wildcards))
        self.fingerprint = self._from_task(lambda task: task.fingerprint)
        self.threads = self._from_task(lambda task: task.threads)
        self.mem_mb = self._from_task(lambda task: task.mem_mb)
        self.runtime = self._from_task(lambda task: task.runtime_min)

    def key(self, wildcards: Any) -> str:
        return self._key.format(**wildcards)

    def _from_task(self, get: Callable[[Task], Any]) -> Callable[[Any], Any]:
        return lambda wildcards: get(self._plan.tasks[self.key(wildcards)])


class Pipeline:
    """The plan for one call of Snakemake. The arguments are the Snakefile's own globals."""

    def __init__(
        self, workflow: Any, config: dict[str, Any], ancient: Callable[[str], str]
    ) -> None:
        self._started = datetime.now(UTC)
        self._ancient = ancient
        self._watcher: Watcher | None = None
        self._stale: set[str] = set()
        try:
            self.plan = make_plan(*_read_config(workflow, config))
            if workflow.is_main_process:
                self._stale, warning = review_results(self.plan)
                self._tell(warning)
        except InputError as error:
            print(error, file=sys.stderr)
            raise SystemExit(2) from None

        _CLOCK.mkdir(parents=True, exist_ok=True)
        if self._stale:
            _CLOCK.touch()
        plan_file = PLANS / f"{value_hash(self.plan.model_dump_json())[:16]}.json"
        if not workflow.output_settings.dryrun and not plan_file.exists():
            self.plan.write(plan_file)
        os.environ.update(PARETOLAB_PYTHON=sys.executable, PARETOLAB_PLAN=str(plan_file))
        self.target = str(Job.from_key(list(self.plan.tasks)[-1]).manifest)

    def rule(self, stage: str, study: str = "", item: str = "") -> Rule:
        return Rule(self.plan, Job(stage, study, item), self._inputs)

    def on_start(self) -> None:
        if self.plan.config.tracking != "none":
            self._watcher = Watcher(live=self.plan.config.tracking == "live")

    def on_success(self) -> None:
        if self._watcher:
            self._watcher.close(synced=Job("track").manifest.exists())
        self._tell("\n".join(tracking_warnings(self._started)))

    def on_error(self) -> None:
        if self._watcher:
            self._watcher.close(synced=False)
        self._tell(describe(failures_since(self._started)))

    def _inputs(self, key: str) -> list[str]:
        manifests = [str(Job.from_key(other).manifest) for other in self.plan.tasks[key].after]
        return [*manifests, str(_CLOCK) if key in self._stale else self._ancient(str(_CLOCK))]

    @staticmethod
    def _tell(text: str) -> None:
        if text and CONFIG_VARIABLE not in os.environ:
            print(text, file=sys.stderr)


def review_results(plan: Plan, command: str = "snakemake ...") -> tuple[set[str], str]:
    """The jobs whose results no longer stand, and a warning if kept runs came from other code.

    Raises `InputError` if the plan would destroy a user's file. `command` takes Snakemake's flags.
    """
    check_folder()
    check_inputs_survive(plan.tasks)
    stale = set()
    other_source = 0
    for key, task in plan.tasks.items():
        job = Job.from_key(key)
        if manifest := Manifest.find(job.manifest):
            if not _stands(job, task, manifest):
                stale.add(key)
            elif job.stage == "train":
                other_source += manifest.provenance.source_sha256 != source_hash()
    warning = (
        f"{other_source} finished run(s) came from other source code, and are kept. "
        f"To train every run again: {command} --forcerun train"
    )
    return stale, warning if other_source else ""


def _stands(job: Job, task: Task, manifest: Manifest) -> bool:
    # Snakemake would not notice a deleted result behind a finished one. A deleted dataset is
    # left until something needs it, because building it again means training again.
    earlier = [other for other in map(Job.from_key, task.after) if other.stage != "dataset"]
    needed = [*(job.folder / name for name in manifest.files), *(e.manifest for e in earlier)]
    if job.stage == "track" and (manifest.notes or not (chosen_uri() or DATABASE.exists())):
        return False
    return manifest.fingerprint == task.fingerprint and all(path.exists() for path in needed)


def tracking_warnings(since: datetime) -> list[str]:
    stamp = Manifest.find(Job("track").manifest)
    return stamp.notes if stamp and stamp.finished >= since else []


def _read_config(workflow: Any, config: dict[str, Any]) -> tuple[Any, Path]:
    """Files are read again here, because Snakemake's reader lets a repeated key pass."""
    files = [Path(file) for file in workflow.overwrite_configfiles]
    if CONFIG_VARIABLE in os.environ:
        files.insert(0, Path(os.environ[CONFIG_VARIABLE]))
    if not files and "studies" in config:
        return config, Path("config")
    files = files or [DEMO]
    merged: dict[str, Any] = {}
    for file in files:
        content = read_yaml(file)
        if not isinstance(content, dict):
            return content, file
        merged |= content
    return merged | dict(workflow.config_settings.config), files[-1]
