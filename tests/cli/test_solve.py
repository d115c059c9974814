import csv
import json
import math
from itertools import pairwise

import numpy as np
import pytest
from brute_routes import has_edges, length_of, most_prize
from matplotlib.image import imread
from route_files import read_route
from scipy.spatial.distance import cdist

from paretolab.rl.weights import WEIGHTS_FILE
from paretolab.routing.model.network import load_model, save_model
from paretolab.routing.problems.kinds import KINDS
from paretolab.routing.solving import solver
from paretolab.routing.solving.reading import read_task
from paretolab.routing.solving.solution import solve_route


@pytest.fixture
def solve(paretolab):
    return lambda *arguments: json.loads(paretolab("solve", *arguments, "--json").out)


@pytest.fixture
def table(tmp_path):
    def table(header, rows):
        path = tmp_path / "stops.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return path

    return table


@pytest.fixture
def ring(table):
    angles = np.random.default_rng(0).permutation(12) * np.pi / 6
    return table("x,y", zip(500 + 70 * np.cos(angles), -70 * np.sin(angles), strict=True))


@pytest.mark.parametrize("options", [(), ("--no-model",), ("--no-improve",)])
def test_a_ring_is_toured_along_its_rim(solve, ring, options):
    found = solve(ring, *options)
    assert found["length"] == pytest.approx(70 * 24 * math.sin(math.pi / 12))
    assert found["tour"][0] == 1 and sorted(found["tour"]) == list(range(1, 13))
    assert (found["model"] is None) == ("--no-model" in options)
    assert found["local_search"] == ("--no-improve" not in options)


@pytest.mark.parametrize(
    ("name", "optimum"), [("ulysses22", 7013), ("gr24", 1272), ("bays29", 2020), ("att48", 10628)]
)
def test_tsplib_optima_are_found_and_the_model_alone_is_near(solve, public_data, name, optimum):
    path = public_data / "tsplib" / f"{name}.tsp"
    found, alone, cost = solve(path), solve(path, "--no-improve"), read_task(path).cost
    assert found["length"] == optimum
    assert found["model"]["length"] == alone["length"] < 1.1 * optimum
    for answer in (found, alone):
        assert sorted(answer["tour"]) == list(range(1, len(cost) + 1))
        assert length_of(cost, np.array(answer["tour"]) - 1) == answer["length"]


@pytest.mark.parametrize(("name", "published"), [("att48-gen2", 1717), ("gr48-gen3", 1480)])
def test_oplib_routes_keep_to_the_limit(solve, public_data, tmp_path, name, published):
    path = public_data / "oplib" / f"{name}-50.oplib"
    task = read_task(path)
    for options, share in (((), 0.99), (("--no-improve",), 0.8)):
        found = solve(path, "--out", tmp_path / "route.sol", *options)
        route = np.array(found["tour"]) - 1
        assert route[0] == 0 and len(set(route)) == len(route)
        assert length_of(task.cost, route) == found["length"] <= task.budget
        assert task.prizes[route].sum() == found["score"] >= share * published
        assert read_route(tmp_path / "route.sol") == found["tour"]
        assert f"ROUTE_SCORE : {found['score']}\n" in (tmp_path / "route.sol").read_text()


@pytest.mark.parametrize("options", [(), ("--no-improve",)])
def test_fixed_edges_are_kept(solve, tmp_path, options):
    points = "".join(f"{n} {10 * n} {n * n}\n" for n in range(1, 10))
    (tmp_path / "a.tsp").write_text(
        f"EDGE_WEIGHT_TYPE: EUC_2D\nFIXED_EDGES_SECTION\n2 7\n7 4\n-1\nNODE_COORD_SECTION\n{points}"
    )
    tour = solve(tmp_path / "a.tsp", *options)["tour"]
    assert sorted(tour) == list(range(1, 10)) and has_edges(tour, [(2, 7), (7, 4)])


@pytest.mark.parametrize("nodes", [1, 2, 3, 7])
@pytest.mark.parametrize("budget", [0, 150, 1e9])
def test_a_table_with_prizes_matches_brute_force(solve, table, nodes, budget):
    rows = np.random.default_rng(nodes).integers(1, 100, (nodes, 3))
    found = solve(table("x,y,prize", rows), "--budget", budget)
    assert found["score"] == most_prize(cdist(rows[:, :2], rows[:, :2]), rows[:, 2], budget)
    assert found["length"] <= budget and found["model"]["length"] <= budget


def test_the_budget_is_inclusive_despite_binary_fractions(solve, table):
    rows = [(0.7, 0.1, 0), (0.8, 0.1, 1), (0.8, 0.4, 1), (0.7, 0.4, 1)]
    found = solve(table("x,y,prize", rows), "--budget", 0.8)
    assert (found["score"], found["length"]) == (3, 0.8)


