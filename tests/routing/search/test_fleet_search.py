from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from brute_fleets import best_measures, driven, measured, random_problem
from scipy.spatial.distance import cdist

from paretolab.routing.search import fleet
from paretolab.routing.search.effort import Rounds, Until
from paretolab.routing.search.fleet import find_routes, is_exact
from paretolab.routing.search.fleet_annealing import anneal_routes
from paretolab.routing.search.fleet_problem import FleetProblem
from paretolab.routing.search.pyvrp_fleet import pyvrp_routes

slow = pytest.mark.slow


def problem_of(travel, **rules):
    zeros = np.zeros(len(travel))
    plain = dict.fromkeys(("prize", "service", "opens", "demand"), zeros)
    plain |= {"required": zeros > 0, "closes": zeros + np.inf, "capacity": np.inf}
    plain |= {"end": 0, "vehicles": 1, "leaves": 0.0, "deadline": np.inf}
    return FleetProblem(travel=np.array(travel, float), **plain | rules)


def assert_best(problem, plan, best):
    assert (plan is None) == (best is None)
    if plan is not None:
        assert measured(problem, plan) == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize(
    ("sites", "problems"),
    [
        *[(0, 10), (1, 30), (2, 40), (3, 40), (4, 30), (5, 8)],
        *(pytest.param(*size, marks=slow) for size in [(6, 200), (7, 60), (8, 30)]),
    ],
)
def test_small_problems_get_the_answer_of_brute_force(sites, problems):
    possible = set()
    for seed in range(problems):
        problem = random_problem(seed, sites)
        best = best_measures(problem)
        assert is_exact(problem)
        assert_best(problem, find_routes(problem), best)
        possible.add(best is not None)
    assert possible == {True, False} or problems < 20


@slow
@pytest.mark.parametrize("sites", range(1, 12))
def test_the_heuristics_find_the_best_plans_of_small_problems(sites, monkeypatch):
    """Beyond brute force's reach, the best is the dynamic programme's."""
    for seed in range(1000, 1030):
        problem = random_problem(seed, sites)
        exact = find_routes(problem)
        best = best_measures(problem) if sites <= 6 else exact and measured(problem, exact)
        with monkeypatch.context() as patch:
            patch.setattr(fleet, "MAX_EXACT_SITES", 0)
            plan = find_routes(problem)
            if (sites, seed) == (10, 1006):  # the one known miss: other sites of the same prize
                prize, travel = measured(problem, plan)
                assert prize == pytest.approx(best[0])
                assert travel <= 1.012 * best[1]
                plan = find_routes(problem, effort=10)
            assert_best(problem, plan, measured(problem, []) if best == [] else best)


def test_ruin_and_recreate_matches_brute_force():
    for seed in range(12):
        problem = random_problem(seed, 5)
        plan = anneal_routes(problem, [], Rounds(1000), seed)
        assert_best(problem, None if problem.faults(plan) else plan, best_measures(problem))


@pytest.mark.parametrize(
    ("sites", "problems"), [(30, 6), *(pytest.param(n, 30, marks=slow) for n in (30, 200))]
)
def test_the_compiled_search_never_breaks_a_rule(sites, problems):
    for seed in range(problems):
        problem = random_problem(seed, sites)
        problem = replace(problem, vehicles=1 + seed % 7)
        for route in anneal_routes(problem, [], Rounds(1000), seed):
            assert driven(problem, route) < np.inf


def team_problem(seed, sites=150):
    rng = np.random.default_rng(seed)
    points, prize = rng.random((sites + 1, 2)), np.append(0.0, rng.integers(1, 50, sites))
    return problem_of(cdist(points, points), prize=prize, vehicles=2, deadline=1.7)


def test_a_seed_repeats_its_answer_and_no_start_is_lost():
    problem = team_problem(0)
    plans = [find_routes(problem, seed=seed, effort=0.001) for seed in (0, 1, 2, 0)]
    assert plans[0] == plans[3] and plans[0] != plans[1]
    good = find_routes(problem, effort=0.02)
    again = find_routes(problem, starts=[good], seed=5, effort=0)
    assert problem.rank(again) <= problem.rank(good) < min(map(problem.rank, plans))


