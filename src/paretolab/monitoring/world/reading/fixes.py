"""The rows of a table of tracks, less those that cannot be right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from paretolab.errors import InputError
from paretolab.geography import geodesic_m, wrapped
from paretolab.io.lists import abridged
from paretolab.io.tables.reader import UserTable
from paretolab.io.text import quoted
from paretolab.monitoring.roles import name_key

_SECONDS = {"ms": 1e-3, "min": 60.0, "h": 3600.0}
_FASTEST_SHIP = 52.6
"""In m/s: the 102.2 knots at which AIS's scale of speeds ends."""
_FASTEST_AIRCRAFT = 400.0
_LONGEST_GLITCH = 5
"""In fixes."""


@dataclass(frozen=True)
class Fixes:
    """In the order of the targets' names, and then of time."""

    table: UserTable
    names: list[str]
    rows: np.ndarray
    """Of the table."""
    targets: np.ndarray
    """Each one's index into `names`."""
    times: np.ndarray
    places: np.ndarray
    """(fixes, 2): x and y, or longitude and latitude."""
    joined: np.ndarray
    """Whether the target travelled here from the fix before."""

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, kept: np.ndarray) -> Self:
        targets = self.targets[kept]
        return replace(
            self,
            rows=self.rows[kept],
            targets=targets,
            times=self.times[kept],
            places=self.places[kept],
            joined=np.diff(targets, prepend=-1) == 0,
        )

    def note(self, chosen: np.ndarray, remark: str) -> None:
        note_rows(self.table, self.rows[chosen], remark)

    def named(self, targets: np.ndarray) -> str:
        return abridged((quoted(self.names[target]) for target in targets), 3)


def note_rows(table: UserTable, rows: np.ndarray, remark: str) -> None:
    if len(rows):
        sheet, lines = table.header.sheet, np.sort(table.lines[rows])
        where = f"{sheet.unit}{'s' * (len(rows) > 1)} {abridged(lines, 3)}"
        table.notes.append(f"{sheet.path.name}, {where}: {remark}.")


def is_geographic(table: UserTable) -> bool:
    return "latitude" in table.numbers


def places_of(table: UserTable) -> np.ndarray:
    axes = ("longitude", "latitude") if is_geographic(table) else ("x", "y")
    return np.stack([table.column(axis) for axis in axes], 1)


def off_the_globe(table: UserTable, row: int) -> InputError:
    longitude, latitude = places_of(table)[row]
    swapped = abs(longitude) <= 90 and abs(latitude) <= 180
    return InputError(
        f"{table.where(row)}: there is no place at latitude {latitude:.10g} and longitude "
        f"{longitude:.10g}. "
        + ("The two columns seem to be swapped." if swapped else "Give them in decimal degrees.")
    )


def read_fixes(table: UserTable, forgiving: bool) -> Fixes:
    """One for each target and time. Two in different places are refused unless `forgiving`."""
    ids, places, times = table.ids["target"], places_of(table), table.column("time")
    if table.clocks:
        table.check_midnight("time", np.argsort(ids.codes, kind="stable"), ids.codes)
        table.check_midnight("time", np.argsort(times), np.zeros_like(ids.codes))
    by_name = sorted(range(len(ids.names)), key=lambda code: name_key(ids.names[code]))
    targets = np.argsort(by_name)[ids.codes]
    # Fixes of one time go by place, so that the order of the rows decides nothing.
    rows = np.lexsort((*places.T, times, targets))
    names = [ids.names[code] for code in by_name]
    fixes = Fixes(table, names, np.arange(len(rows)), targets, times, places, rows < 0).only(rows)
    if not is_geographic(table):
        _note_own_time_unit(table)
        return _one_at_each_time(fixes, forgiving)
    fixes = _with_a_place(replace(fixes, times=fixes.times * _seconds_per_unit(table)))
    too_fast = _SpeedLimit(fixes)
    fixes = _one_at_each_time(_without_glitches(fixes, too_fast), forgiving=True)
    jumps = too_fast(fixes)
    fixes.note(jumps, f"kept, though the target jumps here at over {too_fast.limit:.0f} m/s")
    return replace(fixes, joined=fixes.joined & ~jumps)


def _note_own_time_unit(table: UserTable) -> None:
    """Beside x and y nothing is converted, yet settings and scores speak of seconds."""
    if "time" not in table.in_seconds and (unit := table.units["time"][0].unit) in _SECONDS:
        table.notes.append(
            f"{table.header.sheet.path.name}: beside x and y, its times stay in {unit}. So "
            f"'agent_speed' is per {unit}, and where 'window', 'max_gap', a note or a score says "
            f"seconds, read {unit}."
        )


def _seconds_per_unit(table: UserTable) -> float:
    if "time" in table.in_seconds:
        return 1.0
    # As seconds since 1970, such times would lie after the year 5000.
    guess = "ms" if 1e11 < table.column("time").min() < 1e13 else ""
    if (unit := table.units["time"][0].unit or guess) not in _SECONDS:
        return 1.0
    table.notes.append(f"{table.header.sheet.path.name}: its times in {unit} become seconds.")
    return _SECONDS[unit]


