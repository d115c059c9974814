"""What does and does not change a job's fingerprint."""

from pathlib import Path

import pytest
import toy

from paretolab.pipeline.planning.plan import make_plan


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"one": "1", "also-one": "1", "two": "2"}.items():
        Path(name).write_text(text)


def tasks(walk=(), **settings):
    methods = ["stay", {"name": "walk", "start": "one", **dict(walk)}]
    study = {"name": "toy", "domain": "toy:Toy", "numbers": "one", "methods": methods}
    return make_plan({"studies": [study | settings]}, Path("c.yaml")).tasks


def changed(before, after):
    """The dataset and run jobs that would run again, without their study and seed."""
    keys = (key for key in before if before[key].fingerprint != after[key].fingerprint)
    return {"/".join(key.split("/")[:3:2]) for key in keys if key.count("/") > 1}


WALK = {"train/walk", "evaluate/walk", "ope/walk"}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"walk": {"mem_mb": 9, "runtime": 9}}, set()),
        ({"walk": {"steps": 20}}, set()),
        ({"walk": {"start": "also-one"}, "numbers": "also-one"}, set()),
        ({"seeds": [3, 0]}, set()),
        ({"pareto": {"reference": {"error": 1, "rest": 0}}}, set()),
        ({"walk": {"threads": 2}}, WALK),
        ({"walk": {"start": "two"}}, WALK),
        ({"case": "other"}, {"evaluate/stay", "evaluate/walk"}),
        ({"numbers": "two"}, {"dataset/numbers", "dataset/mean", "evaluate/stay", *WALK}),
    ],
)
def test_edit_changes_only_the_jobs_that_depend_on_it(edit, expected):
    assert changed(tasks(), tasks(**edit)) == expected


def test_raised_revision_changes_that_method(monkeypatch):
    before = tasks()
    monkeypatch.setattr(toy.Walk, "revision", 2)
    assert changed(before, tasks()) == WALK


def test_method_sets_its_own_resources():
    task = tasks({"threads": 3, "mem_mb": 70, "runtime": 5})["train/toy/walk/seed-0"]
    assert (task.threads, task.mem_mb, task.runtime_min) == (3, 70, 5)


def test_stages_that_do_not_apply_are_left_out():
    stages = [key.split("/")[0] for key in tasks(full=False, methods=["stay"])]
    assert " ".join(stages) == "train dataset dataset evaluate collect summarize report index track"
