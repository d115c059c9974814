"""Searches on the real evaluators, through the domain's own stages."""

import pytest
from searching import SMALL

from paretolab.circuit.domain import Circuit
from paretolab.circuit.methods import Dqn, MultiTask
from paretolab.circuit.search.archive import read_trees
from paretolab.study.context import Context


def context_for(study, needs, folder, **more):
    datasets = {name: folder.parent / name for name in needs.datasets}
    for name, path in datasets.items():
        if not path.exists():
            study.build_dataset(name, context_for(study, study.dataset_needs(name), path))
    return Context.standalone(folder, datasets=datasets, **more)


def train(study, method, folder, threads=1):
    method.train(study, context_for(study, study.train_needs(method), folder, threads=threads))
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("evaluator", ["direct", "synthesis"])
def test_tasks_evaluated_in_parallel_give_the_same_files(tmp_path, evaluator):
    study = Circuit(
        problem={"kind": "adder", "operands": 4, "bits": 3},
        evaluator={"kind": evaluator, "targets_ns": [0.2]},
    )
    method = MultiTask(tasks=[{"target_ns": 0.2}] * 2, evaluations=4, **SMALL)
    files = train(study, method, tmp_path / "parallel", threads=2)
    assert set(files) >= {"search.png", "tree.png", "trees.json", "weights.safetensors"}
    assert read_trees(tmp_path / "parallel", 3)[0] == 4
    assert train(study, method, tmp_path / "serial") == files


def test_pretrained_run_reports_its_held_out_correlations(tmp_path):
    test = {"designs": 1, "effort": "none", "sign_off": False}
    study = Circuit(problem={"kind": "multiplier", "bits": 4}, test=test)
    surrogate = {"kind": "pretrained", "samples": 60, "updates": 150, "batch_size": 32}
    method = Dqn(steps=5, surrogate=surrogate, **SMALL)
    train(study, method, tmp_path / "run")
    needs = study.evaluate_needs(method)
    context = context_for(study, needs, tmp_path / "test", trained=tmp_path / "run")
    scores = {score.metric: score.value for score in study.evaluate(method, context).scores}
    assert scores["area_correlation"] > 0.7
    assert -1 <= scores["delay_correlation"] <= 1
    assert scores["evaluations"] >= 60
