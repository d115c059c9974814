"""From fixes to tracks in the world's units, and from the agents' speed to its unit of time."""

from dataclasses import replace

import numpy as np

from paretolab.errors import InputError
from paretolab.io.lists import abridged
from paretolab.io.text import quoted
from paretolab.monitoring.constants import MAX_BUDGET, MAX_RECORDED_TARGETS, MAX_TARGETS, RADIUS
from paretolab.monitoring.settings import MonitoringProblem
from paretolab.monitoring.world.projection import Projection
from paretolab.monitoring.world.reading.fixes import Fixes
from paretolab.monitoring.world.reading.frame import Frame
from paretolab.monitoring.world.reading.stays import on_a_leg, tracks_inside
from paretolab.monitoring.world.scenarios import Track

_SLOWNESS = 20
"""How many times faster than the targets an agent is, unless the user says."""
_FASTEST_TARGET = 1000.0
"""In m/s."""
_SHORTEST_RECORD, _LONGEST_RECORD = 0.5, 1e6


def whole_tracks(fixes: Fixes, frame: Frame, warn: bool) -> list[Track]:
    """Of targets that are always present, in the user's time."""
    table, name = fixes.table, fixes.table.header.sheet.path.name
    points = frame.inside(table, fixes.rows, fixes.places)
    cuts = np.flatnonzero(np.diff(fixes.targets, prepend=-1))
    if len(cuts) > MAX_TARGETS:
        raise InputError(
            f"{table.header.sheet.path}: it has {len(cuts):,} targets, and at most "
            f"{MAX_TARGETS:,} may be always present. If they come and go, set 'presence: recorded'."
        )
    if not frame.is_square:
        remark = "outside the site, where the target still counts. See 'presence'"
        fixes.note(~frame.area.holds(points), remark)
    firsts, lasts = fixes.times[cuts], fixes.times[np.roll(cuts, -1) - 1]
    if warn and (brief := lasts - firsts < 0.9 * np.ptp(fixes.times)).any():
        table.notes.append(
            f"{name}: the rows of {fixes.named(fixes.targets[cuts[brief]])} cover only part of the "
            "record. Such a target is known from the start, and waits before its first row and "
            "after its last. With 'presence: recorded' it counts only while present."
        )
    parts = zip(np.split(fixes.times, cuts[1:]), np.split(points, cuts[1:]), cuts, strict=True)
    return [Track(times, own, name=fixes.names[fixes.targets[at]]) for times, own, at in parts]


def recorded_tracks(fixes: Fixes, frame: Frame) -> list[Track]:
    """Of targets that come and go, in the user's time."""
    table, path = fixes.table, fixes.table.header.sheet.path
    with np.errstate(over="ignore", invalid="ignore"):
        points = frame.area.projection.to_world(fixes.places)
    if (far := ~(np.abs(points) < 1e12)).any():
        raise frame.refusal(table, fixes.rows[far], fixes.places[far], fixes.places)
    inside, tracks = frame.area.holds(points), tracks_inside(fixes, points, frame.area)
    if not tracks and not inside.any():
        raise frame.refusal(table, fixes.rows, fixes.places, fixes.places)
    if not tracks:
        raise no_legs(fixes)
    if len(tracks) > MAX_RECORDED_TARGETS:
        raise InputError(
            f"{path}: {len(tracks):,} targets enter the site, and the limit is "
            f"{MAX_RECORDED_TARGETS:,}. Take a shorter record."
        )
    on_legs = on_a_leg(fixes)
    fixes.note(~on_legs, "left out, as no other fix of the target is near enough in time")
    fixes.note(on_legs & ~inside, "outside the site, so the target does not count there")
    present = {track.name for track in tracks}
    if absent := [target for target, name in enumerate(fixes.names) if name not in present]:
        table.notes.append(
            f"{path.name}: {len(absent):,} of its {len(fixes.names):,} targets spend no time in "
            f"the site, and are left out: {fixes.named(np.array(absent))}."
        )
    _note_stationary(fixes, tracks)
    return tracks


def _note_stationary(fixes: Fixes, tracks: list[Track]) -> None:
    """Those that stay near one place for half of the record or more."""
    span = max(track.times[-1] for track in tracks) - min(track.times[0] for track in tracks)
    names = [
        quoted(track.name)
        for track in tracks
        if np.ptp(track.times) >= span / 2 and np.abs(track.points - track.points[0]).max() < RADIUS
    ]
    if 0 < len(names) < len(tracks):
        fixes.table.notes.append(
            f"{fixes.table.header.sheet.path.name}: {len(names):,} target(s) hardly move, as buoys "
            f"and moored ships do: {abridged(names, 3)}. They count like any other and are the "
            "easiest to keep in sight, so agents may stay with them. Remove those that need no "
            "watching."
        )


