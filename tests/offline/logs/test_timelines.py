"""Clocks that change, machines that share a table, and rows that hold only a final state."""

import numpy as np
import pandas as pd
import pytest

from paretolab.errors import InputError
from paretolab.offline.logs.conversion import convert_log
from paretolab.offline.logs.files import read_log

HEAD = "episode,obs_0,action,reward"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("timelines") / "log.csv"

    def read(table, **columns):
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        return read_log(path, columns)

    return read


def record(times, **others):
    """The state counts the steps."""
    return pd.DataFrame(
        {"ts": times, "obs_0": range(len(times)), "action": 0, "reward": 1} | others
    )


def night(day, zone, every, form="%Y-%m-%d %H:%M:%S"):
    start = pd.Timestamp(day, tz=zone) - pd.Timedelta("6h")
    return pd.date_range(start, start + pd.Timedelta("16h"), freq=every).strftime(form)


@pytest.mark.parametrize("every", ["7min", "15min", "1h"])
@pytest.mark.parametrize(
    ("day", "zone"),
    [
        ("2025-10-26", "Europe/Berlin"),
        ("2026-03-29", "Europe/London"),
        ("2025-11-02", "America/Chicago"),
        ("2026-03-08", "America/Chicago"),
        ("2026-04-05", "Australia/Sydney"),
    ],
)
def test_a_change_of_the_clocks_neither_reorders_nor_cuts_a_record(read, day, zone, every):
    table = record(night(day, zone, every))
    logs = [read(table, time="ts"), read(table[::-1])]
    for log in (*logs, read(table)):
        assert log.episodes.obs[:, 0].tolist() == list(range(len(table)))
        assert log.episodes.count == 1
    for log in logs:
        assert set(np.diff(log.times)) == {pd.Timedelta(every).seconds}
        assert "daylight saving" in " ".join(log.notes)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M %Z", "%Y-%m-%dT%H:%M%z"])
def test_named_zones_and_offsets_order_the_repeated_hour(read, form):
    table = record(night("2025-10-26", "Europe/Berlin", "15min", form))
    log = read(table.sample(frac=1, random_state=0), time="ts")
    assert log.episodes.obs[:, 0].tolist() == list(range(len(table)))
    assert set(np.diff(log.times)) == {900}


@pytest.mark.parametrize("every", ["7min", "15min"])
def test_a_repeated_hour_that_was_sorted_by_local_time_is_refused(read, every):
    table = record(night("2025-10-26", "Europe/Berlin", every)).sort_values("ts")
    with pytest.raises(InputError, match="clocks seem to go back"):
        read(table, time="ts")


def test_an_hour_that_is_missing_on_another_night_is_a_gap(read):
    table = record(night("2026-03-22", "Europe/Berlin", "15min"))
    assert read(table[~table.ts.str.contains(" 02:")], time="ts").episodes.lengths[0] == 32


def test_one_repeated_time_does_not_hide_a_gap(read):
    with pytest.raises(InputError, match="'ts' looks like a time"):
        read(record([f"2026-01-05 {hour}:00" for hour in (1, 2, 2, 3, 4, 5, 6, 20)]))


@pytest.mark.parametrize(
    ("form", "start", "every"),
    [
        ("%Y%m%d", "2026-01-28", "D"),
        ("%Y%m%d%H%M", "2026-01-31 23:40", "5min"),
        ("%Y%m%d%H%M%S", "2026-01-01 00:59", "20s"),
        ("%H%M", "2026-01-01 08:40", "5min"),
        ("%H%M%S", "2026-01-01 08:59", "20s"),
        ("%Y%m", "2025-09-01", "MS"),
    ],
)
def test_times_that_are_written_as_one_number_have_only_their_true_gaps(read, form, start, every):
    table = record(pd.date_range(start, periods=24, freq=every).strftime(form), episode=1)
    for roles in ({}, {"time": "ts"}):
        log = read(table, **roles)
        assert log.episodes.count == 1 and not log.revised
        assert read(table.drop(range(12, 18)), **roles).episodes.lengths.tolist() == [12, 6]


def test_a_date_may_have_its_hour_beside_it(read):
    table = record(["2026-01-02", "2026-01-01", "2026-01-01"], hour=[0, 23, 22])
    assert read(table, time=["ts", "hour"]).episodes.obs[:, 0].tolist() == [2, 1, 0]


def test_falling_dates_are_not_passed_over_for_one_empty_cell(read):
    days = [f"2026-01-{day}" if day != 15 else "" for day in range(28, 10, -1)]
    with pytest.raises(InputError, match="'logged' looks like a time"):
        read(record(days).rename(columns={"ts": "logged"}))


