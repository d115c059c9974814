"""From a log's own values to episodes with features, action ids and a schema."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paretolab.errors import InputError
from paretolab.io.tables.header import listed
from paretolab.io.tables.ids import folded
from paretolab.offline.logs.actions import MAX_LEVELS, Actions, is_headed_as_ids
from paretolab.offline.logs.log import Column, Log, check_size
from paretolab.offline.logs.outliers import USUAL_MARKS, stray_marks
from paretolab.offline.logs.reading import LogOptions
from paretolab.ope.encoding import (
    action_label,
    as_features,
    category_name,
    decode,
    feature_names,
    learn_column,
    recoded,
    schema_of,
)
from paretolab.ope.episodes import Episodes, Floats
from paretolab.ope.schema import ActionColumn, Schema, StateColumn, are_ids


def named(
    raw: Episodes,
    state: Sequence[Column],
    action: Sequence[ActionColumn],
    actions: Actions,
    options: LogOptions,
    place: str,
    next_state: Sequence[Column] = (),
) -> Episodes:
    """`raw` holds a number for each of the `state` columns, and NaN where one is missing.

    `next_state` gives the words of `raw.next_obs`, if they are not those of `raw.obs`.
    """
    raw = replace(raw, action=actions.taken, action_count=len(actions.choices))
    next_state = next_state or state
    # Only at an episode's end may a row of NaN mean that the next state is not known at all.
    unknown = raw.last[np.isnan(raw.next_obs[raw.last]).all(axis=1)]
    for described_by, values in ((state, raw.obs), (next_state, raw.next_obs)):
        for column, own in zip(described_by, values.T, strict=True) if options.missing else ():
            own[np.isin(own, _missing_codes(column, options))] = np.nan
    gaps = np.isnan(raw.obs).any(axis=0) | (np.isnan(raw.next_obs).sum(axis=0) > len(unknown))
    coded = bool(gaps.any()) or any(column.words for column in (*state, *next_state))
    usual = [column.name for column in state] == [f"obs_{at}" for at in range(len(state))]
    if usual and not coded and actions.are_ids and action[0].name == "action":
        return raw

    columns, now, later, finals = [], [], [], np.setdiff1d(raw.last, unknown)
    for column, following, own, after in zip(
        state, next_state, raw.obs.T, raw.next_obs.T, strict=True
    ):
        mixed = bool(column.words) != bool(following.words)
        if mixed and not np.isnan(after if column.words else own).all():
            raise InputError(
                f"{place}: {column.name} holds words in one of state and next_state, and numbers "
                "in the other."
            )
        names = sorted({category_name(word) for word in (*column.words, *following.words)})
        if names:
            own, after = _among(own, column, names), _among(after, following, names)
        learned = learn_column(column.name, names, np.append(own, after[finals]))
        if names:
            own, after = (recoded(v, names, learned.categories)[0] for v in (own, after))
        columns.append(learned)
        now.append(own)
        later.append(after)
    schema = Schema(
        state=tuple(columns),
        action=tuple(action),
        choices=actions.choices,
        missing=tuple(options.missing),
    )
    if not coded:
        return replace(raw, schema=schema)
    width = sum(column.width for column in columns)
    check_size(place, width, 2 * raw.steps * width)
    next_obs = as_features(columns, later)
    next_obs[unknown] = np.nan
    return replace(raw, obs=as_features(columns, now), next_obs=next_obs, schema=schema)


def _missing_codes(column: Column, options: LogOptions) -> list[float]:
    if not column.words:
        return [value for value in options.missing if not isinstance(value, str)]
    absent = {category_name(value).casefold() for value in options.missing}
    return [at for at, word in enumerate(column.words) if category_name(word).casefold() in absent]


def _among(codes: Floats, column: Column, names: Sequence[str]) -> Floats:
    return recoded(codes, [category_name(word) for word in column.words], names)[0]


def described(log: Log, options: LogOptions) -> Log:
    """With notes on how its values were read. A state column must have a value somewhere."""
    episodes, name = log.episodes, log.path.name if log.files == 1 else "The log"
    if log.stored:
        return log
    notes = [*_stray_notes(name, episodes), *_stray_step_notes(log)]
    if not (schema := episodes.schema):
        return replace(log, notes=(*log.notes, *notes))
    if gaps := {key: count for key, count in missing_counts(episodes).items() if count}:
        if empty := [key for key, count in gaps.items() if count == episodes.steps]:
            raise InputError(f"{log.where(0)}: {empty[0]} is empty, here and in every other row.")
        counts = ", ".join(f"{key} ({count:,})" for key, count in list(gaps.items())[:10])
        notes.append(
            f"{name} lacks values of {counts}. A missing number is filled with its column's median "
            "and flagged in a feature of its own. A missing category counts as none of them."
        )
    words = [column for column in schema.state if column.categories]
    notes += [n for column in words for n in _lookalikes(name, column.name, column.categories)]
    if many := [column for column in words if len(column.categories) > MAX_LEVELS]:
        notes.append(_many_categories(name, many[0]))
    if worded := [v for choice in schema.choices for v in choice if isinstance(v, str)]:
        notes += _lookalikes(name, "the action", worded)
    elif not (options.action_type or options.actions or log.states_actions):
        notes += _action_notes(name, schema)
    return replace(log, notes=(*log.notes, *notes))


def missing_counts(episodes: Episodes) -> dict[str, int]:
    values = decode(schema_of(episodes), episodes.obs)
    return {
        name: int((np.isnan(own) if own.dtype == float else ~own.astype(bool)).sum())
        for name, own in values.items()
    }


def _stray_notes(file: str, episodes: Episodes) -> list[str]:
    if max(-episodes.obs.min(), episodes.obs.max()) < min(map(abs, USUAL_MARKS)):
        return []
    for name, values in zip(feature_names(schema_of(episodes)), episodes.obs.T, strict=False):
        if (stray := stray_marks(values, USUAL_MARKS)).any():
            mark = f"{values[stray][0]:g}"
            return [
                f"{file}: {name} is {mark} in {stray.sum():,} row(s), far from its other values. "
                f"It is read as a number. If it marks a missing value, set missing: [{mark}]."
            ]
    return []


def _stray_step_notes(log: Log) -> list[str]:
    """A learner would seek out a cost of -999, and take such a setpoint as the end of its range."""
    episodes, schema = log.episodes, schema_of(log.episodes)
    columns = [
        ("the cost", -episodes.reward) if log.gives_costs else ("the reward", episodes.reward)
    ]
    if episodes.continuous:
        columns += zip((column.name for column in schema.action), episodes.action.T, strict=True)
    return [
        f"{log.where(int(stray.argmax()))}: {name} is {values[stray][0]:g}, far from its other "
        f"values, and {stray.sum():,} row(s) are like that. It is read as a number. If it marks a "
        "missing value, fill it in or remove the row."
        for name, values in columns
        if (stray := stray_marks(values, USUAL_MARKS)).any()
    ]


def _many_categories(file: str, column: StateColumn) -> str:
    return (
        f"{file}: {column.name} is read as {len(column.categories):,} categories, such as "
        f"{listed(column.categories[:3])}, and each is a feature."
    )


def _lookalikes(file: str, name: str, words: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for word in words:
        outline = "".join(filter(str.isalnum, folded(word))) or word
        if seen.setdefault(outline, word) != word:
            return [
                f"{file}: {name} is both {seen[outline]!r} and {word!r}, which differ only in case "
                "or punctuation. They are taken as different."
            ]
    return []


def _action_notes(file: str, schema: Schema) -> list[str]:
    if are_ids(schema.choices):
        name, count = schema.action[0].name, len(schema.choices)
        return [
            f"{file}: {name} is read as {count} separate actions. If it is a quantity, set "
            "action_type: continuous."
        ] * (count > MAX_LEVELS and not is_headed_as_ids(name))
    if not schema.choices:
        return [f"{file}: the action is read as continuous. To change that, set action_type."]
    labels = [action_label(schema, at) for at in range(len(schema.choices))]
    shown = ("; " if schema.action[1:] else ", ").join(labels[:6]) + ", ..." * bool(labels[6:])
    return [
        f"{file}: the action is read as one of {len(labels)} levels ({shown}). If values between "
        "them are possible, set action_type: continuous."
    ]
