import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from paretolab.errors import InputError
from paretolab.monitoring.settings import MonitoringProblem
from paretolab.monitoring.world.tables import read_site

HEADER = "MMSI,BaseDateTime,LAT,LON"
MAY_FIRST = 1_714_521_600
UNITS = {"agent_speed": 20, "sensing_range": 500, "nodes": 10}


def voyage(ship=1, minutes=range(20), latitude=52.0):
    """East at 0.002° a minute, which is 2.29 m/s."""
    return [
        f"{ship},2024-05-01T{m // 60:02}:{m % 60:02}:00,{latitude},{4 + 0.002 * m:.3f}"
        for m in minutes
    ]


def read(folder, rows, header=HEADER, site=None, **given):
    files = {"tracks": folder / "ais.csv"} | ({"site": folder / "site.json"} if site else {})
    files["tracks"].write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    if site:
        files["site"].write_text(shapely.to_geojson(site))
    return read_site(MonitoringProblem(**{k: str(v) for k, v in files.items()}, **given), files)


def stays(site):
    """In the user's unit of time, from the record's start."""
    return {t.name: (t.stays * site.projection.duration).round(6).tolist() for t in site.tracks}


def summary(site):
    return stays(site), [site.projection.to_user(t.points).round(9).tolist() for t in site.tracks]


def noted(site, words):
    return any(words in note for note in site.notes)


def test_two_rows_of_ais_run_with_no_setting_at_all(tmp_path):
    site = read(
        tmp_path, ["111,2024-05-01T10:00:00,52.00,4.00", "111,2024-05-01T10:10:00,52.01,4.01"]
    )
    assert summary(site) == ({"111": [[0, 600]]}, [[[4, 52], [4.01, 52.01]]])
    assert site.conditions.come_and_go and site.roadmap
    assert (site.projection.epoch, site.projection.dated) == (MAY_FIRST + 36_000, True)
    assert all(noted(site, f"no '{key}'") for key in ("site", "agent_speed", "sensing_range"))


def test_exports_of_ais_read_as_they_are_published(tmp_path):
    clean = summary(read(tmp_path, voyage(), **UNITS))
    cells = [row.split(",") for row in voyage()]
    cadastre = [f'{",".join(row)},4.4,511,"ONE, TWO",,A' for row in cells]
    header = f"{HEADER},SOG,Heading,VesselName,IMO,TransceiverClass"
    assert summary(read(tmp_path, cadastre, header, **UNITS)) == clean
    danish = [f"21/05/2024 {t[11:]},Class A,{ship},{y},{x},," for ship, t, y, x in cells]
    header = "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,Name,A"
    assert summary(read(tmp_path, danish, header, **UNITS)) == clean
    apart = [f"{ship},{t.replace('T', ',')},{y},{x}" for ship, t, y, x in cells]
    site = read(
        tmp_path, apart, "id,Date,Time,lat,lon", columns={"time": ["Date", "Time"]}, **UNITS
    )
    assert summary(site) == clean
    for heading, scale, epoch in (("time (min)", 1, 0), ("time", 60_000, 1000 * MAY_FIRST)):
        counted = [f"1,{epoch + m * scale},{y},{x}" for m, (_, _, y, x) in enumerate(cells)]
        site = read(tmp_path, counted, f"id,{heading},lat,lon", **UNITS)
        assert summary(site) == clean and noted(site, "become seconds")


@pytest.mark.parametrize(
    ("places", "note"),
    [
        (["91,181"], "line 22: left out, as the position is not available"),
        ([",NaN", "52,181", "0,0"], "lines 22, 23, 24: left out, as the position is not available"),
        (["52.5,4"], "line 22: left out, as the target would have jumped there at over 53 m/s"),
        (["12,-40", "12,-40", "12,-40"], "lines 22, 23, 24: left out, as the target would have"),
    ],
)
@pytest.mark.parametrize("minute", [0, 7, 19])
def test_rows_that_cannot_be_right_are_left_out_with_a_note(tmp_path, places, note, minute):
    start = "2024-04-30T23:59" if not minute else f"2024-05-01T00:{minute:02}"
    wrong = [f"1,{start}:{10 + k},{place}" for k, place in enumerate(places)]
    site = read(tmp_path, voyage() + wrong, **UNITS)
    assert noted(site, note)
    assert summary(site) == summary(read(tmp_path, voyage(), **UNITS))


