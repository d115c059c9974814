"""A live loop with real agents' faults."""

import json
import math
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import shapely
from manual import fenced
from project import CHECKOUT

from paretolab import InputError, Patrol
from paretolab.monitoring.live import snapshots, trails

YARD = {"side": 1000, "agent_speed": 10, "agents": 2, "nodes": 60}
"""An agent senses within 100 m, every 10 s."""
PORT = {"site": str(CHECKOUT / "data/port_site.geojson"), "sensing_range": 300, "agent_speed": 15}
NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def saved(patrol, tmp_path):
    patrol.save(tmp_path / "patrol")
    return (tmp_path / "patrol").read_bytes()


def belief(patrol, points):
    known = patrol._knowledge
    where = np.array([points]) @ [1, 1j] / 1000
    return np.array(known.belief.predict(known.rows, where, known.time[:, None], np.array([[0]])))


def at_a_node(patrol, agent=0, time=0.0, near=(500, 500)):
    patrol.observe(time, agent, near, None)
    patrol.observe(time, agent, node := patrol.next_waypoint(agent), None)
    return np.array(node)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(CHECKOUT / "data")
    monkeypatch.chdir(tmp_path)
    exec(fenced(CHECKOUT / "docs/patrol-live.md", "python")[0], names := {})
    assert list(names["patrol"].targets()) == ["tug"]
    assert len(json.loads((tmp_path / "flown.geojson").read_text())["features"]) == 2