@slow
def test_the_search_ends_when_its_clock_says_so():
    ticks, problem = count(), team_problem(1)
    plan = find_routes(problem, seconds=6, clock=lambda: next(ticks) / 50)
    assert measured(problem, plan)[0] > 0
    assert 300 <= next(ticks) < 400


@pytest.mark.parametrize("effort", [Rounds(1001, at_once=100), Until(1, count(0, 0.01).__next__)])
def test_cooling_falls_from_1_towards_0(effort):
    warmth = np.concatenate(list(effort.cooling()))
    assert warmth[0] == 1 and 0 < warmth[-1] < 0.05 and (np.diff(warmth) < 0.02).all()


def test_pyvrp_is_given_every_rule():
    solved = 0
    for seed in range(40):
        problem = random_problem(seed, 4)
        problem = replace(problem, required=np.isin(range(problem.nodes), problem.sites))
        if (best := best_measures(problem)) and driven(problem, []) < np.inf:
            plan = pyvrp_routes(problem, [], Rounds(6000), seed)
            assert measured(problem, plan) == pytest.approx(best, rel=1e-5)
            solved += 1
    assert solved >= 15


@slow
def test_loads_that_fill_every_vehicle_to_the_last_digit_are_served():
    """No scale makes thirds whole, so PyVRP alone would find no plan."""
    points = np.random.default_rng(0).random((19, 2))
    is_site = np.arange(19) > 0
    rules = {"required": is_site, "demand": is_site / 3, "capacity": 1.0, "vehicles": 6}
    problem = problem_of(cdist(points, points), **rules)
    assert [len(route) for route in find_routes(problem)] == [3] * 6
    assert find_routes(replace(problem, capacity=1 - 1e-9), effort=0.2) is None


@slow
@pytest.mark.parametrize("nodes", [40, 300])
@pytest.mark.parametrize("is_one_way", [False, True])
@pytest.mark.parametrize("has_end", [False, True])
def test_a_planted_tour_is_found(nodes, is_one_way, has_end):
    """Its legs take 1, and every other leg takes longer."""
    rng = np.random.default_rng(nodes)
    travel = rng.integers(2, 100, (nodes, nodes))
    order = [0, *rng.permutation(range(1, nodes - 1)), nodes - 1]
    travel[order, np.roll(order, -1)] = 1
    travel = travel if is_one_way else np.minimum(travel, travel.T)
    np.fill_diagonal(travel, 0)
    end = (nodes - 1) * has_end
    problem = problem_of(travel, end=end, required=~np.isin(range(nodes), [0, end]))
    assert measured(problem, find_routes(problem, effort=0.2)) == (0, nodes - has_end)


@slow
@pytest.mark.parametrize("seed", range(5))
def test_a_planted_plan_with_tight_hours_and_loads_is_matched(seed):
    rng = np.random.default_rng(seed)
    points, is_site = rng.random((61, 2)) * 50, np.arange(61) > 0
    travel, demand = cdist(points, points), is_site * rng.integers(1, 10, 61) * 1.0
    planted, begins = rng.permutation(range(1, 61)).reshape(4, -1).tolist(), np.zeros(61)
    for route in planted:
        begins[route] = np.cumsum(travel[[0, *route[:-1]], route] + 5) - 5
    problem = problem_of(
        travel,
        vehicles=4,
        required=is_site,
        service=is_site * 5.0,
        opens=np.maximum(begins - 10 * rng.random(61), 0),
        closes=np.where(is_site, begins + 10 * rng.random(61), np.inf),
        demand=demand,
        capacity=max(demand[route].sum() for route in planted),
    )
    assert measured(problem, find_routes(problem))[1] <= measured(problem, planted)[1] + 1e-9
