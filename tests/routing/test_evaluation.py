"""Decodings, scores and files, against brute force."""

import json
from itertools import permutations

import numpy as np
import pytest
from random_routing import draw, objectives, standard

from paretolab.errors import InputError
from paretolab.pipeline.planning.plan import make_plan
from paretolab.rl.weights import WEIGHTS_FILE
from paretolab.routing.domain import Routing
from paretolab.routing.methods import NearestNeighbour, Reinforce
from paretolab.routing.model.decoding import decode, mirrored, propose
from paretolab.routing.model.network import SHIPPED, load_model, save_model
from paretolab.routing.problems.checker import lengths
from paretolab.study.context import Context


def best_objectives(instances):
    nodes, count = instances.nodes, len(instances)
    orders = [np.array((0, *rest)) for rest in permutations(range(1, nodes))]
    if instances.problem.kind == "tsp":
        return np.min([lengths(instances, np.tile(o, (count, 1))) for o in orders], axis=0)
    best = np.zeros(count)
    for route in {tuple(order[:end]) for order in orders for end in range(1, nodes + 1)}:
        fits = lengths(instances, np.tile(route, (count, 1))) <= instances.budget
        best = np.maximum(best, fits * instances.prizes[:, route].sum(1))
    return best


def evaluated(tmp_path, study, method):
    datasets = {name: tmp_path / name for name in study.evaluate_needs(method).datasets}
    for name, folder in datasets.items():
        study.build_dataset(name, Context.standalone(folder))
    context = Context.standalone(tmp_path / "evaluate", datasets=datasets, trained=tmp_path)
    result = study.evaluate(method, context)
    return {(s.case, s.metric): s.value for s in result.scores}, result.points, datasets


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_gaps_solutions_and_points_agree_with_brute_force(tmp_path, untrained, kind):
    save_model(tmp_path / WEIGHTS_FILE, untrained(kind))
    test = {"sizes": [2], "instances": 30, "samples": 5, "probabilities": 2, "local_search": True}
    study = Routing(problem={"kind": kind, "size": 6}, test=test)
    scores, points, _ = evaluated(tmp_path, study, Reinforce())
    best = best_objectives(standard(kind, "dist", 6, 30, "test"))
    gaps = {}
    for decoding in ("greedy", "sample", "multistart", "augment", "greedy-improved"):
        case = f"{kind}6-{decoding}"
        written = json.loads((tmp_path / f"evaluate/solutions/{case}.json").read_text())
        achieved = np.array([solution["objective"] for solution in written["solutions"]])
        gaps[decoding] = 100 * np.abs(achieved - best) / np.maximum(best, 1e-9)
        assert scores[case, "objective"] == pytest.approx(achieved.mean())
        assert scores[case, "gap_pct"] == pytest.approx(gaps[decoding].mean(), abs=1e-6)
        assert scores[case, "gap_pct_std"] == pytest.approx(gaps[decoding].std(), abs=1e-6)
    for better, worse in (
        ("augment", "multistart"),
        ("multistart", "greedy"),
        ("greedy-improved", "greedy"),
    ):
        assert (gaps[better] <= gaps[worse] + 1e-4).all()
    assert gaps["augment"].mean() < gaps["greedy"].mean()
    assert scores[f"{kind}2-augment", "gap_pct"] == pytest.approx(0, abs=1e-6)
    work = {point.label: point.values["rollouts"] for point in points}
    assert work == {"greedy": 1, "sample": 5, "multistart": 6, "augment": 48}

    greedy = json.loads((tmp_path / f"evaluate/solutions/{kind}6-greedy.json").read_text())
    for solution in greedy["solutions"][:2]:
        moves = solution["route"] if kind == "tsp" else [*solution["route"][1:], 0]
        likeliest = np.argmax(solution["probabilities"], 1).tolist()
        first = kind == "op"  # an untrained model would rather stay at the depot
        assert likeliest[first:] == moves[first:]
        assert np.sum(solution["probabilities"], 1) == pytest.approx(1, abs=1e-4)
    assert "probabilities" not in greedy["solutions"][2]


def test_nearest_neighbour_has_one_point_and_sets_the_reference(tmp_path):
    study = Routing(test={"sizes": [], "instances": 20})
    scores, (point,), datasets = evaluated(tmp_path, study, NearestNeighbour())
    gap = scores["tsp20-greedy", "gap_pct"]
    assert point.values == {"gap_pct": gap, "rollouts": 1} and 10 < gap < 25
    assert study.reference_point(datasets) == pytest.approx({"gap_pct": 1.1 * gap, "rollouts": 320})


