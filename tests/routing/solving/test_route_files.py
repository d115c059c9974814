import gzip
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from route_files import read_route
from scipy.spatial.distance import cdist

from paretolab.errors import InputError
from paretolab.routing.solving.reading import read_task
from paretolab.routing.solving.tasks.plane import embed, in_unit_square, project

TSP = """NAME : box
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3 0
3 3 4
4 0 4
EOF
"""
OP = TSP.replace("TYPE : TSP", "TYPE : OP\nCOST_LIMIT : 12").replace(
    "EOF", "NODE_SCORE_SECTION\n1 5\n2 6\n3 7\n4 8\nDEPOT_SECTION\n3\n-1\nEOF"
)
BOX = [[0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]]
MATRIX = "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "file"

    def read(text, budget=None):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_task(path, budget)

    return read


def route_in(task, path):
    return np.array([task.ids.index(node) for node in read_route(path)])


def fixed(edges):
    return TSP.replace("EOF", f"FIXED_EDGES_SECTION\n{edges}\n-1")


def test_optimal_tours_have_their_published_lengths(public_data):
    folder = public_data / "tsplib"
    published = dict(line.split(",") for line in (folder / "optimal.csv").read_text().split())
    tours = list(folder.glob("*.opt.tour"))
    assert len(tours) >= 20
    for tour in tours:
        name = tour.name.removesuffix(".opt.tour")
        task = read_task(folder / f"{name}.tsp")
        assert task.length(route_in(task, tour)) == int(published[name]), name


@pytest.mark.parametrize(
    ("name", "length"), [("pcb442", 221440), ("gr666", 423710), ("att532", 309636)]
)
def test_the_tours_in_file_order_that_tsplib_gives_as_checks(public_data, name, length):
    task = read_task(public_data / "tsplib" / f"{name}.tsp")
    assert task.length(np.arange(task.nodes)) == length


def test_oplib_routes_have_their_published_scores_and_lengths(public_data):
    solutions = list((public_data / "oplib").glob("*.sol"))
    assert len(solutions) >= 20
    for solution in solutions:
        stated = {k: int(v) for k, v in re.findall(r"(\w+) : (\d+)\n", solution.read_text())}
        task = read_task(solution.with_suffix(".oplib"))
        route = route_in(task, solution)
        assert task.score(route) == stated["ROUTE_SCORE"], solution
        assert task.length(route) == stated["ROUTE_COST"] <= task.budget == stated["COST_LIMIT"]


@pytest.mark.parametrize(
    ("metric", "point", "distance"),
    [
        ("EUC_2D", "1.5 2", 3),
        ("CEIL_2D", "1 1", 2),
        ("CEIL_2D", "3 4", 5),
        ("ATT", "30 10", 10),
        ("ATT", "30 11", 11),
        ("MAN_2D", "1 -1.5", 3),
        ("MAX_2D", "1 -4.5", 5),
        ("EUC_3D", "2 3 6", 7),
        ("MAN_3D", "2 3 6", 11),
        ("MAX_3D", "2 3 6", 6),
        ("GEO", "-0.30 0", 56),
    ],
)
def test_metrics(read, metric, point, distance):
    origin = " 0" * len(point.split())
    task = read(f"EDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n1{origin}\n2 {point}")
    assert task.cost.tolist() == [[0, distance], [distance, 0]]


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "9999 3 5 4 3\n9999 4 5 5 4 -1 3 4 5 3 0"),
        ("UPPER_ROW", "3 5 4 4 5 3"),
        ("LOWER_ROW", "3 5 4\n4 5 3"),
        ("UPPER_DIAG_ROW", "0 3 5 4 0 4 5 0 3 0"),
        ("LOWER_DIAG_COL", "0 3 5 4 0 4 5 0 3 0"),
        ("LOWER_DIAG_ROW", "0 3 0 5 4 0 4 5 3 0"),
        ("UPPER_DIAG_COL", "0 3 0 5 4 0 4 5 3 0"),
    ],
)
def test_a_matrix_is_a_stream_and_gets_positions(read, layout, numbers):
    task = read(MATRIX.format(layout, numbers))
    assert task.cost.tolist() == BOX
    assert cdist(task.plane, task.plane) == pytest.approx(np.array(BOX))


@pytest.mark.parametrize(
    ("layout", "second"), [("UPPER_ROW", 4), ("LOWER_COL", 4), ("LOWER_ROW", 3), ("UPPER_COL", 3)]
)
def test_the_triangles_differ(read, layout, second):
    assert read(MATRIX.format(layout, "1 2 3 4 5 6")).cost[1, 2] == second


