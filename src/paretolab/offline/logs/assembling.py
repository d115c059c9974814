"""From a table's rows, once they are in order, to the episodes that they describe."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from paretolab.errors import InputError
from paretolab.io.tables.header import Header, has_prefix, words_of
from paretolab.io.tables.reader import TOTALS, UserTable, unused_notes
from paretolab.io.tables.units import check_same_unit
from paretolab.offline.logs.actions import Actions, could_be_ids, settle
from paretolab.offline.logs.final_states import with_final_rewards
from paretolab.offline.logs.log import Column, Log, Where, refuse
from paretolab.offline.logs.naming import named
from paretolab.offline.logs.ordering import Arrangement
from paretolab.offline.logs.outliers import stray_marks
from paretolab.offline.logs.probabilities import check_distribution, logged_probabilities
from paretolab.offline.logs.reading import LogOptions, Reading
from paretolab.offline.logs.table_writing import Stamp
from paretolab.ope.conforming import conform
from paretolab.ope.episodes import Episodes, Flags, Floats, Ints, Names, following
from paretolab.ope.schema import ActionColumn

_BY_ACTION = ("allowed", "next_allowed", "target_prob")
STATES = ("state", "next_state")
_PIECE = re.compile(r"(.*) #+\d+")


def assemble(
    table: UserTable,
    rows: Arrangement,
    reading: Reading,
    stamp: Stamp | None,
    kept: Collection[str],
) -> Log:
    header, numbers, order = table.header, table.numbers, rows.order
    final = {role: values[rows.finals.rows] for role, values in numbers.items()}
    if len(order) < len(table) or (np.diff(order) != 1).any():
        for role in numbers:
            numbers[role] = numbers[role][order]
    sheet, lines = header.sheet, table.lines[order]

    def where(row: int) -> str:
        return sheet.at(lines[row])

    unused = [heading for heading in header.unused() if heading not in {*rows.adopted, *kept}]
    notes = [*table.notes, *unused_notes(sheet.path, unused)]
    if len(rows.finals.rows):
        notes.append(
            f"{sheet.path.name}: {len(rows.finals.rows):,} last row(s) have no action, and are "
            "read as final states."
        )
    _refuse_marks(table, reading.options, where)
    reward = _rewards(table, rows, final, where, notes)
    names, groups = _names(table, rows, reward, where)
    for pair in zip(table.units["state"], table.units.get("next_state", ()), strict=False):
        check_same_unit(pair)

    action, by_action = _columns(table, "action", reading), roles_by_action(header)
    actions = settle(
        numbers["action"],
        action,
        reading.options,
        where,
        by_action=_names_of(header, by_action[0], reading) if by_action else (),
        has_probabilities="probability" in numbers,
    )
    if by_action and (count := numbers[by_action[0]].shape[1]) != len(actions.choices):
        raise InputError(
            f"{header.place}: there are {count} {by_action[0]} columns, but "
            f"{len(actions.choices)} actions."
        )
    last, obs = np.flatnonzero(rows.ends | rows.gaps), numbers["state"]
    allowed, next_allowed = _masks(table, actions, rows, final, where)
    heeded = None if reading.is_dataset else allowed
    raw = Episodes(
        obs=obs,
        action=actions.taken,
        reward=reward,
        next_obs=_next_states(table, _successors(obs, final["state"], rows, np.nan), where),
        terminated=rows.terminated,
        lengths=np.diff(last, prepend=-1),
        action_count=len(actions.choices),
        names=names,
        groups=groups,
        allowed=allowed,
        next_allowed=next_allowed,
        behavior_prob=logged_probabilities(table, actions, heeded, where),
        target_prob=numbers.get("target_prob"),
    )
    if raw.target_prob is not None:
        check_distribution(raw.target_prob, heeded, header.headings("target_prob"), where)
    if stamp and not stamp.decoded:
        episodes = _as_stamped(raw, stamp, header)
    else:
        state, later = (_columns(table, role, reading) for role in STATES)
        columns = [ActionColumn(name=column.name) for column in action]
        episodes = named(raw, state, columns, actions, reading.options, header.place, later)
        if stamp and stamp.schema:
            episodes = conform(episodes, stamp.schema, where)[0]
    were_ids = not (action[0].words or stamp) and could_be_ids(numbers["action"])
    return Log(
        path=sheet.path,
        format=f"{sheet.format} table",
        episodes=episodes,
        where=where,
        notes=(*notes, *rows.notes),
        gives_costs="cost" in numbers,
        units=[*table.units.get("cost", table.units.get("reward", ())), *table.units["state"]],
        times=rows.times,
        records=int(rows.ends.sum()) - _later_pieces(table),
        ends_stated=bool(rows.endings),
        unbroken="episode" not in table.ids and int(rows.ends.sum()) == 1,
        own_groups="group" not in table.ids,
        stored=bool(stamp),
        states_actions=bool(stamp or by_action),
        revised=rows.revised or (were_ids and not actions.are_ids),
    )


def headings_if_any(header: Header, role: str) -> list[str]:
    return header.headings(role) if role in header.positions else []


def roles_by_action(header: Header) -> list[str]:
    """The roles that have a column for each action."""
    several = len(header.positions.get("probability", ())) > 1
    return [role for role in _BY_ACTION if role in header.positions] + ["probability"] * several


def _as_stamped(raw: Episodes, stamp: Stamp, header: Header) -> Episodes:
    schema = stamp.schema
    fits = not schema or (
        schema.features == raw.features and len(schema.choices) == raw.action_count
    )
    if not fits or np.isnan(raw.obs).any():
        raise InputError(
            f"{header.sheet.path}: its 'paretolab' metadata does not fit its columns. If you "
            "changed the table, save it without the metadata."
        )
    return replace(raw, schema=schema)


def _names_of(header: Header, role: str, reading: Reading) -> list[str]:
    """As the mapping spells them, which is alike for all the files of a log."""
    return reading.mapping.listed(role) or headings_if_any(header, role)


def _columns(table: UserTable, role: str, reading: Reading) -> list[Column]:
    names = _names_of(table.header, role, reading)
    if role not in reading.mapping.headings and names:
        if has_prefix(names[0], role):
            names = [name.partition(":")[2].strip() for name in names]
        elif role == "action" and words_of(names[0]) == "action":
            names = ["action"]
        else:
            names = [f"{'action' if role == 'action' else 'obs'}_{at}" for at in range(len(names))]
    return [Column(name, table.words.get((role, at), ())) for at, name in enumerate(names)]


def _refuse_marks(table: UserTable, options: LogOptions, where: Where) -> None:
    """Only a state can be filled in."""
    for role in (role for role in ("action", "reward", "cost") if role in table.numbers):
        for at, heading in enumerate(table.header.headings(role) if options.missing else ()):
            if (role, at) not in table.words:
                refuse(
                    stray_marks(table.numbers[role][:, at], options.missing),
                    where,
                    f"{heading} has a value that is listed under missing, but only a state's "
                    "may be missing. Fill it in, or remove the row.",
                )


def _rewards(
    table: UserTable, rows: Arrangement, final: Mapping[str, Floats], where: Where, notes: list[str]
) -> Floats:
    role = "cost" if "cost" in table.numbers else "reward"
    values, file = table.column(role), table.header.sheet.path.name
    paid = with_final_rewards(values, final[role][:, 0], rows.finals.steps, rows.ends)
    if paid is not None:
        values, how = paid
        notes.append(f"{file} gives a {role} beside a final state, {how}.")
    if (empty := np.isnan(values)).any():
        only_at_ends = empty[~rows.ends].all() and not (empty.all() or rows.ends.all())
        # An episode that was cut short has no outcome yet.
        wrong = empty & rows.terminated if only_at_ends else empty
        refuse(
            wrong,
            where,
            f"{table.header.headings(role)[0]} is empty. Give it at every step, or at each "
            "episode's last step alone.",
        )
        notes.append(f"{file} gives a {role} only at each episode's end, so it is 0 before.")
        values = np.where(empty, 0.0, values)
    if role == "cost":
        notes.append(f"{file} gives costs, so each reward is the cost's negative.")
    return 0 - values if role == "cost" else values


def _names(
    table: UserTable, rows: Arrangement, reward: Floats, where: Where
) -> tuple[Names, Names | None]:
    """Each episode's name and group. The pieces between an episode's gaps stay in one group."""
    last = np.flatnonzero(rows.ends)

    def ids(role: str) -> Names:
        return np.array(table.ids[role].names, object)[table.ids[role].codes[rows.order[last]]]

    names = ids("episode") if "episode" in table.ids else np.arange(len(last)).astype(str)
    names, groups = names.astype(object), None
    _refuse_totals(names, last, reward, where)
    if "group" in table.ids:
        group = table.ids["group"].codes[rows.order]
        changes = ~rows.ends & (group != np.roll(group, -1))
        refuse(changes, where, "the episode's group changes next.")
        groups = ids("group")
    if not rows.gaps.any():
        return names, groups
    source = np.searchsorted(last, np.flatnonzero(rows.ends | rows.gaps))
    piece = np.arange(len(source)) - np.searchsorted(source, source)
    mark = " #" + "#" * max(name.count("#") for name in names)
    pieces = [
        f"{name}{mark}{n + 1}" if n else name for name, n in zip(names[source], piece, strict=True)
    ]
    return np.array(pieces, object), (names if groups is None else groups)[source]


def _later_pieces(table: UserTable) -> int:
    """The episodes that follow a gap, in a table that `convert` wrote."""
    if not {"episode", "group"} <= set(table.ids):
        return 0
    names = set(table.ids["episode"].names)
    return sum(cut[1] in names for name in names if (cut := _PIECE.fullmatch(name)))


def _refuse_totals(names: Names, last: Ints, reward: Floats, where: Where) -> None:
    """A spreadsheet's row of totals would pass for an episode of one step."""
    with np.errstate(over="ignore", invalid="ignore"):
        adds_up = np.isclose(2 * reward[last], reward.sum())
    for episode in np.flatnonzero(adds_up & (np.diff(last, prepend=-1) == 1)):
        if TOTALS.fullmatch(names[episode]):
            place = where(last[episode])
            raise InputError(f"{place}: this row holds the others' totals. Remove it.")


