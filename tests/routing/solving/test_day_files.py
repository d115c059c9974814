"""Reading rules, travel times and the published formats that have them."""

import datetime
import math
import re
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
import vrplib

from paretolab.errors import InputError
from paretolab.routing.solving.checker import checked_trips
from paretolab.routing.solving.reading import read_task
from paretolab.routing.solving.tasks import roads

INF = math.inf
TIMES = "from,to,{}\na,b,120\nb,a,60\n"
CHAO = "n 3\nm 2\ntmax 7.5\n0 0 0\n1 1 5\n3 4 0\n"
WINDOWS = "4 10 2 1\n0 200\n0 0 0 0 0 0 0 0 99\n1 1 2 9 5 1 1 1 10 20\n2 3 4 8 6 1 2 1 2 0 30\n"
SOLOMON = (
    "C1\n\nVEHICLE\nNUMBER CAPACITY\n 3 20\n\nCUSTOMER\nCUST NO. XCOORD. YCOORD. DEMAND READY\n\n"
    "0 0 0 0 0 99 0\n1 3 4 7 10 20 9\n"
)
CVRP = (
    "TYPE: CVRP\nCAPACITY: 9\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 1 2\n3 3 4\n"
    "DEMAND_SECTION\n3 5\n1 4\n2 0\nDEPOT_SECTION\n2\n-1\n"
)


@pytest.fixture
def read(tmp_path):
    def read(sites, matrix=None, **options):
        (tmp_path / "sites").write_bytes(sites if isinstance(sites, bytes) else sites.encode())
        (tmp_path / "times").write_text(matrix or "")
        return read_task(tmp_path / "sites", matrix=matrix and tmp_path / "times", **options)

    return read


def rules(task):
    return {name: column.tolist() for name, column in task.places.rules.items()}


@pytest.mark.parametrize(
    "cells",
    [
        "0;480;;no\n1;510;1020;1",
        "0;8:00;;\n1;08:30:00;17:00;x",
        "0;8 AM;-;FALSE\n1;8:30 a.m.;5pm;yes",
        "0;0800;;0\n1;0830;1700;Y",
        "0;2025-03-01 08:00;;\n1;2025-03-01T08:30:00;2025-03-01 17:00;true",
    ],
)
def test_hours_and_marks_as_people_write_them(read, cells):
    task = read("y;x;Opens;Closes;Required\n0;" + cells.replace("\n", "\n0;"))
    assert rules(task) == {"opens": [480, 510], "closes": [INF, 1020], "required": [0, 1]}


def test_typed_times_in_a_workbook_and_in_parquet(read, tmp_path):
    day = {"x": [0, 1], "y": [0, 0], "opens": [datetime.time(8), None], "required": [False, True]}
    book = openpyxl.Workbook()
    for row in (list(day), *zip(*day.values(), strict=True)):
        book.active.append(row)
    book.save(tmp_path / "book")
    for content in ((tmp_path / "book").read_bytes(), pd.DataFrame(day).to_parquet()):
        assert rules(read(content)) == {"opens": [480, -INF], "required": [0, 1]}


@pytest.mark.parametrize(
    ("service", "cell", "heading", "options", "expected"),
    [
        ("service", "3", "time", {}, (3, 120, "")),
        ("service_min", "3", "time", {}, (3, 120, "min")),
        ("service_min", "3", "duration_s", {}, (180, 120, "s")),
        ("Service (h)", "0.5", "minutes", {}, (30, 120, "min")),
        ("service", "0:45", "Time [h]", {}, (0.75, 120, "h")),
        ("service", "3", "distance_km", {"speed": 40}, (3, 180, "min")),
        ("service", "3", "length (m)", {"speed": 3.6}, (3, 2, "min")),
        ("service", "3", "distance", {"speed": 4}, (3, 30, "")),
    ],
)
def test_all_times_come_in_one_unit(read, service, cell, heading, options, expected):
    task = read(f"id,{service}\na,0\nb,{cell}\n", TIMES.format(heading), **options)
    numbers = task.numbers()
    assert (numbers.service[1], numbers.travel[0, 1]) == pytest.approx(expected[:2])
    assert task.units.time == expected[2]


def test_clock_times_follow_a_matrix_in_seconds(read):
    task = read("id,opens\na,08:00\nb,08:30\n", TIMES.format("seconds"))
    assert (task.begins, task.units.moment(task.rule("opens")[1])) == (28_800, "08:30")