@pytest.mark.parametrize(
    "text",
    [
        TSP.replace(" : ", ":").replace(" ", "\t").removesuffix("\nEOF\n"),
        TSP.replace(" : ", " ").lower(),
        "\ufeff" + TSP.replace("\n", " \r\n\r\n"),
        TSP.encode("utf-16"),
        pytest.param(gzip.compress(TSP.encode()), id="gzip"),
        "x (east),y (north)\n0,0\n3,0\n3,4\n0,4",
        TSP.replace("TSP", "TSP (M.~Hofmeister)\nCOMMENT: a\nCOMMENT: EOF 7\nof b\nCAPACITY : x"),
        TSP.replace("1 0 0\n2 3 0", "0002 3.0e+00 -0\n0001 0.0 .0"),
        TSP.replace("2 3 0", "2, 3,0; 0 # a corner") + "whatever follows",
        "x,y\n0,0\n3,0\n3,4\n0,4",
        "0 0\n3 0\n3 4\n0 4",
        "Dimension 2 stops, not lat lon\n\nY (m);Node;X (m)\n0;1;0\n0;2;3,0\n4;3;3\n4;4;0\n",
    ],
)
def test_untidy_files_read_like_a_clean_one(read, text):
    task = read(text)
    assert (list(task.ids), task.cost.tolist()) == ([1, 2, 3, 4], BOX)


def test_an_asymmetric_matrix_goes_from_row_to_column(read):
    task = read(MATRIX.format("FULL_MATRIX", "0 1 2 3\n" * 4))
    assert (task.kind, task.cost[0, 3], task.cost[3, 0]) == ("atsp", 3, 0)


def test_the_depot_comes_first_and_the_model_sees_one_scale(read):
    task = read(OP)
    assert (task.ids, task.prizes.tolist(), task.budget) == ([3, 1, 2, 4], [7, 5, 6, 8], 12)
    assert task.cost[0].tolist() == [0, 5, 4, 3]
    scaled = in_unit_square(task)
    assert cdist(scaled.points[0], scaled.points[0]) == pytest.approx(task.cost / 4)
    assert (scaled.points.min(), scaled.points.max()) == (0, 1)
    assert scaled.budget == pytest.approx([3])
    assert scaled.prizes.tolist() == [[0, 5 / 8, 6 / 8, 1]]
    assert read(OP, 7).budget == 7


def test_tables_keep_their_names_and_say_what_was_not_used(read):
    task = read("City,x,y,z,Score\n007,0,0,1,2\n8,3,4,1,5\n", 10)
    assert (task.ids, task.prizes.tolist(), task.kind) == (["007", "8"], [2, 5], "op")
    assert task.notes == ["file has columns that are not used: 'z'."]
    assert read("0,0,2\n3,4,5\n", 10).prizes.tolist() == [2, 5]


def test_a_site_may_be_named_like_a_comment(read):
    task = read("id,x,y\n# surveyed in May, 2024\nhome,0,0\n# 4,3,4\n")
    assert task.ids == ["home", "# 4"]
    assert task.notes[0] == "file, line 2: left out as a comment."


def test_a_mapping_chooses_among_the_columns(tmp_path):
    (tmp_path / "sites.csv").write_text("Well,x,y,N,E,Urgency\nA,1,1,0,0,0\nB,2,2,0,1,3\n")
    columns = {"id": "Well", "latitude": "N", "longitude": "E", "prize": "Urgency"}
    task = read_task(tmp_path / "sites.csv", 500, columns)
    assert (task.ids, task.prizes.tolist()) == (["A", "B"], [0, 3])
    assert task.cost[0, 1] == pytest.approx(111.195, rel=1e-5)


def test_latitudes_and_longitudes_are_on_a_sphere(read):
    task = read("lon,lat\n179,0\n-179,0\n0,90\n")
    assert task.cost[0] == pytest.approx([0, 2 * 111.195, 90 * 111.195], rel=1e-5)
    assert project(np.array([[0, 179], [0, -179.0]])).tolist() == [[0, 0], [2, 0]]


def test_a_large_flat_matrix_is_embedded_exactly():
    points = np.random.default_rng(0).random((700, 2))
    found = embed(cdist(points, points))
    assert np.abs(cdist(found, found) - cdist(points, points)).max() < 1e-9