@pytest.mark.parametrize("nodes", [1, 2, 3, 6])
def test_nodes_in_one_place_have_a_tour_of_no_length(solve, table, nodes):
    found = solve(table("x,y", [(5, 5)] * nodes))
    assert (sorted(found["tour"]), found["length"]) == (list(range(1, nodes + 1)), 0)


def test_the_written_files_agree_and_names_stay_text(paretolab, table, tmp_path):
    rows = [("=depot", 0, 0), ("far", 3, 4), ("$east$", 3, 0), ("nörth", 0, 4)]
    outs = [tmp_path / "new" / f"a.{end}" for end in ("json", "CSV", "tour", "png")]
    printed = paretolab("solve", table("name,x,y", rows), *(f"--out={out}" for out in outs)).out
    found = json.loads(outs[0].read_text())
    assert (found["tour"][::2], found["length"]) == (["=depot", "far"], 14)
    assert "length 14\n" in printed and printed.split()[-4:] == found["tour"]
    with outs[1].open() as file:
        stops = list(csv.DictReader(file))
    assert [stop["id"] for stop in stops] == ["'=depot", *found["tour"][1:]]
    for a, b in pairwise([*stops, stops[0]]):
        leg = math.hypot(*(float(a[axis]) - float(b[axis]) for axis in "xy"))
        assert float(a["distance_to_next"]) == leg
    assert [rows[node - 1][0] for node in read_route(outs[2])] == found["tour"]
    assert imread(outs[3]).std() > 0


def test_the_same_file_gives_the_same_answer(solve, table):
    path = table("x,y,prize", np.random.default_rng(0).random((40, 3)))
    assert solve(path, "--budget", 2) == solve(path, "--budget", 2)


def test_a_run_is_used_in_place_of_the_shipped_model(solve, table, tmp_path):
    path = table("x,y", np.random.default_rng(0).random((30, 2)))
    model = load_model(None, KINDS["tsp"]())
    for weights in model.parameters():
        weights.data.zero_()
    save_model(tmp_path / "run" / WEIGHTS_FILE, model)
    blank = solve(path, "--model", tmp_path / "run")
    assert blank["model"]["length"] > solve(path)["model"]["length"] >= blank["length"]


@pytest.mark.parametrize(
    ("kind", "header", "options", "message"),
    [
        ("op", "x,y,z", (), "is for orienteering (op), not the travelling"),
        ("tsp", "x,y,prize", ("--budget", 9), "(tsp), not orienteering"),
    ],
)
def test_a_model_for_the_wrong_problem_says_so(
    paretolab, table, tmp_path, kind, header, options, message
):
    save_model(tmp_path / "other.safetensors", load_model(None, KINDS[kind]()))
    arguments = table(header, [(0, 0, 1), (1, 1, 1)]), "--model", tmp_path / "other.safetensors"
    said = paretolab("solve", *arguments, *options, status=2)
    assert message in said.err and "other.safetensors" in said.err and not said.out


def test_a_file_too_large_for_the_model_gets_local_search(paretolab, solve, ring, monkeypatch):
    monkeypatch.setattr(solver, "MAX_MODEL_NODES", 10)
    found = solve(ring)
    assert found["model"] is None and "at most 10" in found["notes"][0]
    assert "Leave out --no-improve" in paretolab("solve", ring, "--no-improve", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "a.xlsx"), "must end in one of .tour"),
        (("--out", "stops.csv"), "this is the file to solve"),
        (("--out", "stops.csv/a.tour", "--no-model"), "cannot be written"),
        (("--no-model", "--no-improve"), "exclude each other"),
        (("--budget", "-1"), "--budget is -1"),
        (("--model", "nowhere"), "nowhere"),
        (("--model", "stops.csv"), "stops.csv"),
    ],
)
def test_mistakes_in_the_command_are_named(paretolab, ring, monkeypatch, options, message):
    monkeypatch.chdir(ring.parent)
    before = ring.read_text()
    assert message in paretolab("solve", ring, *options, status=2).err
    assert ring.read_text() == before


def test_the_command_and_the_function_take_a_mapping(solve, table, tmp_path):
    sites = table("Well,E,N,Urgency", [("yard", 0, 0, 0), ("A", 3, 4, 2), ("B", 50, 0, 9)])
    columns = {"id": "Well", "x": "E", "y": "N", "prize": "Urgency"}
    (tmp_path / "columns.yaml").write_text(json.dumps(columns))
    found = solve_route(str(sites), 10, columns, use_model=False, out=tmp_path / "route.json")
    assert (found.tour, found.length, found.score) == (["yard", "A"], 10, 2)
    printed = solve(sites, "--budget", 10, "--no-model", "--columns", tmp_path / "columns.yaml")
    assert printed == json.loads((tmp_path / "route.json").read_text())
