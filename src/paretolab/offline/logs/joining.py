"""Several files as one log."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paretolab.errors import InputError
from paretolab.io.files import file_hash
from paretolab.io.tables.header import listed
from paretolab.io.tables.roles import Columns
from paretolab.io.tables.units import check_same_unit
from paretolab.offline.logs.actions import Choice, as_setting, settle
from paretolab.offline.logs.files import read_file
from paretolab.offline.logs.log import MAX_ACTIONS, Column, Log, Where, check_size
from paretolab.offline.logs.naming import described, missing_counts
from paretolab.offline.logs.reading import LogOptions, Reading
from paretolab.ope.conforming import conform
from paretolab.ope.encoding import action_values, learn_schema, schema_of
from paretolab.ope.episodes import Episodes
from paretolab.ope.schema import ActionColumn, Schema, StateColumn, are_ids, is_numbered


def read_logs(
    paths: Sequence[Path], columns: Columns | None = None, *, time_format: str | None = None
) -> Log:
    """No episode spans two files, but a group may. The files may be of different formats."""
    reading = Reading.of(columns, time_format)
    logs = [read_file(path, reading) for path in paths]
    return described(logs[0] if len(logs) == 1 else _joined(logs, reading.options), reading.options)


def _joined(logs: Sequence[Log], options: LogOptions) -> Log:
    paths = [log.path for log in logs]
    starts = np.cumsum([0, *(log.episodes.steps for log in logs)])

    def where(row: int) -> str:
        index = int(np.searchsorted(starts, row, side="right")) - 1
        return logs[index].where(row - starts[index])

    logs = _in_one_order(logs)
    schema = _shared_schema(logs, options, where)
    were_ids = all(are_ids(schema_of(log.episodes).choices) for log in logs)
    now_levels = were_ids and schema is not None and not are_ids(schema.choices)
    if schema:
        logs = [replace(log, episodes=conform(log.episodes, schema, log.where)[0]) for log in logs]
    _check_alike(logs)
    parts = [log.episodes for log in logs]
    notes = [note for log in logs for note in log.notes]
    action_count = max(part.action_count for part in parts)

    # Named by content, so that neither moving the files nor reordering them changes a split.
    marks: dict[str, Path] = {}
    for path in paths:
        if (mark := file_hash(path)[:12]) in marks:
            raise InputError(f"{path}: it is the same as {marks[mark]}. Give each log once.")
        marks[mark] = path
    names = [f"{mark}:" + part.episode_names() for mark, part in zip(marks, parts, strict=True)]

    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("obs", "action", "reward", "next_obs", "terminated", "lengths")
    }
    for name in ("behavior_prob", "target_prob"):
        lacking = [log.path.name for log in logs if getattr(log.episodes, name) is None]
        if not lacking:
            columns[name] = np.concatenate([getattr(part, name) for part in parts])
        elif len(lacking) < len(logs):
            notes.append(f"{lacking[0]} has no {name}, so that of the other files is not used.")
    if any(part.next_allowed is not None for part in parts):
        widened = [replace(part, action_count=action_count) for part in parts]
        columns["allowed"] = np.concatenate([part.mask() for part in widened])
        columns["next_allowed"] = np.concatenate([part.next_mask() for part in widened])
    if any(part.groups is not None for part in parts):
        groups = (
            f"{mark}:" + part.group_names()
            if log.own_groups or part.groups is None
            else part.groups
            for mark, log, part in zip(marks, logs, parts, strict=True)
        )
        columns["groups"] = np.concatenate(list(groups))

    episodes = Episodes(
        action_count=action_count, names=np.concatenate(names), schema=schema, **columns
    )
    if schema:
        # Bounds that no file gives are left for training to learn.
        learned = learn_schema(episodes).model_copy(update={"action": schema.action})
        episodes = conform(episodes, learned)[0]
    times = [log.times for log in logs if log.times is not None]
    return Log(
        path=next((log.path for log in logs if not log.has_rewards), paths[0]),
        format=", ".join(dict.fromkeys(log.format for log in logs)),
        episodes=episodes,
        where=where,
        notes=tuple(notes),
        has_rewards=all(log.has_rewards for log in logs),
        gives_costs=any(log.gives_costs for log in logs),
        times=np.concatenate(times) if len(times) == len(logs) else None,
        records=sum(log.records or log.episodes.count for log in logs),
        ends_stated=any(log.ends_stated for log in logs),
        unbroken=all(log.unbroken for log in logs),
        states_actions=any(log.states_actions for log in logs),
        revised=now_levels or any(log.revised for log in logs),
        window=options.window,
        files=len(logs),
    )


def _in_one_order(logs: Sequence[Log]) -> list[Log]:
    """Files may have the same headings in another order. All else here goes by position."""
    lead = next((log.episodes.schema for log in logs if log.episodes.schema), None)
    return [_reordered(log, lead) if lead else log for log in logs]


def _reordered(log: Log, lead: Schema) -> Log:
    own = schema_of(log.episodes)
    state, action = _places(own.state, lead.state), _places(own.action, lead.action)
    if state == sorted(state) and action == sorted(action):
        return log
    schema = Schema(
        state=tuple(own.state[at] for at in state),
        action=tuple(own.action[at] for at in action),
        choices=tuple(tuple(choice[at] for at in action) for choice in own.choices),
        missing=own.missing,
    )
    units = [log.units[0], *(log.units[1 + at] for at in state)] if _has_units(log) else ()
    return replace(log, episodes=conform(log.episodes, schema, log.where)[0], units=units)


def _places(
    own: Sequence[StateColumn | ActionColumn], wanted: Sequence[StateColumn | ActionColumn]
) -> list[int]:
    ours, theirs = ([column.name for column in each] for each in (own, wanted))
    same_names = sorted(ours) == sorted(set(theirs)) and len(ours) == len(theirs)
    if same_names and not (is_numbered(own) or is_numbered(wanted)):
        return list(map(ours.index, theirs))
    return list(range(len(own)))


def _has_units(log: Log) -> bool:
    """A study's dataset has a heading for each feature, and not for each state column."""
    return len(log.units) == 1 + len(schema_of(log.episodes).state)