def test_a_mapping_names_rules_and_the_matrixs_columns(read):
    columns = {"id": "Well", "service": "Duration", "ignore": ["Due"], "junction": "At"}
    columns |= {"from": "p", "to": "q", "time": "t"}
    sites = "Well,At,Duration,Due\nyard,b,0,1\nW1,a,5,2\nW2,a,6,3\n"
    task = read(sites, "p,q,t\na,b,1\nb,a,2\n", columns=columns)
    assert (rules(task), task.places.others) == ({"service": [0, 5, 6]}, {"Due": ["1", "2", "3"]})
    assert task.cost.tolist() == [[0, 2, 2], [1, 0, 0], [1, 0, 0]]


def test_a_priority_is_a_prize_only_beside_a_budget(read):
    sites = "Site,x,y,Priority\nyard,0,0,0\nA,3,4,2\n"
    task = read(sites, budget=10)
    assert (task.ids, rules(task)) == (["yard", "A"], {"prize": [0, 2]})
    assert "higher number is worth more" in task.notes[0]
    assert (list(read(sites).ids), read(sites).kind) == ([1, 2], "tsp")


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Visit Duration", "5"),
        ("due", "90"),
        ("Opening Hours", "8-17"),
        ("MustSee", "yes"),
        ("Est. service (m)", "5"),
        ("Est time (mins)", "30"),
        ("Arrive by", "10:30"),
        ("Access from", "9am"),
        ("Appt time", "14:00"),
    ],
)
def test_a_column_that_looks_like_a_rule_is_refused(read, heading, cell):
    with pytest.raises(InputError, match=f"'{re.escape(heading)}' looks like a rule.*ignore: "):
        read(f"x,y,{heading}\n0,0,\n1,1,{cell}\n")


def test_one_refusal_gives_the_mapping_for_every_rule(read, tmp_path):
    sites = "x,y,Time on site (mins),Open from,Finish by,Must do?\n0,0,0,7:30,,\n1,1,5,,9:00,Y\n"
    with pytest.raises(InputError, match="look like rules") as refusal:
        read(sites)
    (tmp_path / "columns.yaml").write_text(str(refusal.value).partition("\n\n")[2])
    assert rules(read(sites, columns=tmp_path / "columns.yaml")) == {
        "service": [0, 5],
        "opens": [450, -INF],
        "closes": [INF, 540],
        "required": [0, 1],
    }


def test_columns_that_only_describe_a_site_are_kept(read):
    task = read("x,y,Booked by,Contract end\n0,0,4711,2027-01-31 00:00\n1,1,Ann,\n")
    assert list(task.places.others) == ["Booked by", "Contract end"]
    task = read("x,y,Service,Service area,Last visit,Due\n0,0,gas,4,2024,\n1,1,water,5,2023,\n")
    assert (task.kind, task.places.others["Service"]) == ("tsp", ["gas", "water"])


@pytest.mark.parametrize(
    ("points", "noted"),
    [
        ("4.3,52\n4.35,52.1", True),
        ("-122.4,37.8\n-71.1,42.4", True),
        ("0.1,0.9\n0.8,0.2", False),
        ("1.5,3\n55.5,40", False),
        ("500.5,52\n501,52.1", False),
    ],
)
def test_x_and_y_that_look_like_degrees_get_a_note(read, points, noted):
    assert any("look like degrees" in note for note in read(f"X,Y\n{points}").notes) == noted


@pytest.mark.parametrize(
    ("matrix", "cost"),
    [
        (",a,b,c\na,,1,inf\nb,NA,9999,2\nc,4,-,0\n", [[0, 3], [4, 0]]),
        (",a,b,c\na,0,1,7\nb,,0,2\nc,,,0\n", [[0, 7], [7, 0]]),
        ("from,to,time\na,b,5\na,b,1\nb,c,0\n", [[0, 1], [INF, 0]]),
        ("u,v,time,oneway\na,b,1,no\nb,c,2,no\nc,b,3,no\na,c,1,yes\n", [[0, 1], [4, 0]]),
    ],
)
def test_gaps_parallel_roads_and_two_way_roads(read, matrix, cost):
    assert read("id\na\nc\n", matrix).cost.tolist() == cost


