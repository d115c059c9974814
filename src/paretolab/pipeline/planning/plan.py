"""The jobs that a config asks for, each with its fingerprint and resources."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, InstanceOf

from paretolab.errors import InputError
from paretolab.io.files import user_path, value_hash
from paretolab.io.sources import content_hash
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.planning.added_settings import KnownSettings
from paretolab.pipeline.planning.config import Config, StudySpec, check_config
from paretolab.pipeline.planning.fingerprints import Recipe
from paretolab.pipeline.planning.overrides import overridden
from paretolab.pipeline.planning.plugins import allow_imports_from, domain_path
from paretolab.pipeline.planning.probing import suitable
from paretolab.pipeline.planning.provenance import outside_code
from paretolab.pipeline.planning.space import Tuning
from paretolab.pipeline.planning.validation import located
from paretolab.storage.layout import KNOWN_SETTINGS, METHOD_STAGES, RESULTS, Job
from paretolab.storage.records import InputFile, Record
from paretolab.storage.tuning import TUNED
from paretolab.study.domain import Domain, Needs
from paretolab.study.method import Method

# Raise the revision when the tables or reports would now come out differently.
_SUMMARIES = Needs(revision=3, mem_mb=1000, runtime_min=15)
SCORING = "validation."
"""Starts the keys of the files that a trial reads to score what it has trained."""


class Task(BaseModel):
    """What a job depends on and asks for."""

    fingerprint: str
    settings: dict[str, Any]
    files: dict[str, InputFile]
    after: list[str]
    """The keys of the jobs whose results it reads."""
    threads: int
    mem_mb: int
    runtime_min: int
    gpus: int = 0
    outside_code: dict[str, str] = {}
    """The hash of each user's module that it runs. This is no part of its fingerprint."""
    work: str = ""
    """The second key, without names."""
    recipe: InstanceOf[Recipe] | None = Field(None, exclude=True)
    """A plan that was read from a file has none."""
    domain: str = ""

    @property
    def results_read(self) -> list[str]:
        """`after` without the datasets, which count by their fingerprints alone."""
        return [key for key in self.after if not key.startswith("dataset/")]


class Plan(Record):
    config: Config
    import_folders: list[str]
    tasks: dict[str, Task]
    """By job key, each after those that it reads."""
    source: str = ""
    """The config's path, for messages."""
    source_hash: str = ""
    """Of the values in that file, if it is one."""
    known_settings: KnownSettings = KnownSettings()
    overrides: list[str] = []  # noqa: RUF012
    """What `--set` replaced of the config."""
    only: str = ""
    """The key of the one job that was asked for, which takes over no earlier result."""

    notes: list[str] = []  # noqa: RUF012 - pydantic copies it
    """On methods' settings, each with its place in the config."""
    changes: list[str] = Field([], exclude=True)
    """The input files that have changed since its config last ran."""
    doubts: list[str] = Field([], exclude=True)
    """Why it may no longer hold."""
    edited: bool = Field(False, exclude=True)
    """Whether its config has been edited since."""

    def jobs_of(self, study: str) -> list[Job]:
        return [Job.from_key(key) for key in self.tasks if key.split("/")[1:2] == [study]]

    def changed_inputs(self) -> dict[str, str]:
        """For each input file that is no longer what was planned for, a sentence that says so."""
        changed = {}
        for source, sha256 in {
            file.source: file.sha256 for task in self.tasks.values() for file in task.files.values()
        }.items():
            try:
                if content_hash(source) != sha256:
                    changed[source] = f"{source}: it has changed since the last workflow started."
            except InputError as error:
                changed[source] = str(error)
        return changed


def make_plan(data: Any, source: Path, overrides: Sequence[str] = ()) -> Plan:
    """Check a config and all the files that it names, which start at the working directory.

    Each of `overrides` is a `KEY=VALUE` that replaces the config's.
    """
    import_folders = [str(Path.cwd()), str(source.absolute().parent)]
    allow_imports_from(import_folders)
    name = _shortest(source)
    data, notes = overridden(data, overrides) if overrides else (data, [])
    config = check_config(data, f"{name} with --set" if overrides else name)
    plan = plan_config(config, import_folders, name)
    in_file = config_in(source)  # `data` may be merged from several files and from `--config`
    return plan.model_copy(
        update={
            "overrides": list(overrides),
            "notes": notes + plan.notes,
            "source_hash": value_hash(in_file) if in_file else "",
        }
    )


