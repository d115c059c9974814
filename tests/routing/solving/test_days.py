"""From a user's files to a checked plan."""

import math
import re
from itertools import pairwise

import numpy as np
import pytest
from brute_days import random_day

from paretolab.errors import InputError
from paretolab.routing.solving import planning
from paretolab.routing.solving.checker import BrokenPlan, checked_trips
from paretolab.routing.solving.reading import read_task
from paretolab.routing.solving.solution import solve_route

KM_IN_A_DEGREE = 111.19508
TIMES = ",yard,A,B\nyard,0,10,40\nA,15,0,5\nB,35,8,0\n"
ROADS = "from,to,minutes\nyard,j,2\nj,A,3\nA,j,4\nj,B,1\nB,k,0\nk,yard,6\nj,pit,1\n"


@pytest.fixture
def files(tmp_path):
    def files(sites, matrix=None):
        (tmp_path / "sites").write_text(sites)
        (tmp_path / "times").write_text(matrix or "")
        return {"path": tmp_path / "sites", "matrix": matrix and tmp_path / "times"}

    return files


@pytest.fixture
def solve(files):
    return lambda *texts, **options: solve_route(**files(*texts), use_model=False, **options)


def check_against_brute_force(seed, folder, most):
    """Whether the day has a plan."""
    day, options = random_day(seed, folder, most)
    if (best := day.best()) is None:
        rule = "budget|clos|capacity|road"
        with pytest.raises(InputError, match=rf"no plan keeps every rule: .*'s\d'.*({rule})"):
            solve_route(**options, use_model=False)
        return False
    found = solve_route(**options, use_model=False)
    routes = [[int(name[1:]) for name in route] for route in found.routes]
    assert len(routes) == day.vehicles and all(route[0] == day.start for route in routes), seed
    if day.end != day.start:
        assert all(route.pop() == day.end for route in routes), seed
    served = [site for route in routes for site in route[1:]]
    assert len(set(served)) == len(served) and day.required <= set(served), seed
    travel = sum(day.travel_of(route[1:]) for route in routes)
    assert (day.worth(served), travel) == pytest.approx(best), seed
    assert found.length / options.get("speed", 1) == pytest.approx(travel), seed
    assert found.score == (best[0] if "prize" in day.columns else 0), seed
    assert set(found.left_out) == {f"s{site}" for site in day.sites if site not in served}, seed
    for name, reason in found.left_out.items():
        if reason not in (None, "it has no prize"):
            assert day.travel_of([int(name[1:])]) == math.inf, seed
    return True


@pytest.mark.parametrize(
    ("seeds", "most"), [(range(60), 6), pytest.param(range(1000, 2500), 8, marks=pytest.mark.slow)]
)
def test_random_days_match_brute_force(tmp_path, seeds, most):
    possible = [check_against_brute_force(seed, tmp_path, most) for seed in seeds]
    assert 0.5 < np.mean(possible) < 0.95


def test_service_that_goes_on_after_closing_is_noted(solve):
    sites = "name,x,y,service,opens,closes\nyard,0,0,0,8:00,\nA,0,10,20,,8:30\nB,0,20,21,,9:00\n"
    (note,) = [note for note in solve(sites).notes if "after closing" in note]
    assert "at 'B', as" in note


def test_a_small_plain_tour_is_exact_whatever_local_search_finds(solve, monkeypatch):
    monkeypatch.setattr(planning.solver, "search", lambda task, _: np.arange(task.nodes))
    assert solve("x,y\n0,0\n3,4\n3,0\n0,4\n").length == 14


def test_a_day_on_the_map_has_its_times_to_the_minute(solve):
    sites = (
        "name,lat,lon,prize,service_min,open,close,Contact\n"
        "office,0,0,0,10,08:00,17:00,\nshop,0,1,9,45,9:30,10am,=Ann\nmill,1,0,8,300,8:00,9:30,Bo\n"
    )
    found = solve(sites, speed=KM_IN_A_DEGREE, budget=240)
    assert (found.tour, found.score) == (["office", "shop"], 9)
    assert found.length == pytest.approx(2 * KM_IN_A_DEGREE)
    times = [(s.arrival, s.begins, s.departure) for s in found.plan.trips[0].stops]
    assert np.round(times, 3).tolist() == [[480, 480, 490], [550, 570, 615], [675, 675, 675]]
    assert re.match("a route for it alone takes 430.*budget is 240", found.left_out["mill"])
    assert "09:10   09:30   10:15  shop" in found.as_text()
    assert found.plan.places.others == {"Contact": ["", "=Ann", "Bo"]}


