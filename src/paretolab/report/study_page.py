"""A study's report."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paretolab.io.result_tables import Row, read_table
from paretolab.report.departures import departures_section, tails_section
from paretolab.report.html import embedded, write_page
from paretolab.report.origins import differences, package_versions
from paretolab.report.paper import write_tables
from paretolab.report.selection import selection_section
from paretolab.report.standings import read_standings
from paretolab.report.study_figures import (
    MAX_RANKED,
    curves_section,
    environments_section,
    front_section,
    ranking_figure,
)
from paretolab.report.tuning import tuning_section
from paretolab.storage import layout
from paretolab.storage.layout import METHOD_STAGES, RESULTS, RUN_STAGES, Job
from paretolab.storage.records import Manifest
from paretolab.study.domain import Domain
from paretolab.study.settings import flattened

MAX_PICTURES = 36


def write_study_page(
    name: str,
    domain: Domain,
    methods: Mapping[str, Mapping[str, Any]],
    jobs: Sequence[Job],
    paper: Path,
    missing: Sequence[str] = (),
    sweeps: Mapping[str, Sequence[str]] | None = None,
    tracked: bool = False,
    method_notes: Sequence[str] = (),
) -> dict[str, Any]:
    """Write the report from `jobs`, which have finished, and return what the index shows of it.

    `methods` holds each method's settings, and `missing` a line for each thing left unfinished.
    The tables and figures for a paper go into the empty folder `paper`.
    """
    folder, names = RESULTS / name, list(methods)
    manifests = {job: Manifest.read(job.manifest) for job in jobs}
    runs = [job for job in jobs if job.stage == "train"]
    standings = read_standings(folder, domain)
    contest = standings.contest
    pareto = front_section(paper, Job("pareto", name), domain, manifests, names)
    seeds = list(dict.fromkeys(run.seed for run in runs))
    overview = {
        "description": domain.describe(),
        "methods": names,
        "seeds": seeds,
        "headline": contest.winner if contest else "",
        "certainty": contest.certainty if contest else "",
        "has_front": bool(pareto),
        "unfinished": len(missing),
        "failed": len(standings.failures),
    }
    coloured = list(dict.fromkeys([*names, *(row["method"] for row in standings.failures)]))
    ranking = contest and ranking_figure(paper, contest, coloured, standings.swept)
    several = domain.environments()
    environments = environments_section(paper, folder, standings, coloured) if several else {}
    telling = [domain.validation_curve, *(environment.curve for environment in several)]
    curves = curves_section(paper, runs, names, standings.metrics, telling)
    has_ope = any(job.stage == "ope" for job in jobs)
    tables = [layout.SUMMARY, layout.COMPARISONS, layout.SCORES]
    tables += [layout.FAILED_RUNS] * bool(standings.failures)
    tables += [layout.SWEEPS, layout.SWEEP_SUMMARY] * bool(standings.sweeps)
    tables += [*layout.ENVIRONMENT_FILES] * bool(several) + [layout.ESTIMATES] * has_ope
    if pareto:
        tables += [f"pareto/{t}" for t in (layout.FRONT, layout.POINTS, layout.HYPERVOLUMES)]
    selecting = ""
    if selection := selection_section(Job("select", name), manifests):
        selecting = selection["choice"].estimator
        tables += selection["files"]
    # Scores without a simulator only say how like the log a policy is.
    selection_leads = selection and not pareto and selection["choice"].true_value is None
    if selection and selection_leads:
        overview["headline"], overview["certainty"] = selection["verdict"]
    for_papers = write_tables(paper, standings, environments.get("thresholds", ()))
    for_papers += sorted(path.name for path in paper.glob("*.pdf"))
    unchosen = set(sweeps or ()) - {row["sweep"] for row in standings.sweeps}
    write_page(
        folder / layout.REPORT,
        "study.html",
        name=name,
        **overview,
        notes=[*domain.notes(), *method_notes, *_notes(manifests)],
        missing=missing,
        standings=standings,
        ranking=ranking,
        most_ranked=MAX_RANKED,
        unchosen=sorted(unchosen),
        ope=_ope(read_table(folder / layout.ESTIMATES), selecting) if has_ope else None,
        tuning=tuning_section(jobs, names, sweeps or {}),
        selection=selection,
        selection_leads=selection_leads,
        departures=departures_section(manifests, selection["choice"] if selection else None),
        tails=tails_section(manifests),
        pareto=pareto,
        environments=environments,
        curves=curves,
        pictures=_pictures(manifests, seeds[0]),
        geojson=_geojson(manifests, folder),
        settings={"The study": flattened(domain.as_json())}
        | {method: flattened(settings) for method, settings in methods.items()},
        tables=tables,
        for_papers=for_papers,
        runs=runs,
        tracked=tracked,
        differences=list(differences(manifests)),
        versions=package_versions(manifests),
        commit=manifests[runs[0]].provenance.commit,
    )
    return overview


def _notes(manifests: Mapping[Job, Manifest]) -> list[str]:
    """Each note once, with the methods that it came from, unless those are all."""
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for job, manifest in manifests.items():
        for note in manifest.notes if job.stage != "trial" else ():
            sources[note] |= {job.method: None} if job.stage in METHOD_STAGES else {}
    everyone = {job.method for job in manifests if job.stage in METHOD_STAGES}
    notes = [
        note if len(who) in (0, len(everyone)) else f"{', '.join(who)}: {note}"
        for note, who in sources.items()
    ]
    built = {job.key: m.as_input().sha256 for job, m in manifests.items() if job.stage == "dataset"}
    used = {(key, job.sha256) for m in manifests.values() for key, job in m.input_jobs.items()}
    notes += [
        f"The dataset {Job.from_key(key).item} was built again with the same settings, and came "
        "out differently. Some of these results read the earlier one."
        for key in sorted({key for key, sha256 in used if built.get(key, sha256) != sha256})
    ]
    return notes


def _ope(estimates: list[Row], selecting: str) -> dict[str, Any]:
    """The estimator that selects comes first."""
    names = dict.fromkeys(row["estimator"] for row in estimates)
    runs: dict[tuple[str, int], dict[str, Any]] = {}
    for row in estimates:
        run = runs.setdefault((row["method"], row["seed"]), {"truth": math.nan, "estimates": {}})
        run["estimates"][row["estimator"]] = row
        if not math.isnan(row["true_value"]):
            run["truth"] = row["true_value"]
    return {
        "estimators": sorted(names, key=lambda name: name != selecting),
        "has_truth": any(not math.isnan(run["truth"]) for run in runs.values()),
        "runs": runs,
    }


def _geojson(manifests: Mapping[Job, Manifest], folder: Path) -> dict[str, list[Path]]:
    """Each run's files for a GIS, relative to the report."""
    found = defaultdict(list)
    for job, manifest in manifests.items():
        for name in manifest.files if job.stage in RUN_STAGES else ():
            if name.endswith(".geojson"):
                found[job.item].append(job.folder.relative_to(folder) / name)
    return dict(found)


def _pictures(manifests: Mapping[Job, Manifest], seed: int) -> dict[str, Any]:
    """The domain's own figures, of each dataset and of each method's run with this seed."""
    found = [
        (f"{job.item}: {name.rpartition('.')[0]}", job.folder / name)
        for job, manifest in manifests.items()
        if job.stage == "dataset" or (job.stage in RUN_STAGES and job.seed == seed)
        for name in manifest.figures()
    ]
    return {
        "images": [(c, embedded(path)) for c, path in found[:MAX_PICTURES]],
        "total": len(found),
    }
