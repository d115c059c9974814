import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from paretolab.errors import InputError
from paretolab.geography import LocalMap
from paretolab.monitoring.constants import MAX_DEGREE, MAX_NODES, RADIUS
from paretolab.monitoring.settings import MonitoringProblem
from paretolab.monitoring.world.tables import read_site

BORDER = [[4.0, 52.0], [4.04, 52.0], [4.04, 52.02], [4.0, 52.02], [4.0, 52.0]]
HOLE = [[4.015, 52.005], [4.015, 52.015], [4.025, 52.015], [4.025, 52.005], [4.015, 52.005]]
TRACKS = "id,time,lat,lon\nu,0,52.001,4.001\nu,600,52.001,4.02\n"
CORNERS = "node,lat,lon\nsw,52,4\nse,52.001,4.039\nne,52.019,4.039\nnw,52.019,4.001\n"


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def feature(geometry):
    return {"type": "Feature", "properties": None, "geometry": geometry}


def collection(*geometries):
    return {"type": "FeatureCollection", "features": list(map(feature, geometries))}


def moved(ring, east):
    return [[x + east, y] for x, y in ring]


HARBOUR = polygon(BORDER, HOLE)


def read(folder, site=HARBOUR, **given):
    texts = {"site": site if isinstance(site, str) else json.dumps(site)}
    texts |= {key: given.pop(key) for key in ("tracks", "roadmap", "edges") if key in given}
    files = {key: folder / key for key in texts}
    for key, text in texts.items():
        files[key].write_bytes(text.encode())
    return read_site(MonitoringProblem(**{key: key for key in files}, **given), files)


def in_degrees(shape, local):
    return shapely.transform(shape.segmentize(500), lambda m: local.to_degrees(m)[:, ::-1])


def eastward(degrees):
    """With longitudes from 0 to 360, so that no leg goes round the Earth."""
    return np.stack([degrees[..., 0] % 360, degrees[..., 1]], -1)


def test_lengths_and_times_are_those_on_the_ellipsoid(tmp_path):
    site = read(tmp_path, sensing_range=300, agent_speed=15, agents=3, detection_probability=0.9)
    width, height = Geod(ellps="WGS84").inv([4, 4], [52, 52], [4.04, 4], [52, 52.02])[2]
    assert site.conditions.extent * 3000 == pytest.approx(complex(width, height), rel=5e-4)
    assert (site.projection.duration, site.agents, site.conditions.detection) == (200, 3, 0.9)
    assert not site.notes
    hole = site.projection.to_user(site.outline[1])
    assert shapely.Polygon(hole).bounds == pytest.approx((4.015, 52.005, 4.025, 52.015), abs=1e-9)


def test_values_that_are_not_given_are_named(tmp_path):
    site = read(tmp_path)
    assert site.conditions.extent.real == 1
    assert "tenth of the site's longer side: 274.71 m." in site.notes[0]
    assert "no 'agent_speed'" in site.notes[1]


def projected():
    to_utm = Transformer.from_crs(4326, 32631, always_xy=True).transform
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32631"}}
    return polygon(*([to_utm(*corner) for corner in ring] for ring in (BORDER, HOLE))) | {
        "crs": crs
    }