def config_in(source: Path) -> dict[str, Any]:
    """Empty if it cannot be read, or is a Snakefile that holds its config."""
    with suppress(InputError):
        if source.suffix in (".yaml", ".yml", ".json"):
            return data if isinstance(data := read_yaml(source), dict) else {}
    return {}


def plan_config(config: Config, import_folders: list[str], source: str) -> Plan:
    """From the input files and the code as they are now."""
    planner = _Planner()
    known = KnownSettings.find(KNOWN_SETTINGS) or KnownSettings()
    with known.marking():
        reports = [planner.add_study(*named) for named in config.studies.items()]
    index = planner.add(Job("index"), _SUMMARIES, after=reports)
    if config.tracking != "none":
        planner.add(Job("track"), Needs(runtime_min=120), after=[index])
    return Plan(
        config=config,
        import_folders=import_folders,
        tasks=planner.tasks,
        source=source,
        known_settings=known,
        notes=list(planner.notes),
    )


def result_settings(method: Method) -> dict[str, Any]:
    """A method's settings, without those that only ask the cluster for resources."""
    return method.model_dump(mode="json", exclude={"mem_mb", "runtime"})


def _shortest(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


class _Planner:
    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.notes: dict[str, None] = {}
        self._content_hash = cache(_content_hash)

    def add_study(self, name: str, study: StudySpec) -> Job:
        """Add every job of a study, and return its last."""
        domain = study.load_domain()
        scored: list[Job] = []
        known = len(self.tasks)
        code = {"": outside_code(domain)}
        for method_name, spec in study.methods.items():
            probes = study.probes(method_name)
            code[method_name] = outside_code(domain, *probes)
            with located(spec.where):
                method, *_ = probes = suitable(probes, domain)
                self.notes |= {
                    f"{spec.where}: {note}": None for note in domain.method_notes(method)
                }
                train = _covering([training_needs(domain, spec.algorithm, m) for m in probes])
                later = {"evaluate": _covering([domain.evaluate_needs(m) for m in probes])}
                if estimating := [needs for m in probes if (needs := domain.ope_needs(m))]:
                    later["ope"] = _covering(estimating)
                self._hashed(method.files())
            with located(study.where):
                tuned = []
                if spec.tune:
                    scoring = _covering([domain.validation_needs(m) for m in probes])
                    search = Job("tune", name, method_name)
                    tuned.append(self._add_search(search, spec.tune, train, scoring, domain))
                    train = replace(train, settings={**train.settings, TUNED: [*spec.tune.space]})
                for seed in study.seeds:
                    run = self._add_reader(
                        Job.of_run(name, method_name, seed), train, domain, tuned
                    )
                    scored += [
                        self._add_reader(run.at(stage), needs, domain, [run])
                        for stage, needs in later.items()
                    ]

        results = [self.add(Job("collect", name), _SUMMARIES, after=scored)]
        selections = []
        with located(study.where):
            if picking := domain.select_needs():
                estimated = [job for job in scored if job.stage == "ope"]
                selections.append(self._add_reader(Job("select", name), picking, domain, estimated))
            if test := domain.pareto_test():
                directions = {key: domain.metrics()[key].direction for key in test.objectives}
                needs = replace(
                    _SUMMARIES,
                    settings={
                        "objectives": directions,
                        "case": test.case,
                        "reference": study.reference,
                    },
                    datasets=() if study.reference else test.datasets,
                )
                evaluations = [job for job in scored if job.stage == "evaluate"]
                after = [*results, *evaluations]
                results.append(self._add_reader(Job("pareto", name), needs, domain, after))
            shown = {"domain": study.domain, "study": domain.as_json(), "notes": domain.notes()}
        for job in map(Job.from_key, islice(reversed(self.tasks), len(self.tasks) - known)):
            self.tasks[job.key].domain = domain_path(study.domain)
            self.tasks[job.key].outside_code = code[
                job.method if job.stage in METHOD_STAGES else ""
            ]
        compared: dict[str, Any] = {
            "directions": [[key, metric.direction] for key, metric in domain.metrics().items()],
            "sweeps": {sweep: sorted(members) for sweep, members in study.sweeps().items()},
        }
        if environments := domain.environments():
            compared["environments"] = list(map(asdict, environments))
        summary = self.add(Job("summarize", name), replace(_SUMMARIES, settings=compared), results)
        return self.add(
            Job("report", name), replace(_SUMMARIES, settings=shown), [summary, *selections]
        )

    def add(self, job: Job, needs: Needs, after: Iterable[Job]) -> Job:
        files = self._hashed(needs.files)
        recipe = Recipe.of(needs.settings, files, needs.revision)
        upstream = {earlier.key: self.tasks[earlier.key].fingerprint for earlier in after}
        self.tasks[job.key] = Task(
            fingerprint=recipe.fingerprint(job, upstream.items()),
            work=recipe.work(job),
            recipe=recipe,
            settings=dict(needs.settings),
            files=files,
            after=list(upstream),
            threads=needs.threads,
            mem_mb=needs.mem_mb,
            runtime_min=needs.runtime_min,
            gpus=needs.gpus,
        )
        return job

    def _add_search(
        self, search: Job, tuning: Tuning, train: Needs, scoring: Needs, domain: Domain
    ) -> Job:
        """No trial depends on how many there are, so more can follow."""
        settings = {
            **train.settings,
            TUNED: [*tuning.space],
            "tune": tuning.model_dump(mode="json", exclude={"trials"}),
            "validation": [dict(scoring.settings), scoring.revision],
        }
        needs = replace(
            train,
            settings=settings,
            files={**train.files, **{SCORING + key: file for key, file in scoring.files.items()}},
            datasets=(*train.datasets, *scoring.datasets),
            threads=max(train.threads, scoring.threads),
            mem_mb=max(train.mem_mb, scoring.mem_mb),
            runtime_min=tuning.seeds * (train.runtime_min + scoring.runtime_min),
        )
        trials = [Job.of_trial(search.study, search.method, n) for n in range(tuning.trials)]
        for trial in trials:  # the latest that it knows have themselves waited for all the others
            latest = tuning.known_to(trial.trial)[-tuning.parallel :]
            self._add_reader(trial, needs, domain, [trials[number] for number in latest])
        return self.add(search, Needs(mem_mb=1000, runtime_min=15), trials)

    def _add_reader(
        self,
        job: Job,
        needs: Needs,
        domain: Domain,
        after: Iterable[Job] = (),
        waiting: tuple[Job, ...] = (),
    ) -> Job:
        """Add a job after the datasets that it reads, and those that they read."""
        datasets = [Job("dataset", job.study, name) for name in sorted(set(needs.datasets))]
        for dataset in datasets:
            if dataset in waiting:
                raise InputError(f"the dataset '{dataset.item}' depends on itself.")
            if dataset.key not in self.tasks:
                own = domain.dataset_needs(dataset.item)
                self._add_reader(dataset, own, domain, waiting=(*waiting, dataset))
        return self.add(job, needs, [*after, *datasets])

    def _hashed(self, files: Mapping[str, str]) -> dict[str, InputFile]:
        return {k: InputFile(source=s, sha256=self._content_hash(s)) for k, s in files.items()}


def _content_hash(source: str) -> str:
    path = user_path(source).absolute()
    if path.is_relative_to(RESULTS.absolute()) and not path.exists():
        raise InputError(
            f"{source}: no such file. If its run is set aside or unfinished, run once without what "
            "reads it. Otherwise correct the path."
        )
    return content_hash(source)


def _covering(needs: Sequence[Needs]) -> Needs:
    """The first, with all that any of them reads and the most that any asks for."""
    files = {key: source for each in needs for key, source in each.files.items()}
    if any(each.files != files for each in needs):
        raise InputError("a setting that decides which files are read cannot be tuned. Sweep it.")
    resources = ("threads", "mem_mb", "runtime_min", "gpus")
    most: dict[str, Any] = {name: max(getattr(each, name) for each in needs) for name in resources}
    datasets = tuple({name: None for each in needs for name in each.datasets})
    return replace(needs[0], datasets=datasets, **most)


def training_needs(domain: Domain, algorithm: str, method: Method) -> Needs:
    needs = domain.train_needs(method)
    return replace(
        needs,
        settings={
            "algorithm": algorithm,
            "revision": method.revision,
            "method": result_settings(method),
            "study": dict(needs.settings),
        },
        files={**needs.files, **method.files()},
        threads=max(needs.threads, method.threads),
        mem_mb=method.mem_mb or needs.mem_mb,
        runtime_min=method.runtime or needs.runtime_min,
        gpus=max(needs.gpus, method.gpus()),
    )