def _shared_schema(logs: Sequence[Log], options: LogOptions, where: Where) -> Schema | None:
    """One that holds every file's categories and actions. None if all have only numbers."""
    plain = not any(log.episodes.schema or log.episodes.continuous for log in logs)
    stated = any(log.states_actions for log in logs)
    if plain and (stated or are_ids(_shared_choices(logs, options, where))):
        return None
    schemas = [schema_of(log.episodes) for log in logs]
    lead = next((log for log in logs if log.episodes.schema), logs[0])
    first = schema_of(lead.episodes)
    for log, own in zip(logs, schemas, strict=True):
        for role in ("state", "action"):
            ours, theirs = ([c.name for c in getattr(s, role)] for s in (own, first))
            if len(ours) != len(theirs) or (log.episodes.schema and set(ours) != set(theirs)):
                raise InputError(
                    f"{log.where(0)}: its {role} is {listed(ours)}, but that of {lead.path} is "
                    f"{listed(theirs)}."
                )
    state = tuple(_shared_column(logs, at, column.name) for at, column in enumerate(first.state))
    choices = _shared_choices(logs, options, where)
    action = tuple(
        ActionColumn(name=same[0].name, low=min(lows), high=max(highs))
        if len(lows := [c.low for c in same if c.low is not None]) == len(same)
        and (highs := [c.high for c in same if c.high is not None])
        else ActionColumn(name=column.name)
        for column, *same in zip(first.action, *(own.action for own in schemas), strict=True)
    )
    return Schema(state=state, action=action, choices=choices, missing=tuple(options.missing))


def _shared_column(logs: Sequence[Log], at: int, name: str) -> StateColumn:
    columns = []
    for log in logs:
        state = schema_of(log.episodes).state
        columns.append(next((column for column in state if column.name == name), state[at]))
    if not (categories := sorted({word for column in columns for word in column.categories})):
        gaps = any(column.fill is not None for column in columns)
        return StateColumn(name=name, fill=0.0 if gaps else None)
    for log, column in zip(logs, columns, strict=True):
        if not column.categories and missing_counts(log.episodes)[column.name] < log.episodes.steps:
            raise InputError(
                f"{log.where(0)}: {name} holds numbers here, and words such as {categories[0]!r} "
                "in another file. If both are categories, list it under categories."
            )
    return StateColumn(name=name, categories=tuple(categories))


def _shared_choices(logs: Sequence[Log], options: LogOptions, where: Where) -> tuple[Choice, ...]:
    """Unless a file states its actions, they are told from all the files' values together."""
    schemas = [schema_of(log.episodes) for log in logs]
    if stated := [s for log, s in zip(logs, schemas, strict=True) if log.states_actions]:
        if not all(own.choices for own in stated):
            return ()
        if all(own.choices == schemas[0].choices for own in schemas):
            return schemas[0].choices
    taken = [action_values(s, log.episodes.action) for log, s in zip(logs, schemas, strict=True)]
    worded = any(isinstance(v, str) for own in schemas for choice in own.choices for v in choice)
    if not (stated or worded):
        values = np.concatenate([np.column_stack(list(own.values())) for own in taken])
        columns = [Column(column.name) for column in schemas[0].action]
        logged = all(log.episodes.behavior_prob is not None for log in logs)
        return settle(
            values.astype(float), columns, options, where, has_probabilities=logged
        ).choices
    if isinstance(options.actions, list):
        return schemas[0].choices
    found: set[Choice] = {choice for own in stated for choice in own.choices}
    for own in taken:
        found |= set(zip(*(values.tolist() for values in own.values()), strict=True))
    kinds = {tuple(isinstance(value, str) for value in choice) for choice in found}
    if len(kinds) > 1 or len(found) > MAX_ACTIONS:
        raise InputError(
            f"{where(0)}: the files' actions do not go together. List all of them, as in "
            f"{as_setting(sorted(found, key=str)[:30])}."
        )
    return tuple(sorted(found))


def _check_alike(logs: Sequence[Log]) -> None:
    first, widest = logs[0], max(logs, key=lambda log: log.episodes.action_count)
    values = 0
    for log in logs:
        episodes = log.episodes
        if episodes.features != first.episodes.features:
            raise InputError(
                f"{log.where(0)}: its states have {episodes.features} values, but those of "
                f"{first.path} have {first.episodes.features}."
            )
        has_columns = episodes.next_allowed is not None or episodes.target_prob is not None
        if has_columns and episodes.action_count != widest.episodes.action_count:
            raise InputError(
                f"{log.path}: its columns describe {episodes.action_count} actions, but "
                f"{widest.path} has {widest.episodes.action_count}."
            )
        values += 2 * episodes.obs.size
        check_size(str(log.path), 0, values)
    for measures in zip(*(log.units for log in logs if _has_units(log)), strict=True):
        check_same_unit(measures)
