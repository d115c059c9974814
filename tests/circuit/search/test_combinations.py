"""Any combination of parts that validation accepts runs, on any problem and budget."""

from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError
from searching import SMALL

from paretolab.circuit.methods import Dqn, MultiTask
from paretolab.circuit.problem import Multiplier, VectorAdder
from paretolab.circuit.search.archive import read_trees

PROBLEMS = [
    Multiplier(bits=4, encoding="booth", signed=True),
    VectorAdder(operands=3, bits=2),
    VectorAdder(operands=6, bits=3, full_width=True),
]
SURROGATE = {"width": 2, "batch_size": 4, "updates": 2, "verify_every": 1}
CHOICES = {
    "evaluations": [None, None, 1, 2, 12],
    "conditioned": [False, True],
    "shared_replay": [False, True],
    "tasks": [2, 3],
    "log_details": [False, True],
    "export_replay": [False, True],
    "surrogate": [
        None,
        SURROGATE | {"kind": "model-based", "warm_up": 1, "rollouts": 2, "real_share": 0},
        SURROGATE | {"kind": "pretrained", "samples": 10},
    ],
}
PARTS = "start actions admit restart target acting encoder head bootstrap bonus loss scheduler"


def any_method(rng):
    """Each part in turn takes a random choice, if that is valid beside the earlier ones."""
    kind = (Dqn, MultiTask)[rng.integers(2)]
    settings = {**SMALL, "steps": 8, "episode_steps": 2, "test_every": 3, "width": 1, "blocks": 2}
    for name in rng.permutation([*PARTS.split(), *CHOICES]).tolist():
        if name in kind.model_fields:
            choices = CHOICES.get(name) or get_args(kind.model_fields[name].annotation)
            choice = {name: choices[rng.integers(len(choices))]}
            choice |= {"schedule_from": 1} if name == "scheduler" else {}
            try:
                kind(**settings | choice)
            except ValidationError:
                continue
            settings |= choice
    return kind(**settings)


@pytest.mark.parametrize("seed", range(24))
def test_search_stays_within_its_budget_and_stores_real_measurements(searched, seed):
    method, problem = any_method(np.random.default_rng(seed)), PROBLEMS[seed % len(PROBLEMS)]
    search = searched(method, problem)
    search.archive.write(search.context.folder, 2.5)
    evaluations, trees = read_trees(search.context.folder, problem.width)
    assert 1 <= len(trees) <= evaluations <= (method.evaluations or np.inf)
    for tree, _, points in trees:
        assert (points == search.archive.evaluator.measure(tree, [1.0])).all()
    assert all(np.isfinite(list(row.values())).all() for _, row in search.context.recorder.rows)
