"""A log that has been read, the rules that hold in every format, and the limits on its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paretolab.errors import InputError
from paretolab.io.tables.units import Measure
from paretolab.ope.episodes import Episodes, Flags, Floats, Ints

MAX_FEATURES = 10_000
MAX_ACTIONS = 1_000
MAX_VALUES = 500_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_REWARD = 1e100

Where = Callable[[int], str]
"""Names the file and the line that hold a row."""


@dataclass(frozen=True, kw_only=True)
class Log:
    path: Path
    format: str
    episodes: Episodes
    where: Where
    notes: tuple[str, ...] = ()
    """What the reader assumed or passed over."""
    has_rewards: bool = True
    units: Sequence[Measure] = ()
    """Of a table: the reward's, and then each feature's."""


def refuse(wrong: Flags, where: Where, problem: str | Callable[[int], str]) -> None:
    """Stop at the first row that is `wrong`."""
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{where(row)}: {problem if isinstance(problem, str) else problem(row)}")


def check_size(place: str, features: int, values: int) -> None:
    if features > MAX_FEATURES:
        raise InputError(
            f"{place}: a state has {features:,} values, and the limit is {MAX_FEATURES:,}."
        )
    if values > MAX_VALUES:
        raise InputError(
            f"{place}: the log holds more than {MAX_VALUES:,} numbers, which is the limit. "
            "Use fewer episodes."
        )


def as_actions(values: Floats, where: Where, count: int = MAX_ACTIONS) -> Ints:
    refuse(
        (values != np.floor(values)) | (values < 0) | (values >= count),
        where,
        lambda row: (
            f"the action is {values[row]:g}, but it must be a whole number from 0 to {count - 1}."
        ),
    )
    return values.astype(np.int64)


def check_rewards(log: Log) -> None:
    """For a log to estimate values from, whose weighted sums must not overflow."""
    reward = log.episodes.reward
    refuse(
        abs(reward) > MAX_REWARD,
        log.where,
        lambda row: f"the reward is {reward[row]:g}, and OPE takes up to {MAX_REWARD:g} in size.",
    )