@pytest.mark.parametrize(
    ("sites", "matrix", "note"),
    [
        ("id\na\nb", ",a,b,c\na,0,0,1\nb,1,0,0\nc,0,1,0", "many zeros"),
        ("id,opens,closes\na,8,17\nb,9,12", TIMES.format("minutes"), "hours of the day"),
        ("id,opens,closes\na,800,1730\nb,900,1200", TIMES.format("minutes"), "hours of the day"),
        ("id,opens,closes\na,800,1300\nb,830,1200", TIMES.format("minutes"), "hours of the day"),
        ("id,opens\na,8\nb,13", TIMES.format("minutes"), "hours of the day"),
        ("id,opens\na,22:00\nb,01:00", TIMES.format("minutes"), "'b' .* after midnight"),
        ("id,opens,closes\na,8:00,0:00\nb,0:00,0:00", TIMES.format("minutes"), "all day, at 'b'"),
        ("id,service\na,\nb,05:30", TIMES.format("minutes"), "as hours and minutes"),
        ("id,service\na,0\nb,9", TIMES.format("distance"), "holds distances"),
        ("x,y,id\n0,0,a\n1,1,Depot", None, "give --start Depot"),
        ("id,service_min\na,0\nb,9", TIMES.format("time"), "taken to be in minutes"),
        ("id,demand\na,0\nb,9", TIMES.format("time"), "only --capacity would limit"),
    ],
)
def test_what_may_have_been_meant_otherwise_gets_a_note(read, sites, matrix, note):
    (found,) = read(sites, matrix).notes
    assert re.search(note, found)


@pytest.mark.parametrize(
    "rows", ["a,510,1020\nb,540,720", "a,22:00,30:00\nb,25:00,27:00", "a,22:00,\nb,00:00,24:00"]
)
def test_plain_hours_get_no_note(read, rows):
    assert not read(f"id,opens,closes\n{rows}", TIMES.format("minutes")).notes


@pytest.mark.parametrize("headings", ["opens,closes (h)", "opens_h,closes"])
def test_a_unit_on_one_end_of_the_hours_is_for_both(read, headings):
    task = read(f"id,{headings}\na,8,17\nb,9,12", TIMES.format("minutes"))
    assert rules(task) == {"opens": [480, 540], "closes": [1020, 720]}


def test_a_grid_of_roads_gives_city_block_distances(read, monkeypatch):
    cells = [(x, y) for x in range(12) for y in range(12)]
    near = [(a, b) for a in cells for b in cells if math.dist(a, b) == 1]
    grid = "from,to,time\n" + "".join(f"{a}_{b},{c}_{d},1\n" for (a, b), (c, d) in near)
    task = read("id\n0_0\n11_3\n4_9\n", grid)
    assert task.cost.tolist() == [[0, 14, 13], [14, 0, 13], [13, 13, 0]]
    assert [len(stop.via) for stop in checked_trips(task, [[1, 2]])[0].stops] == [0, 13, 12, 12]
    monkeypatch.setattr(roads, "MAX_STEPS", 1000)
    monkeypatch.setattr(roads, "_MAX_DENSE", 100)
    with pytest.raises(InputError, match="3 sites times 528 roads is more than the limit"):
        read("id\n0_0\n11_3\n4_9\n", grid)


def test_team_orienteering_goes_from_the_first_point_to_the_last(read):
    task = read(CHAO)
    assert (task.kind, task.vehicles, task.budget, task.ids[task.end]) == ("top", 2, 7.5, 3)
    assert task.cost[0, 1] == math.sqrt(2)
    assert (read(CHAO, vehicles=1, end=1).kind, read(CHAO, budget=9).budget) == ("op", 9)


def test_time_window_files_and_cut_distances(read):
    task = read(WINDOWS, decimals=1)
    assert (task.kind, task.ids, task.cost[0].tolist()) == ("optw", [0, 1, 2], [0, 2.2, 5])
    assert list(rules(task).values()) == [[0, 9, 8], [0, 5, 6], [0, 10, 0], [99, 20, 30]]
    assert task.numbers().deadline == 99 and read(WINDOWS, decimals=2).cost[0, 1] == 2.23
    assert read("x,y\n0,0\n0.29,0", decimals=2).cost[0, 1] == 0.29
    task = read(SOLOMON)
    assert (task.kind, task.vehicles, task.capacity) == ("vrptw", 3, 20)
    assert [column[1] for column in rules(task).values()] == [7, 10, 20, 9]


def test_keywords_are_honoured_and_rows_found_by_their_ids(read):
    task = read(CVRP)
    assert (task.ids, rules(task), task.capacity) == ([2, 1, 3], {"demand": [0, 4, 5]}, 9)
    assert (task.kind, task.vehicles, read(CVRP, capacity=5).capacity) == ("cvrp", None, 5)
    task = read("VEHICLES: 2\nSERVICE_TIME: 3\nDISTANCE: 40\nAUTHOR: me\n" + CVRP)
    assert (task.vehicles, task.budget, rules(task)["service"]) == (2, 40, [0, 3, 3])
    assert task.notes == ["sites has keywords that are not used: 'AUTHOR'."]