def test_without_the_starts_hours_a_clock_day_begins_in_time_for_the_first_opening(solve):
    found = solve("id,opens,closes\nyard,,\nA,09:00,09:00\nB,,\n", TIMES, budget=50)
    assert found.tour == ["yard", "A", "B"] and "The day begins at 08:50" in found.notes[-1]


def test_a_complete_matrix_is_taken_as_it_is(solve):
    assert (solve(TIMES).tour, solve(TIMES).length) == (["yard", "A", "B"], 50)
    assert solve("site\nB\nyard\n", TIMES).length == 75
    ended = solve(TIMES, start="B", end="yard", vehicles=2).as_json()
    assert (ended["routes"], ended["length"]) == ([["B", "A", "yard"], ["B", "yard"]], 58)
    assert "tour" not in ended


def test_roads_are_driven_by_shortest_paths_that_the_route_names(solve):
    found = solve("id,prize\nyard,0\nA,1\nB,1\npit,9\n", ROADS, budget=16).as_json()
    assert (found["tour"], found["length"]) == (["yard", "A", "B"], 16)
    (schedule,) = found["schedules"]
    assert [stop.get("via") for stop in schedule["stops"]] == [None, ["j"], ["j"], ["k"]]
    assert found["left_out"] == [{"id": "pit", "reason": "no road leads from it to 'yard'"}]


def test_the_way_to_a_prize_may_lead_through_nodes_without_one(solve):
    cost = np.full((14, 14), 99)
    for a, b in pairwise([0, 3, 7, 9, 12, 0]):
        cost[a, b] = cost[b, a] = 1
    found = solve(
        "TYPE: OP\nCOST_LIMIT: 5\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        f"EDGE_WEIGHT_SECTION\n{' '.join(map(str, cost.ravel()))}\nNODE_SCORE_SECTION\n"
        + "".join(f"{node + 1} {10 * (node == 7)}\n" for node in range(14))
    )
    assert (found.score, found.length) == (10, 5)


@pytest.mark.parametrize(
    ("sites", "options", "message"),
    [
        ("id,closes\nyard,\nA,\nB,14", {}, "'B' must be .* closes at 14, .* arrival is 15"),
        ("id,closes\nyard,29\nA,\nB,", {}, "'B' must be .* 'yard' before 38, which closes at 29"),
        ("id\nyard\nA\nB", {"budget": 30}, "'B' must be .* takes 38, and the budget is 30"),
        ("id\nyard\nA\nB", {"budget": 45}, "leaves out 'B'.* would break the budget"),
        ("id\nyard\nA\nB", {"budget": 9, "end": "B"}, "the end, 'B', cannot be reached"),
        ("id,demand\nyard,0\nA,3\nB,6", {"capacity": 5}, "'B' .* 6 exceeds the capacity of 5"),
        ("id,demand\nyard,0\nA,3\nB,4", {"capacity": 5}, "'B', 'A' .* at least 2 vehicles, not 1"),
    ],
)
def test_an_impossible_day_names_the_site_and_the_rule(solve, sites, options, message):
    with pytest.raises(InputError, match=f"no plan keeps every rule: .*{message}"):
        solve(sites, TIMES, **options)


def test_a_search_that_finds_nothing_claims_no_proof(solve, monkeypatch):
    monkeypatch.setattr(planning, "is_exact", lambda problem: False)
    with pytest.raises(InputError, match=r"no plan .* was found: .*'B'.* not proved"):
        solve("id\nyard\nA\nB", TIMES, budget=45)


