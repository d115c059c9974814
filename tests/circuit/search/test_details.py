"""What a search logs, draws and exports on request."""

import csv
import json

import numpy as np
import pytest
from searching import SMALL, Counting, curve

from paretolab.circuit.arithmetic.counts import EDIT_NAMES
from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.methods import Dqn, MultiTask, RandomSearch
from paretolab.circuit.search import details
from paretolab.rl.weights import WEIGHTS_FILE, load_arrays
from paretolab.storage.checkpoint import Interrupted

SHORT = {**SMALL, "steps": 12, "episode_steps": 3}
EVERYTHING = {
    **SHORT,
    **{"scheduler": "meta", "schedule_from": 1, "schedule_every": 1, "admit": "diverse"},
    **{"loss": "separate", "head": "two-objective", "bonus": "rnd", "tasks": 2},
}
ON_REQUEST = {"log_details": True, "export_replay": True, "export_pool": True}


def actions(search):
    with (search.context.folder / "actions.csv").open() as file:
        return list(csv.DictReader(file))


def replay(search):
    return load_arrays(search.context.folder / "replay.safetensors", "replay of tree edits")[0]


def test_each_task_has_its_curves_and_the_search_is_the_same_without(searched):
    plain, search = (searched(MultiTask(**EVERYTHING, **more)) for more in ({}, ON_REQUEST))
    weights = [(s.context.folder / WEIGHTS_FILE).read_bytes() for s in (plain, search)]
    assert weights[0] == weights[1]
    own = (
        "reward loss q target_q area_q delay_q bonus epsilon best_area best_delay best_cost column "
        "pool_size pool_best pool_diverse area_weight delay_weight target_ns add_ha_share"
    )
    assert all(len(curve(search, f"task_{i}_{n}")) == 4 for i in (0, 1) for n in own.split())

    def both(name):
        return np.array([curve(search, f"task_{i}_{name}") for i in (0, 1)])

    for name in ("reward", "bonus"):
        assert both(name).mean(0)[1:] == pytest.approx(curve(search, name)[1:], rel=1e-4)
    weighted = both("area_weight") * both("area_q") + both("delay_weight") * both("delay_q")
    assert both("q") == pytest.approx(weighted, abs=1e-4)
    assert both("epsilon")[0, 0] == pytest.approx(np.mean(0.1 + 0.8 * np.exp(-np.arange(3) / 500)))
    assert (both("pool_best") + both("pool_diverse") == both("pool_size")).all()

    assert curve(search, "meta_reward") == pytest.approx(
        np.diff(curve(search, "search_hypervolume"))[:2]
    )
    assert curve(search, "meta_probability_1_stay")[0] == pytest.approx(1 / 6)
    assert len(curve(search, "meta_loss")) == 2


def test_best_of_a_task_is_the_cheapest_tree_at_its_target(searched):
    search = searched(RandomSearch(steps=20, tasks=2, log_details=True))
    archive, task = search.archive, search.tasks[1]
    trees = [archive.tree(n) for n in archive.measured(task.targets_ns)[0]]
    points = np.concatenate([Counting().measure(tree, task.targets_ns) for tree in trees])
    costs = (
        100 * points / Counting().measure(search.space.start.tree, task.targets_ns) @ task.weights
    )
    found = [curve(search, f"task_1_best_{name}")[-1] for name in ("cost", "area", "delay")]
    assert found == pytest.approx([costs.min(), *points[costs.argmin()]])


@pytest.mark.parametrize("kind", ["edit", "column"])
def test_logged_actions_lead_through_the_exported_transitions(searched, kind):
    search = searched(Dqn(**SHORT, **ON_REQUEST, actions=kind, replay=8))
    kept, space = replay(search), search.space
    assert len(kept["state"]) == 8 and not kept["from_model"].any()
    for row, state, following in zip(
        actions(search)[-8:], kept["state"], kept["next_state"], strict=True
    ):
        action = 4 * int(row["column"]) + EDIT_NAMES.index(row["edit"])
        assert (
            space.node(space.trees.step(space.node_at(state).tree, action)).state == following
        ).all()


def test_exported_pool_holds_trees_with_their_costs(searched):
    settings = {"restart": "random", "admit": "diverse", "episode_steps": 3, "area_weight": 5}
    search = searched(RandomSearch(steps=90, export_pool=True, **settings))
    record = json.loads((search.context.folder / "pool.json").read_text())
    (pool,) = record["pools"]
    costs = [search.archive.cost(Tree.from_json(m, search.space.columns), 5) for m in pool]
    assert record["format_version"] == 1 and len(pool) > 2
    assert [member["cost"] for member in pool] == pytest.approx(costs)
    above_best = costs > np.minimum.accumulate(costs) + 1e-6
    assert [member["diverse"] for member in pool] == above_best.tolist() and above_best.any()


def test_surrogates_two_losses(searched):
    surrogate = {"kind": "model-based", "warm_up": 12, "updates": 5, "width": 2, "batch_size": 4}
    method = Dqn(**SHORT | {"steps": 13}, surrogate=surrogate | {"real_share": 0}, log_details=True)
    search = searched(method)
    fitted, known = search.rollouts.surrogate, search.rollouts._known
    values = search.archive.measured()[1][: len(known)]
    errors = abs(fitted.predict(known) - values) / values.std(0).clip(1e-3)
    expected = np.where(errors < 1, errors**2 / 2, errors - 0.5).mean(0)
    found = [curve(search, f"surrogate_{name}_loss")[0] for name in ("area", "delay")]
    assert found == pytest.approx(expected, rel=1e-3)


def test_all_of_it_survives_a_stop_at_every_step(assembled, searched, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(details, "draw_states", lambda moments, _: drawn.append(moments))
    method = MultiTask(**EVERYTHING, **ON_REQUEST, pictures=3)
    unbroken = searched(method)
    for _ in range(12):
        search = assembled(method, folder=tmp_path / "broken")
        search.context.checkpoint.stop_requested = True
        with pytest.raises(Interrupted):
            search.run()
    resumed = searched(method, folder=tmp_path / "broken")
    assert resumed.context.recorder.rows == unbroken.context.recorder.rows
    for name in ("actions.csv", "pool.json", "replay.safetensors"):
        files = [(search.context.folder / name).read_bytes() for search in (resumed, unbroken)]
        assert files[0] == files[1]
    assert [step for step, _ in drawn[0]] == [4, 8, 12]
    np.testing.assert_equal(*drawn)
