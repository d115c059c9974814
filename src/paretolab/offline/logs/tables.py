"""Reading a table with a row for each step: its header, and then its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from paretolab.errors import InputError
from paretolab.io.tables import reader
from paretolab.io.tables.header import Header, NoHeader, find_header, listed, words_of
from paretolab.io.tables.reader import UserTable, open_sheets, read_rows
from paretolab.io.tables.roles import ColumnMapping
from paretolab.io.tables.sheets import Sheet
from paretolab.io.tables.words import MixedColumn
from paretolab.offline.logs import log as limits
from paretolab.offline.logs import other_columns
from paretolab.offline.logs.assembling import STATES, assemble, headings_if_any, roles_by_action
from paretolab.offline.logs.log import Log, check_size
from paretolab.offline.logs.ordering import arrange
from paretolab.offline.logs.reading import LogOptions, Reading
from paretolab.offline.logs.roles import EPISODE_HEADING, FORMS, MISSING
from paretolab.offline.logs.table_writing import Stamp, read_stamp

_IF_MIXED = {
    "state": " If it stands for a missing value, list it under missing. If the column holds "
    "categories, list that under categories.",
    "action": " If the actions are names, set action_type: discrete.",
}


def read_table(path: Path, reading: Reading) -> Log:
    with open_sheets(path, limits.MAX_UNPACKED_BYTES) as sheets:
        # A stamped file has the usual headings, and names that were checked when they were read.
        if stamp := read_stamp(path, sheets[0].metadata):
            reading = replace(reading, mapping=ColumnMapping(), options=_stamped_options(stamp))
        header = _header(sheets, reading)
        words = _words(header, reading, stamp)
        ignored = header.positions.get("ignore", ())
        roles = {r: at for r, at in header.positions.items() if r not in ("categories", "ignore")}
        header = replace(header, positions=roles)
        _check_counts(header)
        others = {} if stamp else other_columns.worth_reading(header)
        others = {at: heading for at, heading in others.items() if at not in ignored}
        kept = _to_keep(header) if reading.keep_others else {}
        table = _read_rows(header, reading, words, {*others, *kept}, exact_ids=bool(stamp))
    rows = arrange(table, others, reading)
    log = assemble(table, rows, reading, stamp, kept.values())
    step_is_time = rows.times is not None and "time" not in table.numbers
    extras = [
        (heading, table.others[at].take(pa.array(rows.order)))
        for at, heading in kept.items()
        if heading not in rows.endings and (step_is_time or [at] != header.positions.get("step"))
    ]
    return replace(log, others=extras)


def _read_rows(
    header: Header, reading: Reading, words: list[reader.Column], others: set[int], exact_ids: bool
) -> UserTable:
    try:
        return read_rows(
            header,
            limits.MAX_VALUES // sum(map(len, header.positions.values())),
            time_format=reading.mapping.time_format,
            exact_ids=exact_ids,
            why_limited=f", by the limit of {limits.MAX_VALUES:,} numbers. Use fewer episodes",
            words=words,
            others=others,
        )
    except MixedColumn as error:
        role = error.column[0]
        if role == "action" and reading.options.action_type == "discrete":
            return _read_rows(header, reading, [*words, error.column], others, exact_ids)
        raise InputError(f"{error}{_IF_MIXED.get(role, '')}") from None


def _stamped_options(stamp: Stamp) -> LogOptions:
    if not stamp.action_count:
        return LogOptions(action_type="continuous")
    if stamp.decoded and stamp.schema:
        return LogOptions(actions=[list(choice) for choice in stamp.schema.choices])
    return LogOptions(actions=stamp.action_count)


def _header(sheets: Sequence[Sheet], reading: Reading) -> Header:
    """The episode column may be left out, unless some other column looks like it."""
    mapping = reading.mapping
    absent = [str(value).lower() for value in reading.options.missing]
    marks = dict.fromkeys(STATES, (*MISSING, *absent))
    if reading.options.action_type == "discrete":
        marks["action"] = ("nan",)  # beside numbers, `none` may then be an action
    forms = [[replace(r, missing=marks.get(r.name, r.missing)) for r in form] for form in FORMS]
    try:
        return find_header(sheets, forms, mapping)
    except NoHeader as refusal:
        near = refusal.nearest
        if not near or "episode" in mapping.headings or "episode" not in near.lacking:
            raise
        if any(re.fullmatch(EPISODE_HEADING, words_of(heading)) for heading in near.unused()):
            raise
    optional = [[replace(episode, required=False), *others] for episode, *others in forms]
    return find_header(sheets, optional, mapping)


def _words(header: Header, reading: Reading, stamp: Stamp | None) -> list[reader.Column]:
    """The columns that are said to hold words, even if some look like numbers."""
    state, declared = header.positions["state"], header.positions.get("categories", [])
    if strays := [header.start.cells[at] for at in declared if at not in state]:
        raise InputError(f"{header.place}: {listed(strays)} is under categories, but not in state.")
    places = [index for index, at in enumerate(state) if at in declared]
    if stamp and stamp.decoded and stamp.schema:
        places = [at for at, column in enumerate(stamp.schema.state) if column.categories]
    words = [(role, at) for role in STATES for at in places]
    actions = reading.options.actions
    for choice in actions if isinstance(actions, list) else ():
        values = choice if isinstance(choice, list) else [choice]
        words += [("action", at) for at, value in enumerate(values) if isinstance(value, str)]
    return [(role, at) for role, at in words if at < len(header.positions.get(role, ()))]


def _to_keep(header: Header) -> dict[int, str]:
    times = zip(header.positions.get("time", ()), headings_if_any(header, "time"), strict=True)
    steps = {header.positions["step"][0]: "step"} if "step" in header.positions else {}
    return dict(times) | steps | other_columns.readable(header)


def _check_counts(header: Header) -> None:
    for alike in (STATES, roles_by_action(header)):
        counts = {role: len(header.positions[role]) for role in alike if role in header.positions}
        if len(set(counts.values())) > 1:
            roles = " and ".join(f"{count} {role}" for role, count in counts.items())
            raise InputError(f"{header.place}: there are {roles} columns, which must be as many.")
    check_size(header.place, len(header.positions["state"]), 0)