def no_legs(fixes: Fixes) -> InputError:
    return InputError(
        f"{fixes.table.header.sheet.path}: no target has two fixes in the site within 'max_gap' of "
        "each other, so none is ever present. Check 'max_gap' and the column of targets, or set "
        "'presence: always'."
    )


def in_world_time(
    problem: MonitoringProblem, tracks: list[Track], fixes: Fixes, projection: Projection
) -> tuple[tuple[Track, ...], Projection]:
    """The record starts when the first target is there."""
    table, length = fixes.table, projection.length
    epoch = min(float(track.times[0]) for track in tracks)
    span = max(float(track.times[-1]) for track in tracks) - epoch
    usual = _usual_speed(tracks, np.inf) * length
    if projection.map and usual > _FASTEST_TARGET:
        raise InputError(
            f"{table.header.sheet.path}: its targets would move at {usual:.3g} m/s. Times that are "
            "numbers count as seconds, unless their heading gives a unit, as in 'time (h)'. A "
            "spreadsheet's dates must be formatted as dates."
        )
    if not (speed := problem.speed(geographic=bool(projection.map))):
        early = _usual_speed(tracks, epoch + problem.split[0] * span) * length
        speed = float(f"{max(_SLOWNESS * early, 10 * length / (span or np.inf)) or 1:.2g}")
        moving = f" In the record's training part, moving targets make about {early:.2g} m/s."
        table.notes.append(
            f"There is no 'agent_speed', so it is taken as {speed:g} m/s." + moving * bool(early)
        )
    recorded = tracks[0].stays is not None
    if (recorded or projection.map) and usual > speed / 2:
        unit = " m/s" * bool(projection.map)
        sentence = f"'agent_speed' is {speed:g}{unit}, and moving targets make {usual:.3g}{unit}"
        if usual > 10 * speed and problem.speed(bool(projection.map)):
            raise InputError(
                f"{table.header.sheet.path}: {sentence}. Check the units of speed and of time."
            )
        table.notes.append(f"{sentence}, so an agent can hardly follow one.")
    pace = speed / length
    _check_length(problem, span * pace, recorded, fixes)
    timed = tuple(
        replace(
            track,
            times=(track.times - epoch) * pace,
            stays=None if track.stays is None else (track.stays - epoch) * pace,
            known=None if track.known is None else (track.known - epoch) * pace,
        )
        for track in tracks
    )
    clock = "time" in table.clocks
    dated = "time" in table.in_seconds and not clock
    return timed, replace(
        projection, duration=length / speed, epoch=epoch, dated=dated, clock=clock
    )


def _usual_speed(tracks: list[Track], until: float) -> float:
    """Half of the distance is covered more slowly, so targets at rest hardly count."""
    lengths, durations = [], []
    for track in tracks:
        counts = (track.times if track.known is None else track.known)[1:] <= until
        if track.stays is not None:
            counts &= ~np.isin(track.times[1:], track.stays[:, 0])
        lengths.append(np.abs(np.diff(track.points))[counts])
        durations.append(np.diff(track.times)[counts])
    if not (weights := np.concatenate(lengths)).any():
        return 0.0
    speeds = weights / np.concatenate(durations)
    return float(np.quantile(speeds, 0.5, weights=weights, method="inverted_cdf"))


def _check_length(problem: MonitoringProblem, length: float, recorded: bool, fixes: Fixes) -> None:
    in_windows = recorded or problem.window
    most = _LONGEST_RECORD if in_windows else MAX_BUDGET
    is_cut = problem.budget and not in_windows and length < np.inf
    if is_cut or (0 if problem.budget else _SHORTEST_RECORD) <= length <= most:
        return
    advice = "look for a row with a wrong date" if in_windows else "give a 'budget' or a 'window'"
    raise InputError(
        f"{fixes.table.header.sheet.path}: while these tracks last, an agent travels "
        f"{10 * length:.3g} sensing ranges, and that must be {10 * _SHORTEST_RECORD:g} to "
        f"{10 * most:,.0f}. Check 'agent_speed', and 'sensing_range' or 'side', or "
        + (advice if length > most else "give a 'budget'")
        + ". A time is in seconds if it is a date or a clock time, and a spreadsheet's dates must "
        "be formatted as dates."
    )
