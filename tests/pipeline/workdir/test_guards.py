"""A workflow that would destroy a user's file never starts."""

from pathlib import Path

import pytest

from paretolab.errors import InputError
from paretolab.pipeline.planning.plan import make_plan
from paretolab.pipeline.workdir.guards import check_folder, check_inputs_survive


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def review(*files, walk=(), **settings):
    for name in files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("1")
    methods = ["stay", {"name": "walk", **dict(walk)}]
    study = {"name": "toy", "domain": "toy:Toy", "methods": methods, **settings}
    tasks = make_plan({"studies": [study]}, Path("c.yaml")).tasks
    check_folder()
    check_inputs_survive(tasks)
    return tasks


@pytest.mark.parametrize("folder_name", ["runs/walk/seed-0", "runs/walk/seed-0/ope", "pareto"])
def test_an_input_that_its_own_run_would_move_is_refused(folder_name):
    path = f"results/toy/{folder_name}/start.txt"
    with pytest.raises(InputError, match=f"^{path}: this input would be set aside"):
        review(path, walk={"start": path})


def test_a_dataset_cannot_read_a_run_that_it_would_retrain():
    path = "results/toy/runs/walk/seed-0/numbers.txt"
    with pytest.raises(InputError, match="train/toy/walk/seed-0 needs that folder"):
        review(path, numbers=path)


@pytest.mark.parametrize("path", ["results/toy/runs/stay/seed-0/start.txt", "~start.txt"])
def test_other_inputs_are_accepted(path):
    assert review(path, walk={"start": path})["train/toy/walk/seed-0"].files["start"].source == path


@pytest.mark.parametrize(
    ("path", "message"), [("logs", "needs a folder"), ("results/report.html", "would replace it")]
)
def test_a_users_file_in_the_way_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        review(path)