def test_a_column_of_bytes_is_only_noted(tmp_path):
    record(range(3), photo=[b"\xff"] * 3).to_parquet(tmp_path / "log.parquet")
    assert read_log(tmp_path / "log.parquet").episodes.steps == 3
    assert "not used: 'photo'" in convert_log(tmp_path / "log.parquet", tmp_path / "log.csv")[0]


def two_machines(offset):
    times = pd.date_range("2026-01-05", periods=20, freq="10min")
    north = record(times, chiller="north")
    south = record(times + pd.Timedelta(offset), chiller="south", obs_0=range(100, 120))
    return pd.concat([north, south]).sort_values("ts", kind="stable")


@pytest.mark.parametrize("offset", ["0s", "5min"])
@pytest.mark.parametrize("roles", [{}, {"time": "ts"}, {"state": ["obs_0", "chiller"]}])
def test_machines_that_share_a_table_are_not_read_as_one(read, offset, roles):
    table = two_machines(offset)
    with pytest.raises(InputError, match="Map it as episode: chiller"):
        read(table, **roles)
    for role in ("episode", "group"):
        episodes = read(table, **roles | {role: "chiller"}).episodes
        assert episodes.obs[:, 0].tolist() == [*range(20), *range(100, 120)]
        assert episodes.lengths.tolist() == [20, 20]
    assert episodes.cut.all()


def test_a_batch_number_that_each_machine_counts_needs_the_machine_too(read):
    table = two_machines("5min").assign(episode=lambda rows: rows.obs_0 % 100 // 10)
    with pytest.raises(InputError, match=r"as episode: \[chiller, episode\]"):
        read(table, time="ts")
    episodes = read(table, time="ts", episode=["chiller", "episode"]).episodes
    assert episodes.names.tolist() == ["north / 0", "south / 0", "north / 1", "south / 1"]
    assert episodes.obs[episodes.first, 0].tolist() == [0, 100, 10, 110]


def test_labels_that_alternate_or_follow_the_state_are_no_machines(read):
    level = np.random.default_rng(0).random(200)
    table = record(range(200), shift=["day", "night"] * 100, obs_0=level, high=level > 0.5)
    assert read(table).episodes.count == 1
    assert read(two_machines("5min"), ignore="chiller").episodes.count == 1


@pytest.mark.parametrize(("heading", "roles"), [("t", {}), ("time", {}), ("x", {"time": "x"})])
def test_without_ids_an_episode_starts_where_the_time_does(read, heading, roles):
    table = record([0.5, 0, 0.5, 1, 0, 0.5]).rename(columns={"ts": heading})
    episodes = read(table, **roles).episodes
    assert (episodes.lengths.tolist(), episodes.obs[:, 0].tolist()) == ([1, 3, 2], [*range(6)])


def test_steps_may_start_in_the_middle_of_an_episode(read):
    table = record([3, 4, 0, 1, 2]).rename(columns={"ts": "step"})
    assert read(table).episodes.lengths.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("T_out", [80, 60, 51, 47, 46]),
        ("min_distance", [9.5, 4, 3.1, 1, 0.9]),
        ("timeout", [0, 1, 0, 0, 0]),
        ("cutoff_valve", [0, 1, 0, 1, 1]),
        ("time_to_maturity", [5, 4, 3, 2, 1]),
        ("hour", [22, 23, 0, 1, 2]),
        ("date", ["01/10/2025", "01/11/2025", "01/12/2025", "01/01/2026", "01/02/2026"]),
    ],
)
def test_a_measurement_with_a_name_like_a_time_changes_nothing(read, heading, cells):
    log = read(record(cells, episode="a").rename(columns={"ts": heading}))
    assert log.episodes.obs[:, 0].tolist() == list(range(5))
    assert log.episodes.terminated[-1] and not log.revised


def test_a_time_limit_may_mark_every_row_of_its_episode(read):
    log = read(record(range(4), episode=list("aabb"), timed_out=[1, 1, 0, 0]))
    assert log.episodes.cut.tolist() == [True, False]
    assert "'timed_out' is taken as truncated" in " ".join(log.notes)


def test_a_pause_of_the_wall_clock_is_no_gap_if_the_next_state_bridges_it(read):
    table = record([0, 1, 2, 3, 4, 60], episode="a", next_obs_0=range(1, 7))
    assert read(table).episodes.count == 1
    assert read(table.assign(next_obs_0=[1, 2, 3, 4, 9, 6])).episodes.lengths.tolist() == [5, 1]


