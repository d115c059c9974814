"""What `paretolab inspect` says about a log."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from paretolab.io.lists import abridged, counted
from paretolab.offline.logs.log import Log
from paretolab.offline.logs.naming import missing_counts
from paretolab.ope.diagnostics import missing_action_warnings
from paretolab.ope.encoding import action_label, decode, schema_of
from paretolab.ope.episodes import Episodes

_SHOWN = 40


def summarise(log: Log) -> dict[str, Any]:
    episodes, schema = log.episodes, schema_of(log.episodes)
    with np.errstate(over="ignore", invalid="ignore"):
        reward_sum = float(episodes.reward.sum())
    discrete = not episodes.continuous
    counts: Any = np.bincount(episodes.action, minlength=episodes.action_count) if discrete else []
    return {
        "format": log.format,
        "transitions": episodes.steps,
        "episodes": episodes.count,
        "features": episodes.features,
        "actions": episodes.action_count,
        "reward_sum": reward_sum if log.has_rewards and math.isfinite(reward_sum) else None,
        "terminal_episodes": int(episodes.terminated.sum()),
        "shortest_episode": int(episodes.lengths.min()),
        "longest_episode": int(episodes.lengths.max()),
        "action_counts": list(map(int, counts)),
        "logged_probabilities": episodes.behavior_prob is not None,
        "action_type": "discrete" if discrete else "continuous",
        "action_names": [action_label(schema, at) for at in range(len(schema.choices))],
        "action_columns": [
            {"name": column.name} | ({} if discrete else _range(episodes.action[:, at]))
            for at, column in enumerate(schema.action)
        ],
        "state_columns": _state_columns(episodes),
        "notes": [*log.notes, *missing_action_warnings(episodes)],
    }


def _range(values: np.ndarray) -> dict[str, float]:
    return {"low": float(np.nanmin(values)), "high": float(np.nanmax(values))}


def _state_columns(episodes: Episodes) -> list[dict[str, Any]]:
    schema, columns = schema_of(episodes), []
    values, gaps = decode(schema, episodes.obs), missing_counts(episodes)
    for column in schema.state:
        own, missing = values[column.name], gaps[column.name]
        found: dict[str, Any] = {"name": column.name, "missing": missing}
        if column.categories:
            found["categories"] = list(column.categories)
        elif missing < len(own):
            found |= _range(own) | ({} if column.fill is None else {"fill": column.fill})
        columns.append(found)
    return columns


def as_text(summary: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:.10g}" if isinstance(value, float) else str(value).replace("None", "none")

    rows = dict(summary)
    names, state, action, notes = (
        rows.pop(key) for key in ("action_names", "state_columns", "action_columns", "notes")
    )
    if rows.pop("action_type") == "continuous":
        rows["actions"] = f"continuous, in {counted(len(action), 'dimension')}"
        del rows["action_counts"]
    lines = [f"{key.replace('_', ' '):<22}{shown(value)}" for key, value in rows.items()]
    lines += _listing("state", [(column["name"], _told(column)) for column in state])
    title = f"action ({', '.join(column['name'] for column in action)})"
    if not names:
        lines += _listing("action", [(column["name"], _told(column)) for column in action])
    elif title != "action (action)" or names != list(map(str, range(len(names)))):
        counts = (counted(count, "step") for count in summary["action_counts"])
        lines += _listing(title.removesuffix(" (action)"), list(zip(names, counts, strict=True)))
    return "\n".join(lines + [f"Note: {note}" for note in notes])


def _told(column: Mapping[str, Any]) -> str:
    text = abridged(column.get("categories", ()), 10)
    if "low" in column:
        text = f"{column['low']:g} to {column['high']:g}"
    if column.get("missing"):
        text += f"; {column['missing']:,} missing"
    return text + (f", filled with {column['fill']:g}" if "fill" in column else "")


def _listing(title: str, rows: list[tuple[str, str]]) -> list[str]:
    width = max(19, *(len(name) for name, _ in rows[:_SHOWN]))
    lines = [title, *(f"  {name:{width}} {text}" for name, text in rows[:_SHOWN])]
    lines += [f"  and {len(rows) - _SHOWN:,} more"] * (len(rows) > _SHOWN)
    return ["".join(c if c.isprintable() else "?" for c in line) for line in lines]