@pytest.mark.parametrize(
    ("text", "budget", "message"),
    [
        (TSP.replace("EUC_2D", "XRAY1"), None, "line 4: .*'XRAY1' is not supported.*EUC_2D.*GEO"),
        (TSP.replace("TSP", "SOP"), None, "line 2: TYPE 'SOP' is not supported"),
        (TSP.replace("EDGE_WEIGHT_TYPE : EUC_2D", ""), None, "there is no EDGE_WEIGHT_TYPE"),
        (TSP.replace("NODE_COORD_SECTION", ""), None, "there is no NODE_COORD_SECTION"),
        (TSP.replace("4 0 4\n", ""), None, "line 3: DIMENSION is 4, but .* has 3 rows"),
        (TSP.replace(": 4", ": 99999999999"), None, "line 3: .*from 1 to 10000"),
        (TSP.replace(": 4", ": 4.5"), None, "line 3: .*whole number"),
        (TSP.replace("EOF", "DIMENSION: 5"), None, "line 10: DIMENSION is '5', but line 3"),
        (TSP.replace("EOF", "") * 2, None, "line 15: this is a second NODE_COORD_SECTION"),
        (TSP.replace("4 0 4", "3 0 4"), None, "line 9: node 3 is also on line 8"),
        (TSP.replace("4 0 4", "4.5 0 4"), None, "line 9: a row must start with a node's id"),
        (TSP.replace("4 0 4", "4 0"), None, "line 9: the row has 2 values"),
        (TSP.replace("4 0 4", "4 0 nan"), None, "line 9: .* 'nan', but it must be a finite"),
        (TSP.replace("4 0 4", "4 0 1e200"), None, r"line 9: .* is 1e\+200"),
        (TSP.replace("EOF", "EDGE_DATA_SECTION"), None, "'EDGE_DATA_SECTION' is not supported"),
        (TSP, 5, "--budget is for orienteering"),
        (fixed("1 9"), None, "line 11: there is no node 9"),
        (fixed("1 2 3"), None, "one is left over"),
        (fixed("1 1"), None, "node 1 has a fixed edge to itself"),
        (fixed("1 2 1 3 1 4"), None, "node 1 has more than two fixed edges"),
        (fixed("1 2 2 3 3 1"), None, "close a loop of 3"),
        (OP.replace("COST_LIMIT : 12", ""), None, "there is no COST_LIMIT"),
        (OP.replace(": 12", ": -1"), None, "line 3: COST_LIMIT is -1"),
        (OP.replace(": 12", ": 1 200"), None, "line 3: COST_LIMIT is '1 200'"),
        (OP.replace("4 8\n", ""), None, "has no row for node 4"),
        (OP.replace("4 8\n", "3 8\n"), None, "line 15: node 3 is listed twice"),
        (OP.replace("4 8\n", "4 -8\n"), None, "line 15: .* is -8"),
        (OP.replace("3\n-1", "3 4 -1"), None, "there are 2 depots"),
        (MATRIX.format("UPPER_ROW", "1 2 3"), None, "has 3 numbers, but UPPER_ROW .* has 6"),
        (MATRIX.format("LOWER_ROW", "1 2\n-3 4 5 6"), None, "line 6: .*node 3 to 2 is -3"),
        ("x,y,prize\n0,0,1", None, "has prizes, so give .* --budget"),
        ("x,y\n0,0", 3, "no column 'prize'"),
        ("x,y,prize\n0,0,1", float("nan"), "--budget is nan"),
        ("x,y,prize\n0,0,-1", 3, "line 2: prize is -1"),
        ("id,x,y\na,0,0\na,1,1", None, "line 3: 'a' also names the node on line 2"),
        ("id,x,y\na,1,0\nb,1,1\nTotal,2,9", None, "line 4: 'Total' looks like a summary"),
        ("x,y\n0,0\n#DIV/0!,1\n1,1", None, "line 3: x is '#DIV/0!'"),
        ("lat,lon\n100,0", None, "line 2: latitude is 100"),
        pytest.param("x,y\n" + "0,0\n" * 10_001, None, "at most 10,000 rows", id="long"),
        ("", None, "the file is empty"),
        pytest.param(gzip.compress(TSP.encode())[:-9], None, "cut or damaged", id="gzip"),
        ("x (mi),y [yards]\n0,0", None, r"'y \[yards\]' is in yd, but 'x \(mi\)' is in mi"),
        ("lat (rad),lon (rad)\n0,0", None, "'latitude' is in °, but"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_mistakes_are_named(read, text, budget, message):
    with pytest.raises(InputError, match=message):
        read(text, budget)


@given(
    st.sampled_from([TSP, OP, fixed("1 3"), MATRIX.format("UPPER_ROW", "3 5 4 4 5 3")]),
    st.sampled_from(["", "0", "-1", "2.5", "1e99", "x", ":", "\n", "EOF"]),
)
@settings(max_examples=15)
def test_a_damaged_file_is_read_or_refused(read, text, other):
    words = re.split(r"(\s)", text)
    for at in range(0, len(words), 2):
        with suppress(InputError):
            task = read("".join([*words[:at], other, *words[at + 1 :]]))
            assert np.isfinite(in_unit_square(task).points).all()
            assert (task.cost == task.cost.T).all() and task.cost.min() == 0
