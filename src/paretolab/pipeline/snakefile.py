"""What the Snakefile asks of the package, so that its rules stay thin."""

import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from paretolab.errors import InputError
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.cluster.retries import Retries
from paretolab.pipeline.execution.session import Session, tell
from paretolab.pipeline.packaged import DEMO
from paretolab.pipeline.planning.plan import Plan, Task, make_plan
from paretolab.pipeline.planning.provenance import is_other_code
from paretolab.pipeline.workdir.failures import describe, failures_since
from paretolab.pipeline.workdir.guards import check_folder, check_inputs_survive
from paretolab.pipeline.workdir.review import RERUN_VARIABLE, Review, review_results
from paretolab.pipeline.workdir.saved_plans import plan_file
from paretolab.storage.journal import abandon_attempt
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest

__all__ = ["CONFIG_VARIABLE", "Pipeline", "Rule", "review_results", "tracking_warnings"]

CONFIG_VARIABLE = "PARETOLAB_CONFIG"
"""Set by `paretolab run`, which then tells the user of failures and warnings itself."""

# Snakemake knows fingerprints only while it has its own records, and never sees the files that a
# manifest lists. So every job has this input, which counts as newer for those that are stale.
_CLOCK = Path(".snakemake/clock")


class Rule:
    """One stage's paths, with wildcards, and its functions of those wildcards."""

    def __init__(
        self, plan: Plan, pattern: Job, inputs: Callable[[str], list[str]], retries: Retries
    ) -> None:
        self._plan = plan
        self._key = pattern.key
        self._retries = retries
        self.output = str(pattern.manifest)
        self.log = str(pattern.log)
        self.benchmark = str(pattern.benchmark)
        self.input = lambda wildcards: inputs(self.key(wildcards))
        self.fingerprint = self._from_task(lambda task: task.fingerprint)
        self.threads = self._from_task(lambda task: task.threads)
        # Earlier studies first, so that a report comes early. Snakemake's lowest priority is 0.
        ranks = {name: rank for rank, name in enumerate(reversed(plan.config.studies), 1)}
        self.priority = lambda wildcards: ranks[wildcards.study]
        self.gpu = self._from_task(lambda task: task.gpus or None)
        self.mem_mb = self._rising(lambda task: task.mem_mb)
        self.runtime = self._rising(lambda task: task.runtime_min)

    def key(self, wildcards: Any) -> str:
        return self._key.format(**wildcards)

    def _from_task(self, get: Callable[[Task], Any]) -> Callable[[Any], Any]:
        return lambda wildcards: get(self._plan.tasks[self.key(wildcards)])

    def _rising(self, get: Callable[[Task], int]) -> Callable[[Any, int], int]:
        def resource(wildcards: Any, attempt: int) -> int:
            key = self.key(wildcards)
            return get(self._plan.tasks[key]) * self._retries.factor(key, attempt)

        return resource