def test_target_is_absent_across_a_jump_that_lasts(tmp_path):
    site = read(tmp_path, voyage(1, range(10)) + voyage(1, range(10, 20), 52.3), **UNITS)
    assert stays(site) == {"1": [[0, 540], [600, 1140]]}
    assert noted(site, "line 12: kept, though the target jumps")


def test_fixes_of_one_minute_are_averaged_whatever_the_order_of_the_rows(tmp_path):
    rows = [*voyage(), "1,2024-05-01T00:05:00,52.001,4.011", voyage()[5], *voyage(2, range(5))]
    site = read(tmp_path, rows, **UNITS)
    assert summary(site)[1][0][5] == [4.0105, 52.0005]
    assert noted(site, "1 row(s) that only repeat") and noted(site, "line 22: averaged")
    assert summary(read(tmp_path, rows[::-1], **UNITS)) == summary(site)


def test_silence_means_that_the_target_left(tmp_path):
    rows = voyage(1, [*range(10), 14, 15, 100, 200, 201]) + voyage(2, [3])
    site = read(tmp_path, rows, **UNITS)
    assert stays(site) == {"1": [[0, 900], [12_000, 12_060]]}
    assert noted(site, "2 silence(s) longer than 600 s")
    assert noted(site, "lines 14, 17: left out") and noted(site, "1 of its 2 targets")
    assert stays(read(tmp_path, rows, max_gap=6000, **UNITS)) == {"1": [[0, 12_060]]}
    assert len(read(tmp_path, rows, presence="always", **UNITS).tracks) == 2


def test_row_with_a_wrong_year_does_not_move_the_record(tmp_path):
    rows = [*voyage(), "1,1970-01-01T00:00:00,52,4"]
    site = read(tmp_path, rows, **UNITS)
    assert (stays(site), site.projection.epoch) == ({"1": [[0, 1140]]}, MAY_FIRST)


def test_the_tests_part_decides_neither_the_speed_nor_the_longest_silence(tmp_path):
    site, early = shapely.box(3.9, 51.9, 4.5, 52.5), voyage(1, [*range(20), 50, 51, 199, 200])
    racing = [
        f"{k},2024-05-01T0{h}:00,{52 + 0.3 * (h > '3')},4" for k in (2, 3) for h in ("2:30", "3:20")
    ]
    calm, busy = (read(tmp_path, rows, site=site, nodes=10) for rows in (early, early + racing))
    assert calm.projection == busy.projection
    assert stays(calm)["1"] == stays(busy)["1"] == [[0, 1140], [3000, 3060], [11_940, 12_000]]


def test_speed_of_one_metre_a_second_is_taken_at_its_word(tmp_path):
    site = read(tmp_path, voyage(), agent_speed=1, sensing_range=100)
    assert site.projection.duration == 1000
    assert noted(site, "moving targets make 2.29 m/s, so an agent can hardly follow one")


def test_late_ship_counts_only_while_present(tmp_path):
    rows = ["moored,0,100,100", "moored,1000,100,100", "late,990,900,900", "late,1000,890,900"]
    given = {"header": "target,time,x,y", "side": 1000, "agent_speed": 10}
    always = read(tmp_path, rows, **given)
    assert always.tracks[0].stays is None and noted(always, "the rows of 'late' cover only part")
    site = read(tmp_path, rows, presence="recorded", **given)
    assert stays(site) == {"late": [[990, 1000]], "moored": [[0, 1000]]}
    assert len(site.notes) == 1 and noted(site, "moored ships do: 'moored'.")


def test_degrees_under_x_and_y_get_a_note(tmp_path):
    site = read(tmp_path, ["u,0,4.1,52.1", "u,9,4.2,52.3"], "id,t,x,y", origin=(4, 52))
    assert noted(site, "look like degrees")


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(-2, 12), st.integers(-2, 12)), min_size=1, max_size=8))
def test_target_is_present_exactly_while_it_is_in_the_site(tmp_path_factory, corners):
    """Whole numbers put many fixes on the rings, and many legs along them."""
    outline = shapely.box(0, 0, 10, 10) - shapely.box(4, 4, 6, 6) - shapely.box(7, 3, 11, 4)
    path = np.array([(1, 1), (2, 1), *corners], float)
    rows = [f"u,{10 * k},{x},{y}" for k, (x, y) in enumerate(path)]
    given = {"presence": "recorded", "agent_speed": 10, "sensing_range": 1, "nodes": 10}
    site = read(tmp_path_factory.mktemp("s"), rows, "id,t,x,y", outline, **given)
    times = np.arange(0.0137, 10 * len(path) - 10, 0.1)
    x, y = (np.interp(times, 10 * np.arange(len(path)), axis) for axis in path.T)
    (track,), inside = site.tracks, shapely.intersects_xy(outline, x, y)
    assert (track.present(times) == inside).all()
    assert 10 * track.at(times[inside]) == pytest.approx((x + 1j * y)[inside])
    assert (np.diff(track.times) > 0).all()


