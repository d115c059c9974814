"""Several files as one log."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paretolab.errors import InputError
from paretolab.io.files import file_hash
from paretolab.io.tables.roles import Columns
from paretolab.io.tables.units import check_same_unit
from paretolab.offline.logs.files import read_log
from paretolab.offline.logs.log import Log, check_size
from paretolab.ope.episodes import Episodes


def read_logs(
    paths: Sequence[Path], columns: Columns | None = None, *, time_format: str | None = None
) -> Log:
    """No episode spans two files, but a group may. The files may be of different formats."""
    logs = [read_log(path, columns, time_format=time_format) for path in paths]
    return logs[0] if len(logs) == 1 else _joined(logs)


def _joined(logs: Sequence[Log]) -> Log:
    paths = [log.path for log in logs]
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
        anything = [np.ones((part.steps, action_count), bool) for part in parts]
        for name in ("allowed", "next_allowed"):
            masks = zip((getattr(part, name) for part in parts), anything, strict=True)
            columns[name] = np.concatenate([usual if m is None else m for m, usual in masks])
    if any(part.groups is not None for part in parts):
        groups = (
            own if p.groups is None else p.groups for p, own in zip(parts, names, strict=True)
        )
        columns["groups"] = np.concatenate(list(groups))

    starts = np.cumsum([0, *(part.steps for part in parts)])

    def where(row: int) -> str:
        index = int(np.searchsorted(starts, row, side="right")) - 1
        return logs[index].where(row - starts[index])

    return Log(
        path=next((log.path for log in logs if not log.has_rewards), paths[0]),
        format=", ".join(dict.fromkeys(log.format for log in logs)),
        episodes=Episodes(action_count=action_count, names=np.concatenate(names), **columns),
        where=where,
        notes=tuple(notes),
        has_rewards=all(log.has_rewards for log in logs),
    )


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
    for measures in zip(*(log.units for log in logs if log.units), strict=True):
        check_same_unit(measures)
