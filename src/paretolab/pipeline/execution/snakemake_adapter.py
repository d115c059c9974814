"""The one module that knows the insides of Snakemake and of its Slurm plugin.

pyproject.toml caps both versions for the sake of the private names here.
"""

import logging
import re
import shlex
import sys
import uuid
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from paretolab.pipeline.cluster.retries import FailedAttempt
from paretolab.pipeline.cluster.slurm import on
from paretolab.storage.layout import STAGES, Job

_LOCKS = Path(".snakemake/locks")
_SLURM_PLUGIN = "snakemake_executor_plugin_slurm"


class Snakemake:
    """One call of Snakemake. The arguments are the Snakefile's own globals."""

    def __init__(self, workflow: Any, io_file: Callable[[str], str]) -> None:
        self._workflow = workflow
        self._io_file = io_file

    @property
    def is_main_process(self) -> bool:
        return bool(self._workflow.is_main_process)

    @property
    def is_module(self) -> bool:
        return not self._workflow.modifier.is_main_snakefile()

    @property
    def has_prefix(self) -> bool:
        return bool(self._workflow.modifier.path_modifier.prefix)

    @property
    def main_snakefile(self) -> Path:
        return Path(self._workflow.main_snakefile)

    @property
    def config_files(self) -> list[Path]:
        return [Path(file) for file in self._workflow.overwrite_configfiles]

    @property
    def config_overrides(self) -> dict[str, Any]:
        return dict(self._workflow.config_settings.config)

    # What follows is known only once Snakemake has begun to build its DAG.

    @property
    def executes(self) -> bool:
        """False for a dry run, and for such calls as --report and --summary."""
        return self._workflow.execution_settings is not None and not self._workflow.dryrun

    @property
    def only_inspects(self) -> bool:
        """As for --report."""
        return self._workflow.execution_settings is None

    @property
    def only_touches(self) -> bool:
        return self.executes and bool(self._workflow.touch)

    def is_forced(self, job: Job) -> bool:
        dag, path = self._workflow.dag, str(job.manifest)
        return path in dag.forcefiles or any(rule.is_producer(path) for rule in dag.forcerules)

    def decide_reruns(self, spared: Iterable[Job], redone: Iterable[Job]) -> None:
        """In place of Snakemake's own records, which know neither manifests nor content."""
        dag, persistence = self._workflow.dag, self._workflow.persistence
        dag.forcefiles.update(str(job.manifest) for job in redone)
        outputs = {str(job.manifest): job for job in spared}

        def unless_spared(changed: Callable[..., Any], unchanged: object) -> Callable[..., Any]:
            return lambda job, *more, **named: (
                changed(job, *more, **named) if outputs.keys().isdisjoint(job.output) else unchanged
            )

        persistence.params_changed = unless_spared(persistence.params_changed, False)
        for name in ("input_changed", "code_changed", "software_stack_changed"):
            setattr(persistence, name, unless_spared(getattr(persistence, name), ()))
        # A manifest is written whole and last, whatever a killed Snakemake had noted.
        figures = (str(job.figures) for job in outputs.values() if job.stage == "report")
        for path in persistence._filter_incomplete_keys([*outputs, *figures]):
            persistence.cleanup_metadata(self._io_file(path))

    def before_jobs_start(self, action: Callable[[list[Job]], None]) -> None:
        """Call `action` once the DAG is whole, with the jobs that are going to run."""
        dag, seen = self._workflow.dag, set[Job]()

        def process() -> None:  # again after each checkpoint rule of a user's workflow
            jobs = [job for job in _own_jobs(dag.needrun_jobs()) if job not in seen]
            seen.update(jobs)
            action(jobs)

        dag.dag_processors.append(SimpleNamespace(process=process))

    def keep_groups_linear(self) -> None:
        """After each job, Snakemake asks whether a group is ready by walking all its inputs."""
        dag = self._workflow.dag
        ready = dag._ready

        def ready_unless_plainly_not(job: Any) -> bool:
            group = dag._group.get(job)
            waiting = group and any(dag._n_until_ready[part] >= len(group.jobs) for part in group)
            return not waiting and ready(job)

        dag._ready = ready_unless_plainly_not

    def clear_locks(self) -> None:
        for lock in _LOCKS.glob("*.lock"):
            lock.unlink(missing_ok=True)

    def name_slurm_jobs(self) -> str:
        """Return what their names will start with, or nothing if no job goes to Slurm."""
        settings = self._workflow.executor_settings
        if not hasattr(settings, "jobname_prefix"):
            return ""
        name = f"{(settings.jobname_prefix or 'paretolab')[:40]}-{uuid.uuid4().hex[:8]}"
        settings.jobname_prefix = name
        return name

    def slurm_clusters(self) -> set[str]:
        """What each job that is going to run gives to sbatch's --clusters, if anything."""
        requests = (job.resources for job in self._workflow.dag.needrun_jobs() if not job.is_local)
        keys = ("cluster", "clusters", "slurm_cluster")
        return {str(next(filter(None, map(asked.get, keys)), "")) for asked in requests}

    def translate_slurm_states(
        self,
        clusters: Callable[[], Collection[str]],
        translate: Callable[[dict[str, str]], dict[str, str]],
    ) -> None:
        """Stand between the plugin and Slurm's answers, which give each job's state by its id."""
        plugin: Any = sys.modules[_SLURM_PLUGIN]
        query = plugin.query_job_status

        async def query_and_translate(command: str, logger: Any) -> tuple[Any, Any]:
            commands = [command]  # for sacct the plugin asks every cluster itself
            if command.startswith("squeue"):
                commands = [shlex.join([*shlex.split(command), *on(name)]) for name in clusters()]
            states, total_s = dict[str, str](), 0.0
            for one in commands:
                answer, seconds = await query(one, logger)
                if answer is None:
                    return None, None
                states, total_s = states | answer, total_s + seconds
            states = translate(states)
            if self._workflow.executor_settings.requeue:  # it would wait for a requeue that is not
                states = {k: v.replace("NODE_FAIL", "BOOT_FAIL") for k, v in states.items()}
            return states, total_s

        plugin.query_job_status = query_and_translate

    def review_failures(self, is_final: Callable[[FailedAttempt], bool]) -> None:
        """Snakemake retries every failure alike, and has no hook for one but the executor's."""
        executor = self._workflow.scheduler._executor
        report, refusals = executor.report_job_error, dict[str, str]()

        def note_refusal(record: logging.LogRecord) -> bool:
            """The plugin logs why sbatch refused an array, and tells each job only that it did."""
            if tasks := re.search(r"array job submission (\(tasks \S+\))", str(record.msg)):
                refusals[tasks[1]] = str(record.msg)
            return True

        def review_and_report(submitted: Any, msg: str | None = None, **details: Any) -> None:
            failed = submitted.job
            tasks = re.search(r"\(tasks \S+\)", msg or "")
            attempt = FailedAttempt(
                jobs=_own_jobs(failed if failed.is_group() else [failed]),
                number=failed.attempt,
                said=(tasks and refusals.get(tasks[0])) or msg or "",
                slurm_id=submitted.external_jobid or "",
                slurm_log=(submitted.aux or {}).get("slurm_logfile"),
            )
            if attempt.jobs and is_final(attempt):
                failed.attempt = failed.restart_times + 1
            report(submitted, msg, **details)

        executor.logger.addFilter(note_refusal)
        executor.report_job_error = review_and_report


def _own_jobs(scheduled: Iterable[Any]) -> list[Job]:
    """A user's own rule may have a param `job` too."""
    keys = ((job.params.get("job"), job.output) for job in scheduled)
    named = ((Job.from_key(key), output) for key, output in keys if isinstance(key, str) and key)
    return [job for job, output in named if job.stage in STAGES and str(job.manifest) in output]