@pytest.mark.parametrize(
    ("rows", "given", "message"),
    [
        (["1,0,139.7,35.6", "1,9,139.7,35.7"], {}, "line 2: .* columns seem to be swapped"),
        (["1,0,5201.5,400.2"], {}, "decimal degrees"),
        (["1,45413.5,52,4", "1,45413.501,52,4.001"], {}, "must be formatted as dates"),
        (["1,0,91,181"], {}, "no row has a position"),
        (["1,0,52,4", "2,9,52,4"], {}, "no target has two fixes"),
        (voyage() + voyage(2, latitude=12), {}, "at most 2,000 km across. Give the part"),
        (voyage(), UNITS | {"agent_speed": 0.1}, "Check the units of speed and of time"),
        (voyage(1, range(3)), UNITS | {"agent_speed": 5}, "travels 1.2 sensing ranges"),
        (voyage(), UNITS | {"agent_speed": 1e4, "presence": "always"}, "or a 'window'"),
        (voyage(), {"site": shapely.box(5, 53, 5.1, 53.1)}, r"line 2: \(4, 52\) is outside site"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_mistakes_are_named(tmp_path, rows, given, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, rows, **given)


@given(st.integers(0, 200), st.text(',\n"-.019eT:', max_size=3))
def test_damaged_export_is_read_or_refused_with_a_message(tmp_path_factory, at, inserted):
    text = "\n".join(voyage(1, range(0, 30, 5)))
    try:
        site = read(tmp_path_factory.mktemp("s"), [text[:at] + inserted + text[at + 1 :]], nodes=10)
    except InputError as error:
        assert "ais.csv" in str(error)
    else:
        assert all((np.diff(t.times) > 0).all() and abs(t.points).max() < 2 for t in site.tracks)


def test_suez_ships_are_where_pandas_has_them(public_data):
    path = public_data / "tracks/suez_ais.csv.gz"
    with pytest.raises(InputError, match=r"columns: \{target: ID, time: ais_pos_timestamp,"):
        read_site(MonitoringProblem(tracks=str(path)), {"tracks": path})
    problem = MonitoringProblem(
        tracks=str(path), columns={"time": "ais_pos_timestamp"}, max_gap=7200
    )
    site = read_site(problem, {"tracks": path})

    table = pd.read_csv(path).drop_duplicates()
    stamps = pd.to_datetime(table.pop("ais_pos_timestamp"), dayfirst=True)
    table["t"] = (stamps - pd.Timestamp(0)).dt.total_seconds()
    table = table.groupby(["ID", "t"], as_index=False).mean()
    gaps = table.groupby("ID").t.diff()
    table["joined"] = gaps.where(gaps <= 7200, 0)
    present = table.groupby("ID").joined.sum()
    found = {int(name): np.diff(own).sum() for name, own in stays(site).items()}
    assert found == pytest.approx(present[present > 0].to_dict())
    ours = np.concatenate([t.points for t in sorted(site.tracks, key=lambda t: int(t.name))])
    theirs = table[(table.joined > 0) | (table.joined.shift(-1) > 0)]
    assert np.allclose(site.projection.to_user(ours), theirs[["longitude", "latitude"]], 0, 1e-8)


def test_targets_that_hardly_move_are_named(tmp_path):
    buoy = [f"992441001,2024-05-01T00:{m:02}:00,52.005,4.01" for m in range(0, 20, 3)]
    glimpsed = voyage(2, range(2), 52.002)
    site = read(tmp_path, voyage() + buoy + glimpsed, **UNITS)
    assert noted(site, "1 target(s) hardly move, as buoys and moored ships do: '992441001'.")
    assert not noted(read(tmp_path, voyage() + glimpsed, **UNITS), "hardly move")


@pytest.mark.parametrize(("heading", "said"), [("time (min)", True), ("time (s)", False)])
def test_times_beside_x_and_y_that_are_no_seconds_are_noted(tmp_path, heading, said):
    site = read(tmp_path, ["u,0,0.1,0.1", "u,9,0.9,0.9"], f"id,{heading},x,y")
    assert (site.tracks[0].times[-1], noted(site, "says seconds, read min")) == (9, said)
