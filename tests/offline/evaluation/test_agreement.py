import csv

import numpy as np
import pytest

from paretolab.offline.evaluation.agreement import agreement
from paretolab.offline.logs.files import read_log
from paretolab.offline.methods import Cloning
from paretolab.offline.swimmer import relabelling


@pytest.mark.parametrize(
    ("picked", "scores"),
    [
        ([0, 0, 1, 3, 2, 3], (1, 1, 3)),
        ([0, 0, 2, 3, 2, 3], (2 / 3, 5 / 6, 1)),
        ([1, 0] * 3, (1 / 3, 1 / 3, 0)),
    ],
)
def test_life_is_half_a_unit_for_each_step_before_the_first_mismatch(tmp_path, picked, scores):
    steps = (f"{'0.0, ' * 11}{t % 4}, \n{a}\n\n" for t, a in enumerate([0, 0, 1, 3, 2, 3]))
    (tmp_path / "log.txt").write_text("".join(steps))
    log = relabelling.checked(read_log(tmp_path / "log.txt"))
    assert tuple(agreement(np.eye(4)[picked], log).values()) == pytest.approx(scores)


def test_cloning_the_public_log_lives_through_its_state_logs(bench, jellyfish):
    logs = sorted(jellyfish.parent.glob("state_log*"))
    problem = {"kind": "swimmer", "expert": str(jellyfish), "ope_share": 0}
    study = bench(problem | {"comparison_logs": list(map(str, logs))})
    method = Cloning(steps=1500, learning_rate=3e-3, anneal=True)
    study.train(method)
    scores = study.evaluate(method)
    assert len(logs) == 2
    for path in logs:
        logged = path.read_text().splitlines()[1::3]
        with (study.root / f"run-evaluate/log-{path.stem}.csv").open() as file:
            rows = list(csv.DictReader(file))
        assert [row["expert_action"] for row in rows] == logged
        same = [row["expert_action"] == row["policy_action"] for row in rows]
        assert scores[f"log-{path.stem}", "agreement"] == np.mean(same) > 0.95
        assert scores[f"log-{path.stem}", "successful_life"] == [*same, False].index(False) / 2
