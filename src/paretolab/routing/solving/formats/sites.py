"""A user's table of sites."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from paretolab.errors import InputError
from paretolab.io.lists import abridged
from paretolab.io.result_tables import unescaped
from paretolab.io.tables.header import Header, NoHeader, as_yaml, find_header, words_of
from paretolab.io.tables.ids import normal
from paretolab.io.tables.matrix import PAIRS
from paretolab.io.tables.reader import MAX_BYTES, UserTable, open_sheets, read_rows, unused_notes
from paretolab.io.tables.roles import ColumnMapping, Form, Role
from paretolab.io.tables.rows import DataRows
from paretolab.io.tables.sheets import SPACES, Sheet
from paretolab.io.tables.units import Measure, check_same_length
from paretolab.io.text import check_file_size, quoted
from paretolab.routing.problems.instances import Floats
from paretolab.routing.solving.formats import columns
from paretolab.routing.solving.formats.options import Options
from paretolab.routing.solving.plan import Id
from paretolab.routing.solving.tasks.fleet_task import BLANK
from paretolab.routing.solving.tasks.task import MAX_MAGNITUDE, MAX_NODES, check_range

_RANGES = {
    "latitude": (-90, 90),
    "longitude": (-360, 360),
    **dict.fromkeys(BLANK, (0, MAX_MAGNITUDE)),
}
_TIMES = [role.name for role in columns.TIMES]

ROLES = [
    (columns.ID, *columns.PLANAR, *columns.GEOGRAPHIC, columns.PRIZE, *columns.RULES),
    (columns.JUNCTION, columns.IGNORE, *PAIRS),
]
"""All that a mapping may name."""


@dataclass(frozen=True, kw_only=True)
class Sites:
    """In the order of the file."""

    ids: Sequence[Id]
    coordinates: dict[str, Floats] = field(default_factory=dict)
    """`x` and `y`, `latitude` and `longitude`, or none."""
    length_unit: str = ""
    """Of `x` and `y`."""
    rules: dict[str, Floats] = field(default_factory=dict)
    time_units: dict[str, str] = field(default_factory=dict)
    """Of the rules that state theirs."""
    on_clock: Sequence[str] = ()
    """The rules that were written as on a clock. They are in minutes."""
    junctions: Sequence[str] | None = None
    others: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def clock(self) -> bool:
        """Whether the hours were written as on a clock."""
        return "opens" in self.on_clock or "closes" in self.on_clock


def read_sites(path: Path, mapping: ColumnMapping, options: Options) -> Sites:
    check_file_size(path, MAX_BYTES)
    with open_sheets(path, MAX_BYTES) as sheets:
        header, notes = _header(sheets, mapping, options)
        ignored = header.positions.get("ignore", [])
        header, written = _set_aside(header, mapping)
        table = read_rows(header, MAX_NODES, others=list(header.others()))
    texts = {at: _texts(cells) for at, cells in table.others.items()}
    unused = {at: name for at, name in header.others().items() if at not in written.values()}
    doubtful = {at: name for at, name in unused.items() if at not in ignored}
    _check_no_rules(header, doubtful, texts)

    ids = _ids(table)
    values = {role: table.column(role) for role in table.numbers}
    values |= _read_written(table, written, texts)
    if "closes" in written:
        notes += _close_at_midnight(values, ids)
    for role, column in values.items():
        low, high = _RANGES.get(role, (-MAX_MAGNITUDE, MAX_MAGNITUDE))
        for row in np.flatnonzero((column < low) | (column > high))[:1]:
            check_range(column[row], role, table.where(row), low, high)
    _check_prizes(table, values, ids, options)
    given = {role: values.pop(role) for role in BLANK if role in values}
    rules = {role: np.where(np.isnan(own), BLANK[role], own) for role, own in given.items()}
    measures = [table.units[axis][0] for axis in values]
    check_same_length(
        [*measures, *[Measure(header.place, "latitude", "°")] * ("latitude" in values)]
    )
    junctions = table.ids.get("junction")
    return Sites(
        ids=ids,
        coordinates=values,
        length_unit=next((measure.unit for measure in measures if measure.unit), ""),
        rules=rules,
        time_units=_time_units(table, written),
        on_clock=[role for role in _TIMES if role in written],
        junctions=junctions.of_rows() if junctions else None,
        others=_by_heading(unused, texts),
        notes=[*table.notes, *notes, *unused_notes(path, list(doubtful.values()))],
    )


def numbered(names: Sequence[str]) -> Sequence[Id]:
    """As numbers if all are. A code such as 007 stays as it was written."""
    numeric = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", name) for name in names)
    return [int(name) for name in names] if numeric else names


def _forms(options: Options, identity: Role, prize: Role) -> list[Form]:
    rest = (prize, *columns.RULES, *[columns.JUNCTION] * bool(options.matrix), columns.IGNORE)
    forms: list[Form] = [(identity, *axes, *rest) for axes in (columns.PLANAR, columns.GEOGRAPHIC)]
    if options.matrix:
        also = (*identity.also, *columns.LIKELY_IDS, "junction")
        forms.append((replace(identity, also=also, required=True), *rest))
    return forms


def _header(
    sheets: Sequence[Sheet], mapping: ColumnMapping, options: Options
) -> tuple[Header, list[str]]:
    """With a note on a column that is only likely to hold the prizes."""

    def find(identity: Role, prize: Role) -> Header:
        forms = _forms(options, identity, prize)
        return find_header(sheets, forms, mapping, headless=not options.matrix)

    guessed = False
    if options.budget is None:
        header = find(columns.ID, columns.PRIZE)
    else:
        needed = replace(columns.PRIZE, required=True)
        try:
            header = find(columns.ID, needed)
        except NoHeader as refusal:
            try:
                header = find(columns.ID, replace(columns.PRIZE, also=columns.LIKELY_PRIZES))
            except NoHeader:
                raise refusal from None
            guessed = "prize" in header.positions
            if not (guessed or options.has_rules or _has_rules(header)):
                raise
    # A plain tour or route keeps the row numbers by which programs know its answer.
    if "id" not in header.positions and (guessed or options.has_rules or _has_rules(header)):
        header = _with_likely_id(header)
    if header.start.delimiter == SPACES and header.start.width == 1:
        header = replace(header, start=replace(header.start, delimiter=","))
    name = quoted(header.headings("prize")[0]) if guessed else ""
    note = (
        f"{name} is taken as the prize: a site with a higher number is worth more. If 1 is the "
        "most urgent, add a column `prize` that rises with urgency."
    )
    return header, [note] * guessed


def _has_rules(header: Header) -> bool:
    return any(role.name in header.positions for role in columns.RULES)


def _with_likely_id(header: Header) -> Header:
    found = {words_of(name): at for at, name in header.others().items()}
    likely = [found[name] for name in columns.LIKELY_IDS if name in found]
    cells = _first_cells(header, likely)
    for at in likely:
        if all(cells[at]) and len(set(cells[at])) == len(cells[at]):
            return replace(header, positions={**header.positions, "id": [at]})
    return header


def _first_cells(header: Header, positions: Sequence[int]) -> dict[int, list[str]]:
    rows = next(iter(DataRows(header, positions)), None) if positions else None
    return {at: _texts(rows.cells[at]) if rows else [] for at in positions}


def _set_aside(header: Header, mapping: ColumnMapping) -> tuple[Header, dict[str, int]]:
    """The header without the roles that the table's reader would not know, and their columns."""
    positions = {role: own for role, own in header.positions.items() if role != "ignore"}
    timed = {role: positions[role][0] for role in _TIMES if role in positions}
    cells = _first_cells(replace(header, positions=positions), list(timed.values()))
    written = {role: at for role, at in timed.items() if columns.are_clock_times(cells[at])}
    if "opens" in written or "closes" in written:
        written |= {role: at for role, at in timed.items() if role != "service"}
    if "required" in positions:
        written["required"] = positions["required"][0]
    if "service" in timed and "service" not in mapping.headings:
        # The kind of service that a site gets is no time.
        kinds = "".join(cells[timed["service"]])
        if any(map(str.isalpha, kinds)) and not any(map(str.isdigit, kinds)):
            del positions["service"]
    positions = {role: own for role, own in positions.items() if role not in written}
    return replace(header, positions=positions), written