@pytest.mark.parametrize(
    "form",
    [
        feature(HARBOUR),
        collection({"type": "Point", "coordinates": [4, 52]}, HARBOUR, None),
        {"type": "MultiPolygon", "coordinates": [[BORDER, HOLE]]},
        {"type": "GeometryCollection", "geometries": [HARBOUR]},
        polygon(BORDER[::-1], HOLE[::-1]),
        polygon(HOLE, BORDER[:-1]),
        polygon(*([[*corner, 12] for corner in ring] for ring in (BORDER, HOLE))),
        "\ufeff" + json.dumps(HARBOUR),
        HARBOUR | {"crs": {"properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}},
        projected(),
    ],
)
def test_every_form_of_geojson_gives_the_same_site(tmp_path, form):
    site = read(tmp_path, form, tracks=TRACKS, nodes=10)
    border, *holes = map(site.projection.to_user, site.outline)
    difference = shapely.Polygon(border, holes) ^ shapely.Polygon(BORDER, [HOLE])
    assert difference.area < 1e-9


def test_degrees_on_another_datum_are_moved_to_wgs_84(tmp_path):
    """Airy's transit circle is the British grid's zero of longitude to half a second of arc, and
    lies 5.3 seconds west of that of WGS 84."""
    box = [[0, 51.47], [0.02, 51.47], [0.02, 51.485], [0, 51.485]]
    site = read(tmp_path, polygon(box) | {"crs": "EPSG:4277"}, nodes=10)
    west = site.projection.to_user(site.outline[0])[:, 0].min()
    assert 3600 * west == pytest.approx(-5.3, abs=0.6)


def test_site_that_is_cut_at_the_antimeridian_is_one(tmp_path):
    west = [[179.98, 60], [180, 60], [180, 60.02], [179.98, 60.02]]
    east = [[-180, 60], [-179.98, 60], [-179.98, 60.02], [-180, 60.02]]
    tracks = "id,time,lat,lon\nu,0,60.01,179.99\nu,600,60.01,-179.99\n"
    site = read(tmp_path, {"type": "MultiPolygon", "coordinates": [[west], [east]]}, tracks=tracks)
    assert site.projection.length == pytest.approx(0.04 * 55_800, rel=1e-3)
    assert site.tracks[0].points.real == pytest.approx([0.25, 0.75], abs=1e-3)


def test_site_beside_x_and_y_is_planar_whatever_its_numbers(tmp_path):
    pool = polygon([[0, 0], [10, 0], [10, 5], [0, 5]])
    site = read(tmp_path, pool, tracks="id,t,x (m),y (m)\nu,0,1,1\nu,50,9,4\n", sensing_range=0.5)
    assert (site.projection.map, site.projection.unit, site.conditions.extent) == (
        None,
        "m",
        2 + 1j,
    )
    assert site.tracks[0].points == pytest.approx([0.2 + 0.2j, 1.8 + 0.8j])
    assert not site.conditions.come_and_go


def test_live_patrol_gets_the_same_site_without_the_tracks(tmp_path):
    whole = read(tmp_path, tracks=TRACKS, agent_speed=9)
    problem = MonitoringProblem(site="site", tracks="tracks", agent_speed=9)
    bare = read_site(problem, {"site": tmp_path / "site"})
    assert (bare.conditions, bare.projection) == (whole.conditions, whole.projection)
    assert (bare.roadmap.points == whole.roadmap.points).all()


@pytest.mark.parametrize(
    ("site", "given", "message"),
    [
        ("{", {}, "site, line 1: this is not valid JSON"),
        ("[" * 100_000, {}, "nested too deeply"),
        ([BORDER], {}, 'an object with a "type"'),
        ({"type": "LineString"}, {}, "a site is a Polygon, and this file has 'LineString'"),
        (polygon(*BORDER), {}, "ring 1, corner 1: '4.0' is not a pair"),
        (polygon([*BORDER[:2], [np.nan, 52]]), {}, "corner 3"),
        (polygon(BORDER, HOLE[:2]), {}, "ring 2: a ring needs at least 3"),
        (
            collection(polygon([BORDER[k] for k in (0, 2, 1, 3)])),
            {},
            r"features\[0\], ring 1: it crosses or touches itself at \(4.02, 52.01\)",
        ),
        (polygon(BORDER, moved(HOLE, 0.02)), {}, "ring 2: this hole is not wholly inside"),
        (polygon(BORDER, HOLE, moved(HOLE, 0.005)), {}, "its rings overlap"),
        (collection(polygon(BORDER), polygon(HOLE)), {}, r"features\[1\]: .* make it a hole"),
        (collection(HARBOUR, polygon(moved(HOLE, 1))), {}, r"2 separate parts.* at \(5.02, 52.01"),
        (HARBOUR | {"crs": {"properties": {"name": "mine"}}}, {}, "names no known system"),
        (polygon([c[::-1] for c in BORDER]), {"tracks": TRACKS}, "line 2: .* seem to be swapped"),
        (polygon([c[::-1] for c in moved(BORDER, 130)]), {}, "seem to be swapped"),
        (projected() | {"crs": None}, {"tracks": TRACKS}, "Save the site in WGS 84"),
        (HARBOUR, {"tracks": "id,t,x,y\nu,0,568000,5761000\n"}, "seems to be in degrees"),
        (HARBOUR, {"sensing_range": 0.3}, "is 0.3 m, and .* 2747.* m across.* give 2.75 to"),
        (HARBOUR, {"sensing_range": 3000}, "must be 1 to 1,000 sensing ranges"),
        (HARBOUR, {"start": [52.001, 4.001]}, r"\[longitude, latitude\], which seem to be swapped"),
        (HARBOUR, {"start": [4.02, 52.01]}, "in a hole or outside"),
        (HARBOUR, {"roadmap": CORNERS + "c,52.01,4.02\n"}, r"line 6: \(4.02, 52.01\) is outside"),
        (HARBOUR, {"roadmap": CORNERS + "c,95,4\n"}, "line 6: there is no place at latitude 95"),
        (HARBOUR, {"roadmap": "lat,lon\n52.01,4.01\n52.01,4.03\n"}, "no straight legs inside"),
        (
            HARBOUR,
            {"roadmap": CORNERS, "edges": "from,to\nsw,se\nse,ne\nse,nw\n"},
            "edges, line 4: this edge leaves the site, or crosses a hole",
        ),
        (HARBOUR, {"tracks": TRACKS + "u,900,52.001,4.05\n", "presence": "always"}, "line 4"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_mistakes_are_named(tmp_path, site, given, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, site, **given)


@given(st.integers(0, 200), st.text('[]{},"-.019e', max_size=2))
def test_damaged_geojson_is_read_or_refused_with_a_message(tmp_path_factory, at, inserted):
    text = json.dumps(HARBOUR)
    try:
        site = read(tmp_path_factory.mktemp("s"), text[:at] + inserted + text[at + 1 :], nodes=10)
    except InputError as error:
        assert "site" in str(error)
    else:
        assert site.roadmap.distances.max() < 5


def test_users_nodes_are_joined_only_where_they_are_in_sight(tmp_path):
    site = read(tmp_path, roadmap=CORNERS, start=[4.038, 52.018])
    assert site.roadmap.edges.tolist() == [[0, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]
    assert site.start == 2
    assert "'start' is moved by 131 m, to the nearest node." in site.notes


def test_team_starts_together_at_a_given_place_and_otherwise_apart(tmp_path):
    rng = np.random.default_rng(0)
    site = read(tmp_path, agents=3, start=[4.003, 52.004])
    roadmap, start = site.draw_roadmap(rng, 0)
    assert site.projection.to_user(roadmap.points[start]) == pytest.approx([4.003, 52.004])
    assert site.draw_team(rng, roadmap, start) == (start, start)
    site = read(tmp_path, agents=4, roadmap=CORNERS)
    assert sorted(site.draw_team(rng, site.roadmap, 1)) == [0, 2, 3]


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([(0, 10), (70, 179.9), (52, 4)]), st.booleans())
def test_roadmap_fills_any_site_and_never_leaves_it(tmp_path_factory, seed, centre, is_vast):
    """Basins that narrow channels join, with islands and piers a metre wide."""
    rng, scale = np.random.default_rng(seed), 30 if is_vast else 1
    basins = shapely.points(rng.uniform(0, 3000, (4, 2)))
    water = shapely.union_all(shapely.buffer(basins, rng.uniform(200, 900, 4), quad_segs=3))
    piers = shapely.buffer(shapely.linestrings(rng.uniform(0, 3000, (3, 2, 2))), 0.5)
    islands = shapely.buffer(shapely.points(rng.uniform(0, 3000, (8, 2))), rng.uniform(5, 200, 8))
    water -= shapely.union_all([*piers, *islands])
    water |= shapely.LineString(basins).buffer(rng.uniform(2, 20))
    water = shapely.transform(max(shapely.get_parts(water), key=shapely.area), lambda m: m * scale)
    drawn = shapely.transform(water, lambda m: LocalMap(*centre).to_degrees(m)[:, ::-1])
    drawn = shapely.transform(drawn, eastward).buffer(0)
    drawn = max(shapely.get_parts(drawn), key=shapely.area)
    site = read(tmp_path_factory.mktemp("s"), shapely.to_geojson(drawn), sensing_range=300 * scale)

    roadmap = site.roadmap
    assert roadmap.distances.max() < 100 and roadmap.degrees.max() <= MAX_DEGREE
    edges = eastward(site.projection.to_user(roadmap.points[np.argwhere(roadmap.edges)]))
    shapely.prepare(drawn)
    assert shapely.covers(drawn, shapely.linestrings(edges)).all()
    places = site.projection.to_world(shapely.get_coordinates(drawn))
    if not any("too narrow" in note for note in site.notes):
        assert np.abs(places[:, None] - roadmap.points).min(1).max() < 1.5 * RADIUS
    path = site.draw_track(rng, 0.05).points
    border, *holes = (np.c_[ring.real, ring.imag] for ring in site.outline)
    assert shapely.Polygon(border, holes).covers(shapely.LineString(np.c_[path.real, path.imag]))


def test_narrow_short_cut_is_taken(tmp_path):
    """Two basins are joined by a wide way round, and by a straight channel 3 m wide."""
    land = shapely.box(1000, -1, 2000, 2500) - shapely.box(0, 110, 3000, 113)
    drawn = in_degrees(shapely.box(0, 0, 3000, 3000) - land, local := LocalMap(52, 4))
    site = read(tmp_path, shapely.to_geojson(drawn), sensing_range=300)
    ends = site.projection.to_world(local.to_degrees([[500, 100], [2500, 100]])[:, ::-1])
    a, b = np.abs(ends[:, None] - site.roadmap.points).argmin(1)
    assert site.roadmap.distances[a, b] * 3000 < 2400


def test_site_too_large_for_its_sensing_range_gets_the_most_nodes_and_a_note(tmp_path):
    site = read(tmp_path, sensing_range=20)
    assert 0.85 * MAX_NODES < len(site.roadmap.points) <= MAX_NODES
    assert "sensing ranges apart" in site.notes[0]


def test_random_targets_move_at_their_speed_all_over_the_site(tmp_path):
    site = read(tmp_path)
    track = site.draw_track(np.random.default_rng(0), 0.05)
    assert np.abs(np.diff(track.points)) / np.diff(track.times) == pytest.approx(0.05)
    assert np.ptp(track.points.real) > 0.8