def _successors(
    values: np.ndarray, final: np.ndarray, rows: Arrangement, at_end: float
) -> np.ndarray:
    """What the next row gives, which may be a final state's."""
    later, timely = (
        following(values, np.flatnonzero(rows.ends | rows.gaps), at_end),
        ~rows.finals.late,
    )
    later[rows.finals.steps[timely]] = final[timely]
    return later


def _next_states(table: UserTable, from_rows: Floats, where: Where) -> Floats:
    if "next_state" not in table.numbers:
        return from_rows
    given = table.numbers["next_state"]
    wrong = np.isnan(given) & ~np.isnan(from_rows)
    refuse(
        np.any(wrong, axis=1),
        where,
        lambda row: (
            f"{table.header.headings('next_state')[wrong[row].argmax()]} is empty, but the next "
            "row's state has that value."
        ),
    )
    return given


def _masks(
    table: UserTable, actions: Actions, rows: Arrangement, final: Mapping[str, Floats], where: Where
) -> tuple[Flags | None, Flags | None]:
    allowed, next_allowed = (
        table.numbers.pop(role) == 1 if role in table.numbers else None for role in _BY_ACTION[:2]
    )
    if allowed is not None:
        taken = allowed[np.arange(len(allowed)), actions.taken]
        refuse(~taken, where, "the action taken is not allowed.")
        if next_allowed is None:
            at_last = final["allowed"] != 0
            next_allowed = _successors(allowed, at_last, rows, True)
    if next_allowed is not None:
        stuck = ~next_allowed.any(axis=1)
        refuse(
            stuck & ~rows.terminated, where, "no next action is allowed, but it is not terminated."
        )
        next_allowed[stuck] = True
    return allowed, next_allowed