def _texts(cells: pa.Array) -> list[str]:
    return ["" if v is None or v != v else unescaped(str(v).strip()) for v in cells.to_pylist()]


def _read_written(
    table: UserTable, written: Mapping[str, int], texts: Mapping[int, list[str]]
) -> dict[str, Floats]:
    """Marks, and clock times as minutes."""
    values, dates = {}, set[str]()
    hours = (texts[at] for role, at in written.items() if role in ("opens", "closes"))
    compact = not any(":" in cell for cells in hours for cell in cells)
    for role, at in written.items():
        column = values[role] = np.empty(len(table))
        heading = table.header.start.cells[at].strip()
        for row, cell in enumerate(texts[at]):
            if role == "required":
                if (flag := columns.mark(cell)) is None:
                    raise InputError(
                        f"{table.where(row)}: {heading} is {quoted(cell)}, but it must be 1, yes, "
                        "true or x for a site that must be served, and otherwise 0, no or empty."
                    )
                column[row] = flag
                continue
            if (found := columns.clock_time(cell, compact=compact)) is None:
                raise InputError(
                    f"{table.where(row)}: {heading} is {quoted(cell)}, but it must be a clock "
                    "time such as 08:30, as other cells are."
                )
            column[row] = found[0]
            dates |= {found[1]} - {""}
            if len(dates) > 1:
                raise InputError(
                    f"{table.where(row)}: {heading} is {quoted(cell)}, on another date than an "
                    "earlier cell. Solve each day by itself, or go on past midnight, as in 26:00."
                )
    return values