def test_the_eight_symmetries_differ_and_keep_lengths():
    instances, route = draw("tsp", "", 5, 1, np.random.default_rng(0)), np.arange(5)[None]
    views = [mirrored(instances, symmetry) for symmetry in range(8)]
    assert len({view.points.tobytes() for view in views}) == 8
    assert [lengths(v, route)[0] for v in views] == pytest.approx(
        [lengths(instances, route)[0]] * 8
    )


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_proposals_are_valid_and_start_with_the_greedy_route(untrained, kind):
    model, instances = untrained(kind), draw(kind, "unif", 12, 120, np.random.default_rng(0))
    proposals = propose(model, instances, starts=3, symmetries=2)
    assert proposals.shape == (120, 6, instances.nodes)
    assert (proposals[:, 0] == decode(model, instances, "greedy", 1, None)).all()
    for routes in proposals.swapaxes(0, 1):
        assert objectives(instances, routes).min() > 0


@pytest.mark.parametrize(("kind", "best", "within"), [("tsp", 3.84, 0.01), ("op", 5.39, 0.03)])
def test_shipped_model_is_small_and_near_the_published_best(kind, best, within):
    assert (SHIPPED / f"{kind}.safetensors").stat().st_size < 3e6
    instances = standard(kind, "dist", 20, 1000, "test")
    routes = decode(load_model(None, instances.problem), instances, "multistart", 1, None)
    assert objectives(instances, routes).mean() == pytest.approx(best, rel=within)


@pytest.mark.parametrize(
    ("problem", "method", "message"),
    [
        ({"kind": "op"}, "straight_through", "needs 'kind: tsp'"),
        ({}, "tsiligirides", "needs 'kind: op'"),
        ({"prize": "unif"}, "pg", "'prize' needs 'kind: op'"),
        ({}, {"name": "pg", "prizes": ["unif"]}, "'prizes' needs 'kind: op'"),
        ({}, {"name": "pg", "model": {"heads": 5}}, "must divide 'width'"),
        ({}, {"name": "reinforce", "rollouts": 1}, "'rollouts' must be over 1"),
        ({"kind": "tps"}, "pg", "problem: unknown kind 'tps'. Did you mean 'tsp'"),
        ({"kind": "op", "prise": "unif"}, "pg", "problem: unknown setting 'prise'. .* 'prize'"),
        ({"kind": "nowhere:Kind"}, "pg", "'nowhere:Kind' cannot be loaded"),
        ({"kind": "paretolab.routing.methods:Ppo"}, "pg", "must be a subclass of .*RoutingProblem"),
        ({"size": 501}, "pg", "500"),
    ],
)
def test_mistake_is_named_before_any_job(tmp_path, problem, method, message):
    study = {"name": "s", "domain": "routing", "problem": problem, "methods": [method]}
    with pytest.raises(InputError, match=message):
        make_plan({"studies": [study]}, tmp_path / "config.yaml")


@pytest.mark.parametrize(
    ("algorithm", "settings", "idle"),
    [
        ("nearest_neighbour", {}, []),
        ("reinforce", {"critic": {"width": 8}, "cycles": 2}, ["cycles", "critic"]),
        ("reinforce", {"critic_schedule": "cyclic", "cycles": 2}, ["cycles", "critic_schedule"]),
        ("reinforce", {"critic_schedule": "cyclic", "cycles": 2, "baseline": "critic"}, []),
        ("ppo", {"schedule": "constant", "lowest_rate": 0.5}, ["lowest_rate"]),
        ("ppo", {"schedule": "constant", "lowest_rate": 0.5, "critic_schedule": "linear"}, []),
        ("dqn", {"model": {"tanh_clip": 10}}, ["model.tanh_clip"]),
        (
            "dqn",
            {"exploration": "uniform", "exploration_temperature": 1},
            ["exploration_temperature"],
        ),
        ("sac", {"rollouts": 1, "shared_error_weight": 1}, ["shared_error_weight"]),
        ("pg", {"forced_starts": 0.01}, ["forced_starts"]),
        (
            "pg",
            {"weights": "w", "model": {"width": 8}, "steps": 0, "rollouts": 2},
            ["model", "rollouts"],
        ),
    ],
)
def test_settings_that_a_method_ignores_are_named(algorithm, settings, idle):
    notes = Routing().method_notes(Routing.algorithms[algorithm](**settings))
    assert [note.split("'")[1] for note in notes] == idle
