"""SIGKILL in the middle of every trainer of the smoke config."""

import os
import shutil

import yaml
from project import Project

from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import CONFIGS
from paretolab.pipeline.planning.config import check_config
from paretolab.storage.layout import Job
from paretolab.study.method import Learner

SMOKE = read_yaml(CONFIGS / "smoke.yaml")
STUDIES = check_config(SMOKE, "smoke.yaml").studies
RUNS = [Job.of_run(n, m, seed) for n, s in STUDIES.items() for m in s.methods for seed in s.seeds]

# The trainers take milliseconds, so the signal comes from within: once a trainer has a checkpoint
# and has logged steps beyond it, both of its job's processes are killed.
KILLER = """
import os, signal, sys
if "paretolab.pipeline.job" in sys.orig_argv:
    from paretolab.storage.checkpoint import Checkpoint
    offer, rows = Checkpoint.offer, 0
    def offer_or_die(checkpoint, state):
        global rows
        if checkpoint.path.exists() and len(checkpoint._recorder.rows) > rows:
            os.kill(os.getppid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        rows = len(checkpoint._recorder.rows)
        offer(checkpoint, state)
    Checkpoint.offer = offer_or_die
"""


def curves(project, run):
    client, names = project.client(), run.data.metrics
    histories = {name: client.get_metric_history(run.info.run_id, name) for name in names}
    return {name: sorted((p.step, repr(p.value)) for p in ps) for name, ps in histories.items()}


def test_every_trainer_resumes_to_the_same_files_as_one_mlflow_run(smoke, tmp_path, monkeypatch):
    project = Project(tmp_path / "work")
    project.config.write_text(yaml.safe_dump(SMOKE | {"checkpoint_interval_s": 0}))
    for datasets in smoke.folder.glob("results/*/dataset"):
        shutil.copytree(datasets, project.folder / datasets.relative_to(smoke.folder))
    arguments = ["run", "config.yaml", "-j2", "--", *(run.manifest for run in RUNS)]

    (tmp_path / "sitecustomize.py").write_text(KILLER)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        project.paretolab(*arguments, status=1)
    killed = {run for run in RUNS if not (project.folder / run.manifest).exists()}
    learners = {r for r in RUNS if isinstance(STUDIES[r.study].load_method(r.method), Learner)}
    assert all((project.folder / run.checkpoint).exists() for run in killed)
    trainers = {r for r in learners if smoke.table(f"runs/{r.item}/metrics.csv", r.study)}
    assert killed >= trainers != set()
    before = {run: project.mlflow_runs(run.study)[run.item].info for run in killed}
    assert {info.status for info in before.values()} == {"KILLED"}

    project.paretolab(*arguments)
    assert not list(project.folder.rglob("*.set-aside"))
    resumed, unbroken = project.manifests(), smoke.manifests()
    for run in RUNS:
        assert resumed[run.key]["files"] == unbroken[run.key]["files"], run.key
        tracked = project.mlflow_runs(run.study)[run.item]
        assert tracked.info.status == "FINISHED"
        assert curves(project, tracked).items() <= (
            curves(smoke, smoke.mlflow_runs(run.study)[run.item]).items()
        )
        if run in killed:
            assert (tracked.info.run_id, tracked.data.tags["attempts"]) == (before[run].run_id, "2")
            rows = project.table(f"runs/{run.item}/metrics.csv", run.study)
            assert sum(map(len, curves(project, tracked).values())) == len(rows)
    print(f"Killed and resumed: {', '.join(sorted(run.key for run in killed))}")
