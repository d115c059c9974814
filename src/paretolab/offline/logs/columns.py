"""The columns of a table with a row for each step, and the episodes that they describe."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.lines import quoted
from paretolab.offline.logs.log import (
    MAX_ACTIONS,
    Log,
    Where,
    as_actions,
    at_lines,
    check_size,
    refuse,
)
from paretolab.ope.episodes import Episodes, Floats, Ints, Names, following

LABELS = ("episode", "group")
FLAGS = ("terminated", "truncated", "allowed", "next_allowed")
_SINGLE = (*LABELS, "step", "action", "reward", "terminated", "truncated", "behavior_prob")
_BY_ACTION = ("allowed", "next_allowed", "target_prob")
_NUMBERED = re.compile(rf"(obs|next_obs|{'|'.join(_BY_ACTION)})_?(\d{{1,9}})")
_TOTALS = re.compile(r"(grand )?(total|sum)s?:?", re.I)
_SYNONYMS = {"done": "terminated", "behaviour_prob": "behavior_prob"}


def plain_name(heading: str) -> str:
    name = re.sub(r"[\s_-]+", "_", heading.strip().lower())
    return f"{numbered[1]}_{int(numbered[2])}" if (numbered := _NUMBERED.fullmatch(name)) else name


@dataclass(frozen=True)
class Layout:
    positions: Mapping[str, list[int]]
    """Where each field lies in a row. A field such as `obs` has several columns."""
    ignored: list[str]

    @classmethod
    def of(cls, headings: Sequence[str], place: str) -> "Layout":
        names = [plain_name(heading) for heading in headings]
        found: dict[str, dict[int, int]] = {}
        ignored = []
        for position, name in enumerate(names):
            if name in _SYNONYMS and _SYNONYMS[name] not in names:
                name = _SYNONYMS[name]
            numbered = _NUMBERED.fullmatch(name)
            if numbered or name in _SINGLE:
                field, index = (numbered[1], int(numbered[2])) if numbered else (name, 0)
                if found.setdefault(field, {}).setdefault(index, position) != position:
                    raise InputError(f"{place}: there are two columns '{name}'. Remove one.")
            elif name:
                ignored.append(headings[position])
        for field in ("episode", "obs", "action", "reward"):
            if field not in found:
                raise InputError(
                    f"{place}: there is no column '{'obs_0' if field == 'obs' else field}'. "
                    "A table needs episode, obs_0, obs_1 and so on, action and reward."
                )
        for field, columns in found.items():
            if gaps := set(range(len(columns))) - set(columns):
                raise InputError(
                    f"{place}: there is no column '{field}_{min(gaps)}'. "
                    f"Number the {field} columns from 0, without gaps."
                )
        for alike in (("obs", "next_obs"), _BY_ACTION):
            counts = {field: len(found[field]) for field in alike if field in found}
            if len(set(counts.values())) > 1:
                listed = " and ".join(f"{count} {field}" for field, count in counts.items())
                raise InputError(f"{place}: there are {listed} columns, which must be as many.")
        check_size(place, len(found["obs"]), 0)
        return cls({f: [c[i] for i in range(len(c))] for f, c in found.items()}, ignored)


@dataclass(frozen=True)
class Labels:
    """A column of text, as each row's index into the distinct `names`."""

    codes: Ints
    names: Names


