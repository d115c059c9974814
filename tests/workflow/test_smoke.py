"""The real domains, through config/smoke.yaml."""

import itertools
import json
import math
import shutil
import signal

import direct
import pytest
from project import Project

from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.execution.stages import run_stage
from paretolab.pipeline.execution.starting import new_start
from paretolab.pipeline.packaged import CONFIGS
from paretolab.pipeline.planning.config import check_config
from paretolab.pipeline.planning.plan import make_plan
from paretolab.report import html
from paretolab.storage.checkpoint import Checkpoint, Interrupted
from paretolab.storage.layout import Job
from paretolab.storage.records import Manifest
from paretolab.study.method import Learner

SMOKE = CONFIGS / "smoke.yaml"
STUDIES = check_config(read_yaml(SMOKE), SMOKE.name).studies
RUNS = [Job.of_run(n, method, s.seeds[0]) for n, s in STUDIES.items() for method in s.methods]


@pytest.fixture(
    scope="module", params=["direct", pytest.param("snakemake", marks=pytest.mark.slow)]
)
def smoke(request, tmp_path_factory, _empty_database):
    project = Project(tmp_path_factory.mktemp("smoke"))
    if request.param == "snakemake":
        project.paretolab("run", "smoke", "-j2")
    else:
        shutil.copy(SMOKE, project.config)
        shutil.copy(_empty_database, project.folder)
        direct.run(project, prepare=direct.load_libraries)
    return project


@pytest.mark.parametrize("name", STUDIES)
def test_every_run_is_scored_reported_and_tracked(smoke, name):
    study = STUDIES[name]
    scores = smoke.table("evaluation.csv", name)
    expected = set(itertools.product(study.methods, study.seeds))
    assert {(row["method"], int(row["seed"])) for row in scores} == expected

    metrics = {row["metric"] for row in smoke.table("summary.csv", name)}
    assert metrics - {"hypervolume"} <= set(study.load_domain().metrics())
    assert ("hypervolume" in metrics) == (study.load_domain().pareto_test() is not None)
    assert f'href="{name}/report.html"' in (smoke.folder / "results/report.html").read_text()

    runs = smoke.mlflow_runs(name)
    assert [run.info.status for run in runs.values()] == ["FINISHED"] * len(expected)
    for row in scores:
        tracked = runs[f"{row['method']}/seed-{row['seed']}"].data.metrics
        if math.isfinite(value := float(row["value"] or "nan")):
            assert tracked[f"eval/{row['case']}/{row['metric']}"] == value


@pytest.mark.parametrize("name", [n for n, s in STUDIES.items() if s.load_domain().select_needs()])
def test_selection_is_tracked(smoke, name):
    choice = json.loads((smoke.folder / "results" / name / "selection/selection.json").read_text())
    runs = smoke.mlflow_runs(name)
    (winner,) = (run for run in runs.values() if run.data.metrics["selection/selected"])
    assert choice["selected"].startswith(winner.info.run_name)
    assert winner.data.tags["selection.reliable"] == json.dumps(choice["reliable"])
    for item, run in runs.items():
        own = [r for r in smoke.table("selection/candidates.csv", name) if item in r["label"]]
        assert run.data.metrics["selection/rank"] == min(float(row["rank"]) for row in own)
        kept = {file.path for file in smoke.client().list_artifacts(run.info.run_id, "selection")}
        assert "selection/candidates.csv" in kept
        assert ("selection/policy.safetensors" in kept) == (run is winner)


def test_each_learned_offline_policy_has_its_departures_and_tails_in_the_report(smoke):
    name = "smoke-swimmer"
    page = (smoke.folder / "results" / name / "report.html").read_text()
    scores = {(r["method"], r["case"], r["metric"]): r for r in smoke.table("evaluation.csv", name)}
    for method, log in {"safe": "training log", "cloning": "expert log"}.items():
        folder = f"runs/{method}/seed-0/evaluate"
        steps = sum(int(rule["steps"]) for rule in smoke.table(f"{folder}/departures.csv", name))
        assert f"of the {steps:,} decisions in the {log}." in page
        assert f'href="{folder}/departures.csv"' in page
        logged, simulated = smoke.table(f"{folder}/tails.csv", name)
        assert (logged["source"], simulated["source"]) == (log, "simulator")
        assert simulated["mean"] == scores[method, "fresh-targets", "return"]["value"]
        assert html.number(float(simulated["cvar_10"])) in page


@pytest.fixture
def signal_handlers_restored():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.study}-{run.method}")
@pytest.mark.usefixtures("signal_handlers_restored")
def test_interrupted_trainer_leaves_the_same_files_as_an_unbroken_one(smoke, run, monkeypatch):
    """SIGTERM comes at the first attempt's 1st checkpoint, then at the next one's 2nd, 4th, ..."""
    monkeypatch.chdir(smoke.folder)
    plan = make_plan(read_yaml(SMOKE), SMOKE)
    unbroken = Manifest.read(run.manifest)
    offer = Checkpoint.offer
    offers_left = 0

    def offer_and_interrupt(checkpoint, state):
        nonlocal offers_left
        offers_left -= 1
        if offers_left == 0:
            signal.raise_signal(signal.SIGTERM)
        offer(checkpoint, state)

    monkeypatch.setattr(Checkpoint, "offer", offer_and_interrupt)
    for interruptions in itertools.count():
        offers_left = 2**interruptions
        try:
            run_stage(plan, run, new_start(plan, run), None)
            break
        except Interrupted:
            assert run.checkpoint.exists()

    resumed = Manifest.read(run.manifest)
    assert (resumed.files, resumed.notes) == (unbroken.files, unbroken.notes)
    assert not list(run.checkpoint.parent.glob("*.set-aside"))
    if isinstance(STUDIES[run.study].load_method(run.method), Learner):
        assert interruptions >= 1