def test_cvrplib_agrees_with_vrplib_and_its_best_solutions_pass_the_checker(public_data):
    paths = list((public_data / "cvrplib").glob("*.vrp"))
    assert len(paths) >= 4
    for path in paths:
        task, theirs = read_task(path), vrplib.read_instance(path)
        assert (task.cost == theirs["edge_weight"].round()).all()
        assert (task.rule("demand") == theirs["demand"]).all()
        best = vrplib.read_solution(path.with_suffix(".sol"))
        assert sum(trip.length for trip in checked_trips(task, best["routes"])) == best["cost"]


@pytest.mark.parametrize(
    ("sites", "matrix", "options", "message"),
    [
        ("lat,lon,service\n0,0,0\n1,1,5", None, {}, "Give --speed in km/h"),
        ("x,y\n0,0", None, {"capacity": 3}, "no `demand` to set against --capacity"),
        ("x,y,service\n0,0,-1", None, {}, "line 2: service is -1"),
        ("x,y,required\n0,0,ja", None, {}, "line 2: required is 'ja', .* yes, true or x"),
        ("x,y,Service (days)\n0,0,1", None, {}, "line 1: .* is in days"),
        ("id\na\nb", TIMES.format("duration (ms)"), {}, "is in ms, but times must be"),
        ("id,service\na,0\nb,1", TIMES.format("distance_mi"), {"speed": 30}, "must become times"),
        ("x,y,opens,closes\n0,0,8:00,1020", None, {}, "line 2: closes is '1020', .* clock time"),
        ("x,y,opens,closes\n0,0,22:00,2:00", None, {}, "before it opens at 22:00.*26:00"),
        ("x,y,closes\n0,0,\n1,1,9:00", None, {}, "say when the day begins"),
        ("x,y,opens\n0,0,2025-01-01 8:00\n1,1,2025-01-02 8:00", None, {}, "line 3: .*another date"),
        ("id\na\nB", TIMES.format("time"), {}, "no place 'B'. Did you mean 'b'"),
        ("id\na\nb", TIMES.format("time"), {"speed": 3}, "--speed has no use"),
        ("id,service\na,0\nb,1", TIMES.format("km"), {}, "Give --speed in km/h"),
        ("id,service_min\na,0\nb,1", TIMES.format("distance"), {}, "must become times"),
        ("id\na\nb", "from,to,time\na,b,1\nb,a,-1", {}, "line 3: from 'b' to 'a' is -1"),
        ("id\na\nb", ",a,b\na,0,#REF!\nb,1,0", {}, "line 2: b is '#REF!'"),
        ("id\na\nb", ",A,B\na,0,1\nb,1,0", {}, "no column for 'a'"),
        ("prize\n1", TIMES.format("time"), {}, "a column `id` may stand in"),
        (CHAO, TIMES.format("time"), {}, "Leave out --matrix"),
        (CHAO + "5 5 5", None, {}, "line 1: the file states 3 nodes, but has 4"),
        (CHAO.replace("1 1 5", "1 1"), None, {}, "line 5: the row has 2 values"),
        (WINDOWS.replace(" 20\n", "\n"), None, {}, "line 4: the row has 9 values"),
        ("VEHICLES_MAX_DISTANCE: 4\n" + CVRP, None, {}, "line 1: .* looks like a rule"),
        (CVRP.replace("CAPACITY: 9", ""), None, {}, "there is no CAPACITY"),
        (CVRP + "PRIZE_SECTION\n1 0", None, {}, "'PRIZE_SECTION' is not supported"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_mistakes_are_named(read, sites, matrix, options, message):
    with pytest.raises(InputError, match=message):
        read(sites, matrix, **options)


@pytest.mark.parametrize("text", [CHAO, WINDOWS, SOLOMON, CVRP], ids=range(4))
def test_a_damaged_file_is_read_or_refused(read, text):
    rng, words = np.random.default_rng(0), re.split(r"(\s)", text)
    for at in range(0, len(words), 2):
        other = rng.choice(["", "0", "-1", "2.5", "1e99", "x", "\n"])
        with suppress(InputError):
            numbers = read("".join([*words[:at], other, *words[at + 1 :]])).numbers()
            assert np.isfinite(numbers.travel).all() and (numbers.opens <= numbers.closes).all()