def _close_at_midnight(values: Mapping[str, Floats], ids: Sequence[Id]) -> list[str]:
    """In place, 00:00 becomes 24:00. Some tables mean by 00:00 to 00:00 that a site is shut."""
    midnight = values["closes"] == 0
    values["closes"][midnight] = 24 * 60
    doubtful = np.flatnonzero(midnight & (values.get("opens") == 0)).tolist()
    note = (
        "Hours from 00:00 to 00:00 are taken as open all day, at "
        f"{abridged([quoted(str(ids[row])) for row in doubtful], 8)}. Remove a site that is closed."
    )
    return [note] * bool(len(doubtful))


def _time_units(table: UserTable, written: Mapping[str, int]) -> dict[str, str]:
    units = {role: "min" for role in _TIMES if role in written}
    for role in _TIMES:
        if role in table.numbers:
            _, heading, stated = table.units[role][0]
            if unit := columns.time_unit(table.header.place, heading, stated):
                units[role] = unit
    # A unit on one end of the opening hours is meant for both.
    for role, other in (("opens", "closes"), ("closes", "opens")):
        if role in table.numbers and other in units:
            units.setdefault(role, units[other])
    return units


def _check_no_rules(
    header: Header, unused: Mapping[int, str], texts: Mapping[int, list[str]]
) -> None:
    likely = ((heading, columns.like_a_rule(heading, texts[at])) for at, heading in unused.items())
    roles = {heading: role for heading, role in likely if role is not None}
    if not roles:
        return
    seem, them = ("looks like a rule", "it") if len(roles) == 1 else ("look like rules", "them")
    lines = "".join(f"\n    {role or 'ROLE'}: {as_yaml(name)}" for name, role in roles.items())
    raise InputError(
        f"{header.place}: {abridged(map(quoted, roles), 8)} {seem}, and a route that ignored "
        f"{them} might not be drivable. In a file for --columns, write "
        f"`ignore: [{', '.join(map(as_yaml, roles))}]` to go without. The rules are "
        f"{', '.join(role.name for role in columns.RULES)}. To use {them}, write there:\n{lines}"
    )


def _check_prizes(
    table: UserTable, values: Mapping[str, Floats], ids: Sequence[Id], options: Options
) -> None:
    """A blank prize is 0 only where that cannot cost a place its visit."""
    start = ids[0] if options.start is None else options.start
    ends = {normal(str(name)) for name in (start, options.end) if name is not None}
    for row in np.flatnonzero(np.isnan(values.get("prize", []))).tolist():
        if str(ids[row]) not in ends and not ("required" in values and values["required"][row]):
            raise InputError(
                f"{table.where(row)}: {table.header.headings('prize')[0]} is empty, but it must "
                "be a finite number. Only the start, the end and required sites may go without."
            )


def _by_heading(unused: Mapping[int, str], texts: Mapping[int, list[str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for at, heading in unused.items():
        found[f"{heading} ({at + 1})" if heading in found else heading] = texts[at]
    return found


def _ids(table: UserTable) -> Sequence[Id]:
    if "id" not in table.ids:
        return range(1, len(table) + 1)
    rows: dict[str, int] = {}
    for row, name in enumerate(map(normal, table.ids["id"].of_rows())):
        if rows.setdefault(name, row) != row:
            raise InputError(
                f"{table.where(row)}: {quoted(name)} also names the node on "
                f"{table.line(rows[name])}. Give each node its own name."
            )
    if re.fullmatch(r"(grand )?totals?:?|sum|mean|average", name, re.IGNORECASE):
        raise InputError(
            f"{table.where(row)}: {quoted(name)} looks like a summary of the rows above. Remove "
            "the row, or rename it if it is a node."
        )
    return numbered(list(rows))