def _with_a_place(fixes: Fixes) -> Fixes:
    longitude, latitude = fixes.places.T
    east_of_180 = ((longitude > 180) & (longitude != 181)).mean() > 0.01
    lacking = np.isnan(fixes.places).any(1) | (latitude == 91) | (longitude == 181) & ~east_of_180
    # A receiver without a fix often reports zeros.
    zeros = ~fixes.places.any(1)
    if (others := fixes.places[~lacking & ~zeros]).size and np.median(np.abs(others).max(1)) > 5:
        lacking |= zeros
    wrong = ~lacking & ((np.abs(latitude) > 90) | (np.abs(longitude) > 360))
    if wrong.mean() > 0.01:
        raise off_the_globe(fixes.table, fixes.rows[wrong].min())
    if (lacking | wrong).all():
        raise InputError(f"{fixes.table.header.sheet.path}: no row has a position.")
    fixes.note(lacking, "left out, as the position is not available")
    fixes.note(wrong, "left out, as there is no such latitude or longitude")
    return fixes.only(~lacking & ~wrong)


class _SpeedLimit:
    """Ten times the usual speed, but no less than a ship's highest or more than an aircraft's."""

    def __init__(self, fixes: Fixes) -> None:
        # Where times are cut to the minute, two fixes may be a minute further apart than they seem.
        self._resolution = 1.0 if (fixes.times % 60).any() else 60.0
        self._fixes, self._speeds = fixes, self._measure(fixes)
        moving = self._speeds[self._speeds > 0]
        usual = np.quantile(moving, 0.5, method="lower") if len(moving) else 0
        self.limit = float(np.clip(10 * usual, _FASTEST_SHIP, _FASTEST_AIRCRAFT))

    def __call__(self, fixes: Fixes) -> np.ndarray:
        """Whether each fix was reached too fast."""
        if fixes is not self._fixes:
            self._fixes, self._speeds = fixes, self._measure(fixes)
        return self._speeds > self.limit

    def _measure(self, fixes: Fixes) -> np.ndarray:
        lengths = geodesic_m(fixes.places[:-1, ::-1], fixes.places[1:, ::-1])
        speeds = lengths / (np.diff(fixes.times).clip(0) + self._resolution)
        return np.where(fixes.joined, np.append(0, speeds), 0)


def _without_glitches(fixes: Fixes, too_fast: _SpeedLimit) -> Fixes:
    """Jumps cut a track into runs. A short one goes if a jump parts it from a longer one, or if it
    lies between two jumps and is no longer than the runs beyond them."""
    dropped = []
    for _ in range(3):
        jumps = too_fast(fixes)
        firsts = np.flatnonzero(jumps | ~fixes.joined)
        sizes = np.diff(firsts, append=len(fixes))
        before, after = np.roll(sizes, 1) * jumps[firsts], np.roll(sizes * jumps[firsts], -1)
        stray = (sizes < np.maximum(before, after)) | (sizes <= np.minimum(before, after))
        if not (glitch := np.repeat(stray & (sizes <= _LONGEST_GLITCH), sizes)).any():
            break
        dropped.append(fixes.rows[glitch])
        fixes = fixes.only(~glitch)
    if dropped:
        remark = f"left out, as the target would have jumped there at over {too_fast.limit:.0f} m/s"
        note_rows(fixes.table, np.concatenate(dropped), remark)
    return fixes


def _one_at_each_time(fixes: Fixes, forgiving: bool) -> Fixes:
    table = fixes.table
    again = fixes.joined & (fixes.times == np.roll(fixes.times, 1))
    if not again.any():
        return fixes
    elsewhere = again & (fixes.places != np.roll(fixes.places, 1, 0)).any(1)
    if elsewhere.any() and not forgiving:
        at = int(elsewhere.argmax())
        earlier, row = sorted(fixes.rows[at - 1 : at + 1])
        raise InputError(
            f"{table.where(row)}: {table.line(earlier)} has the target "
            f"{quoted(fixes.names[fixes.targets[at]])} elsewhere at the same time. Correct one of "
            "them, or set 'presence: recorded' to take their mean."
        )
    if count := (repeats := again & ~elsewhere).sum():
        name = table.header.sheet.path.name
        table.notes.append(f"{name} has {count:,} row(s) that only repeat another.")
    fixes.note(elsewhere, "averaged with another fix of the same target and time")
    merged, group = fixes.only(~again), np.cumsum(~again) - 1
    shifts = fixes.places[elsewhere] - merged.places[group[elsewhere]]
    shifts = wrapped(shifts) if is_geographic(table) else shifts
    sizes = np.bincount(group[~repeats])
    np.add.at(merged.places, group[elsewhere], shifts / sizes[group[elsewhere], None])
    return merged