class Pipeline:
    """The plan for one call of Snakemake. The arguments are the Snakefile's own globals."""

    def __init__(
        self,
        workflow: Any,
        config: dict[str, Any],
        ancient: Callable[[str], str],
        io_file: Callable[[str], str],
    ) -> None:
        self._started = datetime.now(UTC)
        self._workflow = workflow
        self._ancient = ancient
        self._io_file = io_file
        self._retries = Retries(self._started)
        self._session: Session | None = None
        try:
            self.plan = _plan_for(workflow, config)
        except InputError as error:
            tell(str(error))
            raise SystemExit(2) from None

        _CLOCK.mkdir(parents=True, exist_ok=True)
        os.environ.update(PARETOLAB_PYTHON=sys.executable, PARETOLAB_SNAKEMAKE=str(os.getpid()))
        if workflow.is_main_process or "PARETOLAB_PLAN" not in os.environ:
            os.environ["PARETOLAB_PLAN"] = str(plan_file(self.plan))
        *earlier, last = map(Job.from_key, self.plan.tasks)
        self.target = str(last.manifest)
        self.datasets = [str(job.manifest) for job in earlier if job.stage == "dataset"]

    def rule(self, stage: str, study: str = "", item: str = "") -> Rule:
        return Rule(self.plan, Job(stage, study, item), self._inputs, self._retries)

    def on_start(self) -> None:
        if self._session:
            self._retries.watch(self._workflow.scheduler._executor, self._session.stopping)
            self._session.start_tracking()

    def on_success(self) -> None:
        if self._session:
            self._session.end(synced=Job("track").manifest.exists())
        self._tell("\n".join(tracking_warnings(self._started)))

    def on_error(self) -> None:
        if self._session:
            self._session.end()
        self._tell(describe(failures_since(self._started)))

    def _inputs(self, key: str) -> list[str]:
        after = [Job.from_key(other) for other in self.plan.tasks[key].after]
        review = self._review if self._workflow.is_main_process else None
        stale = review is not None and key in review.stale
        clock = str(_CLOCK) if stale else self._ancient(str(_CLOCK))
        if review is None or key not in review.settled:
            return [*(str(job.manifest) for job in after), clock]

        # A dataset that is built again must not take a finished job with it. Snakemake spares
        # only those whose input is ancient and exists, and minds a changed list unless it forgets.
        kept = [job for job in after if job.key in review.manifests]
        if len(kept) < len(after):
            self._forget(str(Job.from_key(key).manifest))
        marks = {"dataset": self._ancient}
        return [*(marks.get(job.stage, str)(str(job.manifest)) for job in kept), clock]

    @cached_property
    def _review(self) -> Review:
        """Made as Snakemake first asks for inputs. Only then is it known what the call is for."""
        workflow = self._workflow
        try:
            if workflow.execution_settings is not None and not workflow.dryrun:
                self._session = Session(workflow, self.plan)
            review = self._review_with_forced()
        except InputError as error:
            tell(str(error))
            os._exit(2)  # Snakemake would wrap any exception in a traceback
        if review.stale:
            _CLOCK.touch()
        # A manifest is written whole and last, whatever a killed Snakemake had noted.
        finished = [str(Job.from_key(key).manifest) for key in review.settled]
        for path in workflow.persistence._filter_incomplete_keys(finished):
            self._forget(path)
        return review

    def _forget(self, output: str) -> None:
        self._workflow.persistence.cleanup_metadata(self._io_file(output))

    def _review_with_forced(self) -> Review:
        dag = self._workflow.dag

        def forced(job: Job) -> bool:
            path = str(job.manifest)
            return path in dag.forcefiles or any(r.is_producer(path) for r in dag.forcerules)

        review = Review(self.plan, forced)
        if os.environ.get(RERUN_VARIABLE, "0") in ("", "0"):
            self._tell(review.warning(f"{RERUN_VARIABLE}=1 snakemake ..."))
            return review
        changed = review.from_other_code()
        review = Review(self.plan, lambda job: job.key in changed or forced(job))
        review.stale |= changed
        if self._session:
            for key, task in self.plan.tasks.items():
                if key.startswith("train/") and key not in review.settled:
                    unwanted = partial(is_other_code, outside_code=task.outside_code)
                    abandon_attempt(Job.from_key(key), unwanted)
        return review

    @staticmethod
    def _tell(text: str) -> None:
        if text and CONFIG_VARIABLE not in os.environ:
            print(text, file=sys.stderr)


def tracking_warnings(since: datetime) -> list[str]:
    stamp = Manifest.find(Job("track").manifest)
    return stamp.notes if stamp and stamp.finished >= since else []


def _plan_for(workflow: Any, config: dict[str, Any]) -> Plan:
    # A cluster job parses the Snakefile again, perhaps after the config has been edited.
    if not workflow.is_main_process and "PARETOLAB_PLAN" in os.environ:
        return Plan.read(Path(os.environ["PARETOLAB_PLAN"]))
    if workflow.modifier.is_main_snakefile():
        plan = make_plan(*_read_config(workflow, config))
    elif workflow.modifier.path_modifier.prefix:
        raise InputError("paretolab's paths are fixed. Remove the module's 'prefix'.")
    else:
        plan = make_plan(config, Path(workflow.main_snakefile))
    if workflow.is_main_process:
        check_folder()
        check_inputs_survive(plan.tasks)
    return plan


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