@pytest.mark.slow
def test_the_planner_needs_neither_torch_nor_the_tracks():
    code = f"""
import sys, paretolab
patrol = paretolab.Patrol({PORT | {"tracks": "elsewhere.csv"}})
patrol.observe(0, 0, patrol._places.shown(0.1 + 0.1j), {{}})
patrol.next_waypoint(0)
assert not {{"torch", "matplotlib"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_fifty_hertz_is_no_more_evidence_than_a_measurement_at_each_sensing():
    found = []
    for rate in (0.1, 50):
        patrol = Patrol(YARD | {"detection_probability": 0.5}, targets={"a": [300, 500]})
        for time in np.arange(40 * rate + 1) / rate:
            boat = {"a": [300 + time, 500]} if time <= 10 else {}
            patrol.observe(time, 0, [250 + 10 * time, 500], boat)
        found.append((belief(patrol, [[310, 500], [550, 500]]), patrol.targets()["a"]))
    np.testing.assert_allclose(found[0][0], found[1][0], atol=1e-6)
    assert found[0][1] == found[1][1]
    assert found[0][1].position == pytest.approx((340, 500), abs=10)


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_glimpse_between_two_sensings_is_kept(goes_on):
    patrol = Patrol(YARD)
    patrol.observe(0, 0, [500, 500], {})
    patrol.observe(3, 0, [530, 500], {"a": [530, 590]})
    assert patrol.targets()["a"][::2] == (pytest.approx((530, 590), abs=1), pytest.approx(3))
    for time in range(4, 17):
        patrol.observe(time, 1 - goes_on, [500 + 10 * time, 500 * goes_on], {})
    mean, std = belief(patrol, [[530, 590]]).ravel()
    assert (mean, std) == pytest.approx((1, 0), abs=0.05)


@pytest.mark.parametrize("seed", range(2))
def test_any_rates_and_gaps_fit_the_slots_and_lose_no_target(seed):
    rng, patrol, time = np.random.default_rng(seed), Patrol(YARD), 0.0
    for step in range(400):
        time += rng.choice([0, 0.02, 3, 10, 600, 4e4], p=[0.1, 0.3, 0.4, 0.18, 0.01, 0.01])
        agent, here = int(rng.random() < 0.2), rng.uniform(0, 1000, 2)
        names = rng.choice(9, rng.integers(3), replace=False).tolist()
        patrol.observe(time, agent, here, {name: here + rng.normal(0, 9, 2) for name in names})
        if step % 8 == 0:
            assert np.isfinite(patrol.next_waypoint(agent)).all()
            known = patrol.targets()
            assert [known[name].last_seen for name in names] == pytest.approx([time] * len(names))
            assert np.isfinite([(*t.position, t.spread) for t in known.values()]).all()


def test_a_sensor_that_jitters_around_the_sensing_instants_fills_every_slot():
    patrol, rng = Patrol(YARD), np.random.default_rng(0)
    for k in range(41):
        patrol.observe(10 * k + rng.normal(0, 0.1) * (k > 0), 0, [20 * k, 500], {})
    assert patrol._knowledge.belief.used.sum() >= 40


def test_years_into_a_patrol_it_decides_as_on_its_first_day():
    def flown(delay):
        patrol, time = Patrol(YARD, targets={"a": [400, 400]}), delay
        patrol.announce_departure(0, "none")
        patrol.announce(time, "a", [400, 400])
        here, stops = at_a_node(patrol, time=time), []
        for _ in range(25):
            stops.append(goal := patrol.next_waypoint(0))
            time, here = time + math.dist(here, goal) / 10, goal
            patrol.observe(time, 0, here, {"a": [400, 400]} if len(stops) % 5 == 1 else {})
        return stops

    assert flown(1e4) == flown(1e8)


def test_the_waypoint_stays_until_it_is_reached_however_slowly():
    patrol = Patrol(YARD)
    start = at_a_node(patrol)
    goal = patrol.next_waypoint(0)
    for share in np.arange(0, 0.6, 0.1):
        patrol.observe(share * math.dist(start, goal) / 2, 0, start + share * (goal - start), {})
        assert patrol.next_waypoint(0) == patrol.next_waypoint(0) == goal
    patrol.observe(200, 0, np.add(goal, 5), {})
    assert patrol.next_waypoint(0) != goal


@pytest.mark.parametrize("share", [0, 0.3])
def test_an_agent_that_is_stuck_is_sent_elsewhere(share):
    patrol = Patrol(YARD)
    start = at_a_node(patrol)
    goal = patrol.next_waypoint(0)
    for time in (5, 30, 70):
        patrol.observe(time, 0, start + share * (goal - start), {})
        assert (patrol.next_waypoint(0) == goal) == (time < 70)


def test_an_agent_that_strays_rejoins_the_roadmap_where_it_is():
    patrol = Patrol(YARD)
    at_a_node(patrol, near=(100, 100))
    patrol.next_waypoint(0)
    patrol.observe(120, 0, [900, 900], {})
    assert math.dist(patrol.next_waypoint(0), [900, 900]) < 200


@pytest.mark.parametrize("method", ["planner", "regions"])
def test_a_silent_agents_targets_go_to_the_others(method):
    boats = {"west": (150, 500), "east": (850, 500)}
    patrol, time = Patrol(YARD, method, targets=boats), 0.0
    at_a_node(patrol, 1, near=boats["east"])
    patrol.next_waypoint(1)
    here, visits = at_a_node(patrol, 0, near=boats["west"]), []
    while time < 900:
        goal = patrol.next_waypoint(0)
        time, here = time + math.dist(here, goal) / 10, goal
        seen = {name: at for name, at in boats.items() if math.dist(at, here) < 150}
        patrol.observe(time, 0, here, seen)
        visits += seen
    assert sum(pair == ("west", "east") for pair in pairwise(visits)) >= 3


def test_no_leg_leaves_the_site_from_wherever_an_agent_is(tmp_path):
    # A spiral inlet without nodes, and a hole.
    inlet = [(1000, 500), (1300, 500), (1300, 800), (1100, 800), (1100, 600), (1200, 600)]
    water = shapely.box(0, 0, 1000, 1000) | shapely.LineString(inlet).buffer(2, quad_segs=2)
    water -= shapely.Polygon([(300, 300), (700, 310), (500, 480), (690, 700), (310, 690)])
    (tmp_path / "site.geojson").write_text(shapely.to_geojson(water))
    nodes = [f"{x},{y}" for x in range(50, 1000, 220) for y in (50, 250, 750, 950)]
    (tmp_path / "nodes.csv").write_text("\n".join(["x,y", *nodes]))
    files = {"site": tmp_path / "site.geojson", "roadmap": tmp_path / "nodes.csv"}
    patrol = Patrol(files | {"sensing_range": 100, "agent_speed": 10}, "random")
    rng, time, allowed = np.random.default_rng(0), 0.0, water.buffer(1e-3)
    for here in [(1195, 600), (500, 400), (-40, 20), *rng.uniform(250, 750, (8, 2))]:
        for _ in range(16):
            patrol.observe(time := time + 10, 0, here, {})
            goal = patrol.next_waypoint(0)
            leg = shapely.LineString([here, goal])
            if (outside := water.distance(shapely.Point(here))) > 1e-3:
                assert allowed.covers(shapely.Point(goal))
                assert leg.length < outside + 6
            else:
                assert allowed.covers(leg)
            here = goal + rng.normal(0, 0.3, 2)
        assert here[0] < 1010


def test_announced_targets_are_known_until_they_leave():
    patrol = Patrol(YARD | {"presence": "recorded", "announced": True})
    patrol.announce(NOON, "Æsa", [100, 200])
    patrol.announce("2030-01-01T13:00:05+01:00", 244670316, [900, 800])
    patrol.announce_departure(pd.Timestamp(NOON) + timedelta(seconds=5), "Æsa")
    ((name, target),) = patrol.targets().items()
    assert (name, target.last_seen, target.still_there) == (244670316, NOON.replace(second=5), 1)
    assert (*target.position, target.spread) == pytest.approx((900, 800, 0), abs=0.01)


def test_it_goes_on_searching_when_the_last_given_target_has_left():
    patrol, stops = Patrol(YARD, targets={"a": [0, 0]}), set()
    patrol.announce_departure(0, "a")
    at_a_node(patrol)
    for time in range(10, 300, 10):
        stops.add(goal := patrol.next_waypoint(0))
        patrol.observe(time, 0, goal, {})
    assert len(stops) > 10


def test_ever_new_names_take_no_more_room():
    patrol = Patrol(YARD, max_targets=3)
    with pytest.warns(UserWarning, match="More than 3 targets"):
        for time in range(40):
            patrol.observe(time, 0, [500, 500], {"buoy": [510, 500], time: [500, 520]})
    assert patrol.targets().keys() == {"buoy", 38, 39}
    assert len(patrol._evidence.names) == len(patrol._evidence.waiting[0][1]) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ((4, 0, [1, 1], {}), "must not run backward"),
        ((math.nan, 0, [1, 1], {}), "finite number"),
        ((math.inf, 0, [1, 1], {}), "finite number"),
        ((pd.NaT, 0, [1, 1], {}), "finite number"),
        ((np.datetime64("NaT"), 0, [1, 1], {}), "finite number"),
        ((1e15, 0, [1, 1], {}), "after the first"),
        ((NOON, 0, [1, 1], {}), "each earlier one was a number"),
        ((90, 2, [1, 1], {}), "numbered 0 to 1"),
        ((90, -1, [1, 1], {}), "numbered 0 to 1"),
        ((90, "alpha", [1, 1], {}), "numbered 0 to 1"),
        ((90, 0, [1, math.nan], {}), r"position: .* is not \[x, y\]"),
        ((90, 0, [1, 2, 3], {}), r"is not \[x, y\]"),
        ((90, 0, [1, 1e6], {}), "far from the site"),
        ((90, 0, [1, 1], {"b": [2, 2], "c": [-math.inf, 0]}), "target 'c'"),
        ((90, 0, [1, 1], {math.nan: [2, 2]}), "a name must be"),
        ((90, 0, [1, 1], [[2, 2]]), "position by its name"),
        ((90, 0, [1, 1], [np.array([2.5, 2])]), "position by its name"),
        ((90, 0, [1, 1], ["boat"]), "position by its name"),
        ((90, 0, [1, 1], [("b", [2, 2])] * 2), "named twice"),
        ((90, 0, [1, 1], {k: [2, 2] for k in range(4)}), "max_targets is 3"),
    ],
)
def test_a_bad_measurement_is_refused_and_changes_nothing(call, message, tmp_path):
    patrol = Patrol(YARD, "random", max_targets=3)
    patrol.observe(5, 1, [500, 500], {"a": [510, 500]})
    before = saved(patrol, tmp_path)
    with pytest.raises(InputError, match=message):
        patrol.observe(*call)
    with pytest.raises(InputError, match="Call observe first"):
        patrol.next_waypoint(0)
    assert saved(patrol, tmp_path) == before


def test_swapped_degrees_are_named():
    site = json.loads((CHECKOUT / "data/port_site.geojson").read_text())
    longitude, latitude = shapely.from_geojson(json.dumps(site)).centroid.coords[0]
    with pytest.raises(InputError, match=r"if swapped. Give \[longitude, latitude\]"):
        Patrol(PORT).observe(NOON, 0, [latitude, longitude], {})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"agent": 2},), "Did you mean 'agents'"),
        (({}, "planer"), "Did you mean 'planner'"),
        (({}, {"name": "planner", "deep": 3}), "unknown setting 'deep'"),
        (({}, "ppo"), "must be trained"),
        (({}, "results/none"), "not the folder of a finished run"),
        (({}, {"motion": "learned"}), "Give 'tracks'"),
        (({"site": "none.geojson"},), "there is no file"),
        (({"site": PORT["site"]},), "needs 'agent_speed'"),
        ((PORT["site"],), "name it in a problem"),
        ((CHECKOUT / "docs",), "no study has its report.json"),
    ],
)
def test_a_mistake_in_making_one_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        Patrol(*arguments)


def test_a_config_gives_the_problem_and_its_methods(tmp_path):
    methods = [{"name": "deep", "algorithm": "planner", "depth": 5}]
    one = {"name": "one", "domain": "monitoring", "problem": YARD, "methods": methods}
    (config := tmp_path / "a.yaml").write_text(json.dumps({"studies": [one, one | {"name": "b"}]}))
    patrol = Patrol(config, "deep", study="one")
    assert (patrol.agents, patrol._watcher.depth) == (2, 5)
    with pytest.raises(InputError, match="one of: b, one"):
        Patrol(config)


def test_a_damaged_or_newer_file_is_refused(tmp_path, monkeypatch):
    whole, rng = saved(Patrol(YARD), tmp_path), np.random.default_rng(0)
    places = [0, 9, 40, 99, *rng.integers(len(whole), size=8)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for content in [b"", b"{}", whole[:-1], *flipped]:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(InputError, match="bad: it is damaged"):
            Patrol.load(tmp_path / "bad")
    with monkeypatch.context() as newer:
        newer.setattr(snapshots, "FORMAT_VERSION", 2)
        saved(Patrol(YARD), tmp_path)
    with pytest.raises(InputError, match="Upgrade"):
        Patrol.load(tmp_path / "patrol")


def test_paths_keep_their_corners_and_a_fixed_size(tmp_path, monkeypatch):
    monkeypatch.setattr(trails, "CORNERS", 4)
    corners = np.array([[0, 0], [300, 0], [300, 400], [300, 100], [700, 400], [700, 700]])
    patrol, time = Patrol(YARD), NOON
    for start, end in pairwise(corners):
        for point in np.linspace(start, end, 21)[1:]:
            patrol.observe(time := time + timedelta(seconds=1), 1, point, None)
    patrol.write_paths(tmp_path / "paths.geojson")
    (path,) = json.loads((tmp_path / "paths.geojson").read_text())["features"]
    assert path["geometry"]["coordinates"] == corners[2:].tolist()
    properties = path["properties"]
    assert (properties["agent"], properties["length"]) == (1, 1100)
    assert properties["end"] == "2030-01-01T12:01:40.000Z"