@pytest.mark.parametrize(
    "rows",
    [
        "a,1,ON,1,0,.5\na,2,OFF,2,0,.5\na,3,,,0,\nb,4,ON,3,0,.5\nb,5,,,1,",
        "a,1,ON,1,0,.5\na,2,OFF,2,0,.5\na,3,,,,\nb,4,ON,3,1,.5\nb,5,,,,",
        "a,1,1,1,0,.5\na,2,0,2,0,.5\na,3,NaN,0,0,NaN\nb,4,1,3,1,.5\nb,5,NaN,0,1,NaN",
        "a,1,ON,1,0,.5\na,2,OFF,2,0,.5\na,3,NA,NA,NA,NA\nb,4,ON,3,1,.5\nb,5,NA,NA,NA,NA",
        "a,1,ON,,0,.5\na,2,OFF,1,0,.5\na,3,,2,0,\nb,4,ON,,0,.5\nb,5,,3,1,",
        "a,1,ON,1,0,.5\na,2,OFF,0,0,.5\na,3,,2,0,\nb,4,ON,1,0,.5\nb,5,,2,1,",
    ],
    ids=["flag last", "flag before", "NaN", "NA", "reward on arrival", "final payoff"],
)
def test_a_last_row_without_an_action_is_the_final_state(read, tmp_path, rows):
    log = read(f"{HEAD},terminated,behavior_prob\n{rows}")
    convert_log(log.path, tmp_path / "out.csv")
    pd.read_csv(log.path).to_parquet(tmp_path / "typed.parquet")
    for path in (log.path, tmp_path / "out.csv", tmp_path / "typed.parquet"):
        episodes = read_log(path).episodes
        assert episodes.obs[:, 0].tolist() == [1, 2, 4]
        assert episodes.next_obs[:, 0].tolist() == [2, 3, 5]
        assert (episodes.action.tolist(), episodes.action_count) == ([1, 0, 1], 2)
        assert episodes.reward.tolist() == [1, 2, 3]
        assert episodes.terminated.tolist() == [False, False, True]


def test_final_states_without_ids_keep_their_categories_and_masks(read):
    rows = "A,0,1,0,1,1\nB,,,1,0,1\nA,1,2,1,1,1\nC,,,,,\nA,1,3,0,1,1"
    episodes = read(f"obs_0,action,reward,truncated,allowed_0,allowed_1\n{rows}").episodes
    assert episodes.lengths.tolist() == [1, 1, 1]
    assert episodes.next_obs[:2].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert episodes.next_allowed.tolist() == [[False, True], [True, True], [True, True]]


def test_a_late_final_row_gives_the_outcome_but_not_the_next_state(read):
    rows = "".join(f"a,{t},0.{t + 1},,{t}\n" for t in range(5))
    episodes = read(f"{HEAD},at\n{rows}a,9,,7,500", time="at").episodes
    assert episodes.reward.tolist() == [0, 0, 0, 0, 7] and episodes.terminated[-1]
    assert episodes.count == 1 and np.isnan(episodes.next_obs[-1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}\na,1,0,0\na,1,,0\na,1,0,0", "line 3: action is empty"),
        (f"{HEAD}\na,1,0,0\nb,1,,0", "line 3: action is empty"),
        (f"{HEAD}\na,1,0,0\na,1,,0\na,1,,0", "line 3: action is empty"),
        ("obs_0,action_0,action_1,reward\n1,0,0,0\n1,0,,0", "line 3: action_1 is empty"),
        (f"{HEAD},behavior_prob\na,1,0,0,\na,1,,,", "line 2: behavior_prob is empty"),
        (f"{HEAD},terminated\na,1,0,0,\na,1,,,1", "line 2: terminated is ''"),
        (f"{HEAD}\na,1,0,2\na,1,0,-999", "line 3: reward has a value that is listed under missing"),
        (f"{HEAD}\na,1,.5,2\na,1,-999,1", "line 3: action has a value that is listed"),
    ],
    ids=range(8),
)
def test_a_step_must_be_whole(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, missing=[-999])


@pytest.mark.parametrize(
    ("outcome", "row", "said"),
    [
        ("cost", "0.7,-999", "line 3: the cost is -999, far from"),
        ("reward", "0.7,32767", "line 3: the reward is 32767, far from"),
        ("cost", "-9999,2", "line 3: action is -9999, far from"),
    ],
)
def test_a_historians_mark_in_a_cost_or_a_setpoint_is_pointed_out(read, outcome, row, said):
    table = f"episode,obs_0,action,{outcome}\na,1,0.5,2\na,1,{{}}\na,1,0.6,3\n"
    assert said in " ".join(read(table.format(row)).notes)
    assert "far from" not in " ".join(read(table.format("0.7,-9")).notes)


def test_an_unbroken_record_is_not_asked_for_an_episode_column(read):
    with pytest.raises(InputError, match=r"columns: \{time: Timestamp, (?s:.*)roles are: episode"):
        read("Timestamp,DO,Blower,Cost\n2024-01-01 00:00,1.5,Eco,3\n")


def test_a_historians_mark_is_pointed_out(read):
    table = record(range(3), obs_0=[7.1, -9999, 7.3])
    assert "set missing: [-9999]" in read(table).notes[-1]
    assert "missing" not in " ".join(read(table.assign(obs_0=[9000, 9999, 12000])).notes)
