"""`status`, `report` and `clean`, in a folder where the toy study has run."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.planning.plan import make_plan
from paretolab.pipeline.workdir.review import Review
from paretolab.pipeline.workdir.saved_plans import save_plan
from paretolab.storage.claims import Claim, Owner
from paretolab.storage.layout import LATEST_PLANS, WORKFLOW_CLAIM, Job
from paretolab.storage.records import Failure


def plan_of(project):
    return make_plan(read_yaml(project.config), project.config)


def fail(method, seed, message="ValueError: <b>no</b>"):
    job = Job.of_run("toy", method, seed)
    shutil.rmtree(job.folder)
    Failure(job=job.key, cause="crash", message=message, time=datetime.now(UTC)).write(job.failure)


def files():
    return {str(path) for path in Path().rglob("*") if path.is_file()}


def test_status_counts_runs_and_names_failures(here, paretolab):
    assert paretolab("status").out.splitlines()[:2] == [
        "No workflow is running.",
        "toy: 4 of 4 runs finished. Its report is up to date.",
    ]
    fail("walk", 1)
    here.edit(seeds=[0, 1, 2])
    assert paretolab("status", "config.yaml").out.splitlines()[1:3] == [
        "toy: 3 of 6 runs finished, 1 failed, 2 waiting.",
        "  failed   train/toy/walk/seed-1: ValueError: <b>no</b>. "
        f"See {here.folder}/logs/train/toy/walk/seed-1.log.",
    ]


def test_folder_of_an_earlier_release_has_a_status_but_is_not_cleaned_on_a_guess(here, paretolab):
    LATEST_PLANS.unlink()
    assert "4 of 4 runs finished" in paretolab("status").out
    assert "Name it" in paretolab("clean", status=2).err


def test_partial_report_names_failures_and_is_redone_by_the_workflow(here, paretolab):
    whole = here.table("evaluation.csv")
    fail("walk", 1)
    assert "toy: reported with 3 of 4 runs finished." in paretolab("report").out
    assert here.table("evaluation.csv") == whole[:-1]
    assert {(r["method"], r["seeds"]) for r in here.table("summary.csv")} == {
        ("stay", "2"),
        ("walk", "1"),
    }
    page = Path("results/toy/report.html").read_text()
    assert "walk/seed-1: train failed: ValueError: &lt;b&gt;no&lt;/b&gt;" in page
    assert "partial" in Path("results/report.html").read_text()
    assert {"collect/toy", "report/toy", "index"}.isdisjoint(Review(plan_of(here)).settled)


def test_report_leaves_a_whole_one_alone_and_refuses_an_empty_one(here, paretolab):
    before = here.manifests()
    assert "up to date" in paretolab("report").out
    assert here.manifests() == before
    shutil.rmtree("results/toy/runs")
    assert "nothing to report" in paretolab("report", status=2).err


def test_clean_removes_what_left_the_study_and_nothing_else(here, paretolab):
    here.edit(methods=["walk"], seeds=[0])
    save_plan(plan_of(here))
    Path("results/toy/notes.txt").write_text("mine")
    Path("results/toy/.partial-0123.csv").touch()
    before = files()
    assert "results/toy/runs/stay/seed-1" in paretolab("clean", "-n").out
    assert files() == before

    paretolab("clean", "--yes")
    gone = {name for name in before if "/stay/" in name or "/seed-1" in name}
    others = {name for name in before - files() - gone if not name.startswith("state/plans/")}
    assert others == {"results/toy/.partial-0123.csv", "state/synced.json"}
    assert not gone & files()
    assert not Path("results/toy/runs/stay").exists()
    assert "1 of 1 runs finished" in paretolab("status").out
    assert "nothing to remove" in paretolab("clean").out


def test_clean_spares_other_studies_until_told_and_inputs_always(here, paretolab):
    start = "results/toy/runs/stay/seed-0/position.txt"
    here.edit(name="next", methods=[{"name": "walk", "start": start}])
    save_plan(plan_of(here))
    assert "nothing to remove" in paretolab("clean").out
    said = paretolab("clean", "--other-studies", "--yes").out
    assert "Keeping results/toy/runs/stay/seed-0, which holds an input" in said
    assert "Keeping results/toy/dataset/mean, which the next run takes over" in said
    assert {name for name in files() if re.match("results/toy/(?!dataset)", name)} == {
        str(path) for path in Path(start).parent.rglob("*") if path.is_file()
    }
    assert Path(start).exists()
    assert "toy/report.html" not in Path("results/report.html").read_text()


def test_clean_is_refused_beside_a_workflow(here, paretolab):
    claim = Claim(WORKFLOW_CLAIM)
    assert claim.acquire()
    claim.sign(Owner(pid=1, purpose="other.yaml"))
    assert "(other.yaml: process 1 on " in paretolab("clean", status=2).err
    claim.release()


@pytest.mark.parametrize("command", ["status", "report", "clean"])
def test_an_empty_or_absent_folder_is_one_message(command, paretolab, tmp_path):
    assert "no workflow has run here" in paretolab(command, "-d", tmp_path, status=2).err
    assert "no such folder" in paretolab(command, "-d", tmp_path / "absent", status=2).err
    assert not list(tmp_path.iterdir())


def test_a_tilde_that_the_shell_left_alone_is_the_home(paretolab, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    refusal = paretolab("status", "--directory=~/absent", status=2)
    assert f"{tmp_path / 'absent'}: no such folder" in refusal.err


def test_an_edit_that_has_not_run_is_named_and_is_not_cleaned_on_a_guess(here, paretolab):
    here.edit(methods=["walk"])
    save_plan(plan_of(here))
    here.config.write_text(here.config.read_text() + "# a comment\n")
    assert "edited" not in paretolab("status").out
    here.edit(methods=["stay", "walk"])
    said = paretolab("status").out
    assert "config.yaml: it has been edited since it last ran here" in said
    assert "up to date" not in said
    assert "Keeping the results of toy" in paretolab("clean", "--yes").out
    paretolab("clean", "config.yaml", "--yes")
    assert Path("results/toy/runs/stay/seed-0/position.txt").exists()
    here.edit(name="another")
    assert "edited" not in paretolab("status").out
