"""A kind of problem that one file outside the package adds, against brute force."""

import json
import shutil
from importlib import import_module
from itertools import pairwise, permutations, product

import numpy as np
import pytest
import torch
import yaml
from brute_routes import length_of
from project import CHECKOUT

from paretolab.errors import InputError
from paretolab.pipeline.planning.plan import make_plan
from paretolab.routing.domain import Routing
from paretolab.routing.model.network import Model, load_model
from paretolab.routing.model.rollouts import Sampling, play
from paretolab.routing.problems.environment import make_environment
from paretolab.study.context import Context

EXAMPLE = CHECKOUT / "examples/problem"
PROBLEM = {"kind": "cvrp:Cvrp", "size": 5, "capacity": 12}
TINY = {"layers": 1, "width": 8, "heads": 2}


@pytest.fixture
def cvrp(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    return import_module("cvrp")


def fits(demands, route):
    starts = [place for place, node in enumerate(route) if node == 0]
    loads = [sum(demands[n] for n in route[a:b]) for a, b in pairwise([*starts, None])]
    return max(loads) <= PROBLEM["capacity"]


def shortest(cost, demands):
    """Over every order of the customers, with every choice of where to reload."""
    routes = (
        [
            node
            for reload, at in zip((True, *reloads), order, strict=True)
            for node in [0] * reload + [at]
        ]
        for order in permutations(range(1, len(cost)))
        for reloads in product((False, True), repeat=len(order) - 1)
    )
    return min(length_of(cost, route) for route in routes if fits(demands, route))


@pytest.mark.slow
def test_it_is_trained_and_scored_by_the_workflow_and_counts_as_code(project, cvrp):
    shutil.copy(EXAMPLE / "cvrp.py", project.folder)
    learner = {"name": "reinforce", "steps": 100, "learning_rate": 5e-3, "validations": 2}
    learner |= {"model": {"layers": 1, "width": 32}, "validation_instances": 50}
    test = {"sizes": [], "instances": 20, "decodings": ["greedy", "augment"]}
    project.configure([learner], domain="routing", problem=PROBLEM, test=test)
    project.paretolab("run", "config.yaml", "--", "--until=collect")

    problem = cvrp.Cvrp(**PROBLEM)
    instances = problem.standard(20, "test")
    each = [(instances.distances(i).tolist(), instances.demands[i].tolist()) for i in range(20)]
    best = np.array([shortest(*instance) for instance in each])
    scores = {(r["case"], r["metric"]): float(r["value"]) for r in project.table("evaluation.csv")}
    for case in ("cvrp5-greedy", "cvrp5-augment"):
        (file,) = project.folder.glob(f"results/toy/runs/*/*/evaluate/solutions/{case}.json")
        routes = [solution["route"] for solution in json.loads(file.read_text())["solutions"]]
        lengths = []
        for (cost, demands), route in zip(each, routes, strict=True):
            assert sorted(filter(None, route)) == [1, 2, 3, 4, 5] and fits(demands, route)
            lengths.append(length_of(cost, route))
        assert scores[case, "objective"] == pytest.approx(np.mean(lengths))
        assert scores[case, "gap_pct"] == pytest.approx(100 * (lengths / best - 1).mean(), abs=1e-3)
    nearest = problem.objectives(
        instances, problem.heuristics()["nearest_neighbour"](instances, None)
    )
    assert scores["cvrp5-greedy", "gap_pct"] < 100 * (nearest / best - 1).mean() / 2

    with (project.folder / "cvrp.py").open("a") as file:
        file.write("# edited\n")
    said = project.paretolab("run", "config.yaml", "--", "--dry-run").stdout
    assert "1 finished run(s) came from other source code" in said


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("pg", {"forced_starts": 1}),
        ("ppo", {"critic": TINY | {"kind": "reencode"}}),
        ("dqn", {}),
        ("sac", {"critic": TINY}),
    ],
)
def test_the_other_learners_take_it_too(tmp_path, cvrp, algorithm, settings):
    small = {"steps": 3, "batch_size": 3, "rollouts": 4, "validation_instances": 4, "model": TINY}
    study, context = Routing(problem=PROBLEM), Context.standalone(tmp_path)
    Routing.algorithms[algorithm](**small, **settings, sizes=[3, 6]).train(study, context)
    assert [step for step, _ in context.recorder.rows] == [1, 2, 3]
    with pytest.raises(InputError, match="is for 'cvrp', not the travelling salesman"):
        load_model(tmp_path, Routing().problem)


def test_its_rewards_are_the_checkers_with_and_without_the_compiled_decoder(cvrp):
    problem = cvrp.Cvrp(**PROBLEM)
    instances = problem.generate(8, np.random.default_rng(0))
    torch.manual_seed(0)
    model = Model(problem, Routing.algorithms["pg"](model=TINY).model)
    policy = model.policy(make_environment(instances))
    both = [play(policy, 2, Sampling(np.random.default_rng(1)), compiled=c) for c in (True, False)]
    torch.testing.assert_close(*both)
    lengths = problem.objectives(instances, policy.environment.routes(both[0].actions)[:, 1])
    assert -both[0].returns[:, 1].numpy() == pytest.approx(lengths)


def test_its_own_settings_decide_its_jobs(tmp_path, monkeypatch, cvrp):
    monkeypatch.chdir(tmp_path)
    config, plans = yaml.safe_load((EXAMPLE / "config.yaml").read_text()), []
    for capacity in (20, 21):
        config["studies"][0]["problem"]["capacity"] = capacity
        plans.append(make_plan(config, tmp_path / "config.yaml").tasks)
    same = [key for key, task in plans[0].items() if task.fingerprint == plans[1][key].fingerprint]
    assert len(same) == 1 and "nearest_neighbour" in same[0]  # which has nothing to train


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": ["farthest_insertion"]}, "needs 'kind: tsp'"),
        ({"test": {"local_search": True}}, "capacitated vehicle routing has no local search"),
        ({"problem": PROBLEM | {"capacity": 8}}, r"problem.capacity: .* 9"),
    ],
)
def test_what_it_cannot_do_is_named_before_any_job(tmp_path, cvrp, change, message):
    study = {"name": "s", "domain": "routing", "problem": PROBLEM, "methods": ["pg"]} | change
    with pytest.raises(InputError, match=message):
        make_plan({"studies": [study]}, tmp_path / "config.yaml")


def test_an_episode_that_cannot_end_is_explained(cvrp, monkeypatch):
    monkeypatch.setattr(cvrp.CvrpEnvironment, "max_steps", 4)
    problem = cvrp.Cvrp(**PROBLEM)
    model = Model(problem, Routing.algorithms["pg"](model=TINY).model)
    policy = model.policy(make_environment(problem.standard(1, "test")))
    with pytest.raises(InputError, match="not done after 4 moves"):
        play(policy, 1)