def assemble(
    path: Path,
    format: str,
    layout: Layout,
    numbers: dict[str, Floats],
    labels: Mapping[str, Labels],
    lines: Ints,
    action_count: int = 0,
) -> Log:
    """Sort rows into episodes, and check them. Each of `numbers` is (rows, columns)."""
    if not len(lines):
        raise InputError(f"{path}: the table has a header but no rows.")
    unit = "row" if format == "Parquet table" else "line"
    codes = labels["episode"].codes
    order = np.lexsort((numbers["step"][:, 0], codes) if "step" in numbers else (codes,))
    if (np.diff(order) != 1).any():
        for field in numbers:
            numbers[field] = numbers[field][order]
    where, codes = at_lines(path, lines[order], unit), codes[order]
    ends = np.append(codes[1:] != codes[:-1], True)
    last = np.flatnonzero(ends)
    names = labels["episode"].names[codes[last]]
    _refuse_totals(names, last, numbers["reward"][:, 0], where)
    _check_values(numbers, ends, where)

    def single(field: str) -> Floats | None:
        return np.ascontiguousarray(numbers[field][:, 0]) if field in numbers else None

    notes = []
    if layout.ignored:
        listed = ", ".join(map(quoted, layout.ignored[:10]))
        notes.append(f"{path.name} has columns that are not used: {listed}.")
    if "terminated" in numbers:
        terminated = numbers["terminated"][:, 0] == 1
    elif "truncated" in numbers:
        terminated = ends & (numbers["truncated"][:, 0] == 0)
    else:
        terminated = ends
        notes.append(
            f"{path.name} has no terminated or truncated column, so each episode's end is taken "
            "as terminal."
        )

    groups = None
    if "group" in labels:
        group = labels["group"].codes[order]
        refuse(~ends & (group != np.roll(group, -1)), where, "the episode's group changes next.")
        groups = labels["group"].names[group[last]]

    columns = max((numbers[field].shape[1] for field in _BY_ACTION if field in numbers), default=0)
    action = as_actions(numbers["action"][:, 0], where, columns or MAX_ACTIONS)
    allowed = numbers["allowed"] == 1 if "allowed" in numbers else None
    next_allowed = numbers["next_allowed"] == 1 if "next_allowed" in numbers else None
    if allowed is not None:
        refuse(~allowed[np.arange(len(action)), action], where, "the action taken is not allowed.")
        if next_allowed is None:
            next_allowed = following(allowed, last, True)
    if next_allowed is not None:
        stuck = next_allowed.sum(axis=1) == 0
        refuse(stuck & ~terminated, where, "no next action is allowed, but it is not terminated.")
        next_allowed[stuck] = True

    obs = numbers["obs"]
    episodes = Episodes(
        obs=obs,
        action=action,
        reward=np.ascontiguousarray(numbers["reward"][:, 0]),
        next_obs=numbers["next_obs"] if "next_obs" in numbers else following(obs, last, np.nan),
        terminated=terminated,
        lengths=np.diff(last, prepend=-1),
        action_count=columns or max(action_count, int(action.max()) + 1),
        names=names,
        groups=groups,
        allowed=allowed,
        next_allowed=next_allowed,
        behavior_prob=single("behavior_prob"),
        target_prob=numbers.get("target_prob"),
    )
    return Log(path=path, format=format, episodes=episodes, where=where, notes=tuple(notes))


def _refuse_totals(names: Names, last: Ints, reward: Floats, where: Where) -> None:
    """A spreadsheet's row of totals would pass for an episode of one step."""
    for episode in np.flatnonzero(np.diff(last, prepend=-1) == 1):
        row = int(last[episode])
        if _TOTALS.fullmatch(names[episode]) and np.isclose(2 * reward[row], reward.sum()):
            raise InputError(f"{where(row)}: this row holds the others' totals. Remove it.")


def _check_values(numbers: Mapping[str, Floats], ends: np.ndarray, where: Where) -> None:
    for field, values in numbers.items():
        wrong = np.any(~np.isfinite(values), axis=1)
        if field == "next_obs":
            wrong &= ~(ends & np.isnan(values).all(axis=1))
        refuse(wrong, where, f"{field} is missing, or is not a finite number.")
        if field in FLAGS:
            refuse(np.any(~np.isin(values, (0, 1)), axis=1), where, f"{field} must be 0 or 1.")
    if "step" in numbers:
        step = numbers["step"][:, 0]
        refuse(
            np.append(False, ~ends[:-1] & (np.diff(step) != 1)),
            where,
            lambda row: (
                f"step {step[row]:g} follows step {step[row - 1]:g} of its episode. "
                "Steps must rise by 1, with none repeated or missing."
            ),
        )
    for field in ("terminated", "truncated"):
        if field in numbers:
            refuse(
                ~ends & (numbers[field][:, 0] == 1),
                where,
                f"the step is {field}, but its episode has later rows. Give those another id.",
            )
    if "behavior_prob" in numbers:
        logged = numbers["behavior_prob"][:, 0]
        refuse(
            (logged <= 0) | (logged > 1),
            where,
            lambda row: f"behavior_prob is {logged[row]:g}, but it must be above 0 and at most 1.",
        )
    if "target_prob" in numbers:
        target = numbers["target_prob"]
        refuse(
            (target < 0).any(axis=1) | (abs(target.sum(axis=1) - 1) > 0.01),
            where,
            "the target_prob values must be at least 0 and add up to 1.",
        )


def as_columns(episodes: Episodes) -> dict[str, np.ndarray]:
    """The table that `assemble` turns back into `episodes`."""
    truncated = np.zeros(episodes.steps, bool)
    truncated[episodes.last] = ~episodes.terminated[episodes.last]
    fields = {
        "episode": _typed(episodes.episode_names())[episodes.episode],
        "group": None if episodes.groups is None else _typed(episodes.groups)[episodes.episode],
        "step": episodes.time,
        "obs": episodes.obs,
        "action": episodes.action,
        "reward": episodes.reward,
        "terminated": episodes.terminated,
        "truncated": truncated,
        "next_obs": episodes.next_obs,
        "behavior_prob": episodes.behavior_prob,
        "allowed": episodes.allowed,
        "next_allowed": episodes.next_allowed,
        "target_prob": episodes.target_prob,
    }
    columns: dict[str, np.ndarray] = {}
    for field, values in fields.items():
        if values is not None and values.ndim == 2:
            columns |= {f"{field}_{index}": column for index, column in enumerate(values.T)}
        elif values is not None:
            columns[field] = values
    return columns


def _typed(names: Names) -> np.ndarray:
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return names.astype(np.int64) if whole else names