@pytest.mark.parametrize(
    ("visits", "options", "message"),
    [
        ([[1, 2]], {}, "1 routes for 2 vehicles"),
        ([[1], [1]], {}, "serves 'A' 2 times"),
        ([[0], [1]], {}, "not the index of a site"),
        ([[2], []], {}, "leaves out 'A', which is required"),
        ([[2, 1], []], {}, "breaks the closing time of 'A'"),
        ([[1, 2], []], {"budget": 69.999}, "breaks the budget"),
        ([[1, 2], []], {"capacity": 6.999}, "breaks the capacity"),
    ],
)
def test_the_checker_refuses_each_broken_rule(files, visits, options, message):
    sites = "id,prize,service,opens,closes,demand,required\nyard,0,,,,,\nA,1,5,25,30,3,x\nB,1,,,,4,"
    limits = {"vehicles": 2, "budget": 70, "capacity": 7}
    assert checked_trips(read_task(**files(sites, TIMES), **limits), [[1, 2], []])[0].duration == 70
    with pytest.raises(BrokenPlan, match=message):
        checked_trips(read_task(**files(sites, TIMES), **limits | options), visits)


@pytest.mark.parametrize("budget", [8, None])
def test_the_front_gives_what_each_budget_buys(solve, budget):
    found = solve("x,y,prize\n0,0,0\n1,0,1\n3,0,2\n6,0,4\n", budget=budget, front=True)
    front = {point["budget"]: point["score"] for point in found.as_json()["front"]}
    assert front == {k: (k >= 2) + 2 * (k >= 6) + 4 * (k >= 12) for k in range(1, 13)}
    assert found.score == front[budget or 12]


def test_the_front_skips_budgets_that_cannot_reach_a_required_site(solve):
    found = solve("x,y,prize,required\n0,0,0,0\n3,0,2,1\n", budget=8, front=True)
    assert [point.budget for point in found.plan.front] == list(range(6, 13))


@pytest.mark.slow
def test_a_larger_day_is_repeatable(solve):
    rows = np.random.default_rng(0).integers(1, 60, (60, 5)) * [1, 1, 1, 0.1, 5]
    sites = "x,y,prize,service,closes\n0,0,0,0,\n" + "\n".join(",".join(map(str, r)) for r in rows)
    first, again = (solve(sites, budget=150, vehicles=2).as_json() for _ in range(2))
    assert first == again and first["score"] > 0


def test_the_command_takes_every_option(paretolab, files, tmp_path):
    given = files("id,prize,demand\nA,1,2\nB,5,2\nyard,0,0\n", TIMES)
    options = "--vehicles 2 --start yard --end yard --budget 80 --capacity 3 --decimals 0 --seed 4"
    arguments = "solve", given["path"], "--matrix", given["matrix"], *options.split()
    printed = paretolab(*arguments, "--seconds", 0.05, "--front").out
    assert "score 6 from 2 of 2 sites, length 100, 2 of 2 vehicles" in printed
    assert "front:" in printed and "load 2 of 3" in printed
    for mistake, message in (
        (("--no-improve",), "Leave out --no-improve"),
        (("--seconds", 0), "--seconds is 0"),
        (("--vehicles", 0), "--vehicles is 0"),
        (("--start", "Yard"), "Did you mean 'yard'"),
    ):
        assert message in paretolab(*arguments, *mistake, status=2).err


def test_a_solution_gives_its_task_and_its_route_as_indices(tmp_path):
    (tmp_path / "line.csv").write_text("id,x,y,prize\na,0,0,0\nb,9,0,1\nc,2,0,1\n")
    solution = solve_route(tmp_path / "line.csv", budget=5, use_model=False)
    assert solution.answer.route.tolist() == [0, 2]
    assert solution.task.length(solution.answer.route) == 4
    assert list(solution.task.ids) == ["a", "b", "c"]


def test_a_prize_may_be_blank_only_where_the_visit_is_certain(solve):
    sites = "id,x,y,prize,required\nd,0,0,,\na,1,0,,yes\nb,2,0,5,\nc,3,0,,\n"
    found = solve(sites, budget=9, end="c")
    assert (found.routes, found.score) == ([["d", "a", "b", "c"]], 5)
    with pytest.raises(InputError, match="line 5: prize is empty"):
        solve(sites, budget=9)
