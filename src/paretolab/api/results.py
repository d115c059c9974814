"""A working directory's results as DataFrames."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

import pandas as pd

from paretolab.errors import InputError, suggestion
from paretolab.io.files import user_path
from paretolab.io.result_tables import Row, read_table
from paretolab.io.sources import PUBLIC_FILES
from paretolab.storage import layout
from paretolab.storage.integrity import has_hash, is_copy_of_a_study
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest
from paretolab.study.settings import dotted

_SCORES = ("method", "seed", "case", "metric", "value")
_JOINED = ("case", "metric", "step", "value")
"""Columns of the scores and curves, on which a merge with `runs` must not join."""


class Results:
    """Each table has a `study` column, and is checked against its manifest as it is first read."""

    def __init__(self, directory: Path, studies: Mapping[str, Mapping[Job, Manifest]]) -> None:
        self.directory = directory
        self.studies = list(studies)
        self._made = {job: made for jobs in studies.values() for job, made in jobs.items()}

    def __repr__(self) -> str:
        return f"<Results of {', '.join(self.studies)} in {self.directory}>"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each method's statistics over seeds, as in summary.csv."""
        return self._table("summarize", layout.SUMMARY, ("method", "case", "metric", "mean"))

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Each pair of methods with its verdict, as in comparisons.csv."""
        return self._table("summarize", layout.COMPARISONS, ("case", "metric", "method", "other"))

    @cached_property
    def evaluation(self) -> pd.DataFrame:
        """Each run's scores."""
        return self._table("collect", layout.SCORES, _SCORES)

    @cached_property
    def ope(self) -> pd.DataFrame:
        """Each run's off-policy estimates."""
        return self._table("collect", layout.ESTIMATES, ("method", "seed", "estimator", "value"))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """All that training logged."""
        return self._table("train", layout.CURVES, ("method", "seed", "step", "metric", "value"))

    @cached_property
    def front(self) -> pd.DataFrame:
        """Each study's front. An objective's column is empty for studies that lack it."""
        return self._table("pareto", layout.FRONT, ("method", "seed", "case", "label"))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with a column for each setting. The study's start with `study.`."""
        rows = []
        for job, made in self._made.items():
            if job.stage == "train":
                shown = self._made[Job("report", job.study)].settings
                sweeps = self._made[Job("summarize", job.study)].settings["sweeps"]
                own: Row = {
                    "study": job.study,
                    "method": job.method,
                    "seed": job.seed,
                    "domain": shown["domain"],
                    "algorithm": made.settings["algorithm"],
                    "sweep": next((name for name in sweeps if job.method in sweeps[name]), None),
                    "folder": str(self.directory / job.folder),
                    "started": made.started,
                    "finished": made.finished,
                }
                settings = dotted(made.settings["method"]).items()
                taken = {*own, *_JOINED}
                own |= {f"method.{key}" if key in taken else key: value for key, value in settings}
                rows.append(own | dotted(shown["study"], "study."))
        return pd.DataFrame(rows)

    def _table(self, stage: str, name: str, leading: Sequence[str]) -> pd.DataFrame:
        frames = []
        for job, made in self._made.items():
            if job.stage == stage and name in made.files:
                path = self.directory / job.folder / name
                if not has_hash(path, made.files[name]):
                    raise InputError(
                        f"{path}: it changed after it was written, or is missing. "
                        "`paretolab run` makes it again."
                    )
                run = {"method": job.method, "seed": job.seed} if stage == "train" else {}
                if rows := read_table(path):
                    frames.append(pd.DataFrame({"study": job.study, **run, **row} for row in rows))
        if not frames:
            return pd.DataFrame(columns=["study", *leading])
        return pd.concat(frames, ignore_index=True)


def load_results(
    directory: str | PathLike[str] = ".", studies: Iterable[str] | None = None
) -> Results:
    """What the reports in a working directory show: those of all its studies, or of `studies`.

    It needs results/ alone, and imports no domain. It warns of a report that is partial, that is
    older than its runs, or whose input files have changed.
    """
    root = user_path(fspath(directory)).absolute()
    pattern = str(Job.pattern("report").manifest)
    folders = sorted(path.parent.name for path in root.glob(pattern))
    reported = [study for study in folders if not is_copy_of_a_study(study, root)]
    if not reported:
        raise InputError(
            f"{root}: no study has a report here. Name the folder that holds results/. If a "
            "workflow has not finished, `paretolab report` writes one from the runs that have."
        )
    found = {}
    for study in (
        reported if studies is None else [studies] if isinstance(studies, str) else studies
    ):
        if study not in reported:
            raise InputError(
                f"{root}: there is no report of '{study}'. {suggestion(study, reported)}"
            )
        try:
            found[study] = _behind_report(root, study)
        except _Outdated as error:
            _warn(f"{study} is left out, as {error} has changed since its report. Run it again.")
            continue
        for doubt in _doubts(root, study, found[study]):
            _warn(doubt)
    if not found:
        raise InputError(
            f"{root}: every report is older than its runs. `paretolab run` renews them."
        )
    return Results(root, found)


class _Outdated(Exception):
    """With the manifest that is not the one that a report was made from."""


def _behind_report(root: Path, study: str) -> dict[Job, Manifest]:
    """The manifests of a report and of all that it was made from, in the config's order."""
    found: dict[Job, Manifest] = {}

    def add(job: Job, made: Manifest) -> None:
        found[job] = made
        for key, used in made.input_jobs.items():
            if (read := Job.from_key(key)) not in found:
                earlier = Manifest.find(root / read.manifest)
                if earlier and earlier.as_input() == used:
                    add(read, earlier)
                elif read.stage != "dataset":
                    raise _Outdated(read.manifest)

    report = Job("report", study)
    add(report, Manifest.read(root / report.manifest))
    return found


def _doubts(root: Path, study: str, made: Mapping[Job, Manifest]) -> Iterable[str]:
    if missing := made[Job("report", study)].settings.get("missing"):
        yield f"{study}: its report lacks {len(missing)} unfinished part(s), such as {missing[0]}."
    read = {file.source: file.sha256 for m in made.values() for file in m.input_files.values()}
    for source, sha256 in read.items():
        path = root / user_path(source)
        if source not in PUBLIC_FILES and path.is_file() and not has_hash(path, sha256):
            yield f"{study}: {source} has changed since these results were made from it."


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=3)
