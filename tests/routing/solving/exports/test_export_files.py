"""Each format is read back by another library."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import gpxpy
import numpy as np
import pytest
import shapely
import vrplib
from hypothesis import given
from hypothesis import strategies as st
from made_up_plans import AWKWARD, made_up_front, made_up_plan

from paretolab.errors import InputError
from paretolab.io.result_tables import unescaped
from paretolab.routing.solving.exports.files import check_fits, check_out, write_plan
from paretolab.routing.solving.plan import Units

CENTRES = [(52, 4.3), (-17, 180), (89.95, 0)]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")

    def written(name, plan):
        write_plan(folder / name, plan)
        return folder / name

    return written


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def stops_of(plan):
    return [[stop.site for stop in trip.stops] for trip in plan.trips]


@pytest.mark.parametrize("centre", CENTRES)
def test_gpxpy_reads_the_same_stops(written, centre):
    plan = made_up_plan(centre=centre)
    ids, degrees = plan.places.ids, plan.places.degrees
    read = gpxpy.parse(written("a.gpx", plan).read_bytes())
    assert [route.name for route in read.routes] == ["Vehicle 1", "Vehicle 2"]
    for route, trip in zip(read.routes, plan.trips, strict=True):
        for point, stop in zip(route.points, trip.stops, strict=True):
            latitude, longitude = degrees[stop.site]
            assert (point.name, point.latitude) == (ids[stop.site], latitude)
            assert point.longitude == (-180 if longitude == 180 else longitude)
            hours, minutes = re.match(r"arrive (\d\d):(\d\d)", point.description).groups()
            assert 60 * int(hours) + int(minutes) == round(stop.arrival)
    served = [name for site, name in enumerate(ids) if site not in plan.left_out]
    assert sorted(point.name for point in read.waypoints) == sorted(served)


def test_gpx_has_plain_decimals_within_the_schemas_range(written):
    plan = made_up_plan(3, 1)
    degrees = np.array([[1e-7, 180], [0, 359.5], [-90, -1e-9]])
    plan = replace(plan, places=replace(plan.places, degrees=degrees))
    found = re.findall(r'<wpt lat="(.*)" lon="(.*)"', written("a.gpx", plan).read_text())
    assert sorted(found) == [("-90.0", "-0.000000001"), ("0.0", "-0.5"), ("0.0000001", "-180.0")]


@pytest.mark.parametrize("centre", CENTRES)
def test_shapely_reads_the_same_stops(written, centre):
    plan = made_up_plan(centre=centre)
    ids, points = plan.places.ids, plan.places.degrees[:, ::-1]
    text = written("a.geojson", plan).read_text()
    found = {"route": [], "stop": [], "left_out": []}
    shapes = shapely.from_geojson(text).geoms
    for shape, feature in zip(shapes, json.loads(text)["features"], strict=True):
        found[feature["properties"]["feature"]].append((shape, feature["properties"]))
    for (line, about), sites in zip(found["route"], stops_of(plan), strict=True):
        assert about["stops"] == [ids[site] for site in sites[:-1]]
        off_seam = [point for point in shapely.get_coordinates(line) if abs(point[0]) != 180]
        assert np.array_equal(off_seam, [p for p in points[sites] if abs(p[0]) != 180])
        for part in shapely.get_parts(line):
            assert np.abs(np.diff(part.xy[0])).max() <= 180
    visits = [(n, site) for n, sites in enumerate(stops_of(plan), 1) for site in sites[:-1]]
    assert [(p["vehicle"], p["id"], s.x, s.y) for s, p in found["stop"]] == [
        (vehicle, ids[site], *points[site]) for vehicle, site in visits
    ]
    assert {p["id"]: p["reason"] for _, p in found["left_out"]} == {
        ids[site]: reason for site, reason in plan.left_out.items()
    }


def test_the_csv_has_times_and_the_users_columns_after_those_it_always_had(written):
    plan = made_up_plan(units=Units(metric="matrix"))
    rows = rows_of(written("a.csv", plan))
    assert list(rows[0]) == [
        *("stop", "id", "latitude", "longitude", "prize", "distance_to_next", "vehicle", "arrival"),
        *("waiting", "departure", "arrival_at_next", "service", "closes"),
        *("Vehicle_input", "<depth>"),
    ]
    assert sum(float(row["distance_to_next"]) for row in rows) == pytest.approx(plan.length)
    visits = [(n, s) for n, trip in enumerate(plan.trips, 1) for s in trip.stops[:-1]]
    for row, (vehicle, stop) in zip(rows, visits, strict=True):
        assert (int(row["vehicle"]), unescaped(row["id"])) == (vehicle, plan.places.ids[stop.site])
        assert float(row["arrival"]) == pytest.approx(stop.arrival)
        driven = float(row["departure"]) + float(row["distance_to_next"])
        assert float(row["arrival_at_next"]) == pytest.approx(driven)
        assert (row["Vehicle_input"], row["<depth>"]) == ("'@van", f"-{stop.site}.5")
        assert row["closes"] == ("1200" if stop.site % 2 else "")
    assert rows[0]["id"] == "'" + AWKWARD[0]


def test_an_end_elsewhere_is_the_last_stop_and_junctions_are_listed(written):
    plan = made_up_plan(4, 1, names=["Yard", "A", "B", "Dock"], left_out={})
    *stops, last = plan.trips[0].stops
    trip = replace(plan.trips[0], stops=[*stops, replace(last, site=3, via=["J1", "J2"])])
    plan = replace(plan, trips=[trip])
    *_, before, end = rows_of(written("a.csv", plan))
    assert (before["via_to_next"], before["arrival_at_next"]) == ("J1 > J2", end["arrival"])
    assert (end["id"], end["distance_to_next"], end["arrival_at_next"]) == ("Dock", "0", "")
    assert sorted(*vrplib.read_solution(written("a.sol", plan))["routes"]) == [1, 2]


def test_a_vehicle_that_stays_at_the_start_is_left_off(written):
    assert len(gpxpy.parse(written("a.gpx", made_up_plan(3, 4)).read_bytes()).routes) == 2
    nobody = made_up_plan(1, 2)
    assert [row["stop"] for row in rows_of(written("a.csv", nobody))] == ["1"]
    assert len(shapely.from_geojson(written("a.geojson", nobody).read_text()).geoms) == 2


def test_vrplib_reads_the_same_routes_and_a_tour_file_lists_them_all(written):
    plan = made_up_plan()
    plan = replace(plan, places=replace(plan.places, rows=range(11, -1, -1)))
    read = vrplib.read_solution(written("a.sol", plan))
    assert read["routes"] == [[11 - site for site in sites[1:-1]] for sites in stops_of(plan)]
    assert (read["cost"], read["score"]) == pytest.approx((plan.length, plan.score))
    first, second = ([12 - site for site in sites[:-1]] for sites in stops_of(plan))
    listed = written("a.tour", plan).read_text().partition("TOUR_SECTION")[2].split()
    assert listed == [*map(str, [*first, -1, *second, -1, -1]), "EOF"]


def test_an_svg_has_the_names_as_text_and_the_front_beside_the_routes(written):
    path = written("a.svg", made_up_plan(front=made_up_front()))
    texts = [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]
    assert {name for name in AWKWARD if len(name) <= 30} <= set(texts)
    assert {"<i>&'sites$.csv", "Prize against budget", "5 km", "Left out: 3"} <= set(texts)
    assert sum(text.startswith("Vehicle ") for text in texts) == 2


def test_names_in_a_picture_do_not_overlap(written):
    plan = made_up_plan()
    names = [f"Site {site}" for site in range(len(plan.places.ids))]
    heaped = replace(plan.places, ids=names, degrees=0 * plan.places.degrees)
    path = written("heap.svg", replace(plan, places=heaped))
    texts = [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]
    assert "Site 0" in texts and len(set(texts) & set(names)) == 4  # one in each corner


def test_a_name_that_ends_in_front_gets_the_front(written):
    plan = made_up_plan(front=made_up_front())
    assert written("day-front.csv", plan).read_text().splitlines() == [
        "budget,score,gain,sites,length",
        *("120,4,,2,80.5", "240,11,7,5,150", "480,24,13,8,201.25"),
    ]
    assert "stop" in rows_of(written("waterfront.csv", plan))[0]
    assert "stop" in rows_of(written("front.csv", made_up_plan()))[0]


@given(st.text(min_size=1).filter(lambda name: name == name.strip()))
def test_any_name_gives_files_that_can_be_read(written, name):
    plan = made_up_plan(3, 1, names=[name])
    read = gpxpy.parse(written("a.gpx", plan).read_bytes()).routes[0].points[0].name
    assert read == name or not name.isprintable()
    features = json.loads(written("a.geojson", plan).read_text())["features"]
    assert features[0]["properties"]["stops"][0] == name
    cell = rows_of(written("a.csv", plan))[0]["id"]
    assert unescaped(cell) == name and cell[0] not in "=+-@"


@pytest.mark.parametrize(("name", "has"), [("a.gpx", "xy"), ("a.GeoJSON", "")])
def test_a_geographic_format_is_refused_without_latitudes(name, has):
    places = replace(made_up_plan().places, degrees=None, coordinates=dict.fromkeys(has))
    message = f"needs latitudes and longitudes, but .* has {'x and y' if has else 'no coordinates'}"
    with pytest.raises(InputError, match=message):
        check_fits(Path(name), places)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.kml", "must end in one of .*.gpx"),
        ("folder.csv", "this is a folder"),
        ("sites.csv", "the file to solve"),
        ("roads.csv", "this is an input"),
        ("sites.csv/new/a.html", "cannot be written: Not a directory"),
        ("nowhere/a.html", "cannot be written: No such file"),
        (f"new/{'a' * 300}.html", "cannot be written: File name too long"),
    ],
)
def test_what_cannot_be_written_is_known_beforehand(tmp_path, name, message):
    inputs = [tmp_path / "sites.csv", tmp_path / "roads.csv"]
    for path in inputs:
        path.touch()
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "nowhere").symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match=message):
        check_out(tmp_path / name, *inputs)
    check_out(tmp_path / "new/deeper/a.html", *inputs)
    assert len(list(tmp_path.iterdir())) == 4


def test_the_command_writes_the_routes_that_it_prints(paretolab, tmp_path):
    places = made_up_plan(6).places
    with (table := tmp_path / "sites.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(places.ids, *places.degrees.T, [0, *[60] * 5], strict=True)
        csv.writer(file).writerows([("name", "lat", "lon", "service"), *rows])
    outs = [tmp_path / f"day.{end}" for end in ("gpx", "geojson", "csv")]
    options = ["--vehicles=2", "--speed=60", "--budget=300", *(f"--out={out}" for out in outs)]
    routes = json.loads(paretolab("solve", table, *options, "--json").out)["routes"]
    assert sorted(routes[0] + routes[1][1:]) == sorted(AWKWARD) and min(map(len, routes)) > 1
    read = gpxpy.parse(outs[0].read_bytes()).routes
    assert [[point.name for point in route.points[:-1]] for route in read] == routes
    features = json.loads(outs[1].read_text(encoding="utf-8"))["features"]
    assert [feature["properties"]["stops"] for feature in features[:2]] == routes
    assert [unescaped(row["id"]) for row in rows_of(outs[2])] == routes[0] + routes[1]


def test_the_command_refuses_an_output_before_it_searches(paretolab, tmp_path, monkeypatch):
    monkeypatch.delattr("paretolab.routing.solving.solution.make_plan")
    (table := tmp_path / "sites.csv").write_text("x,y\n0,0\n300,400\n")
    for name, message in (("a.gpx", "needs latitudes"), ("sites.csv/a.html", "cannot be written")):
        assert message in paretolab("solve", table, "--out", tmp_path / name, status=2).err
