"""A log that has been read, the rules that hold in every format, and the limits on its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
    gives_costs: bool = False
    """Whether the file holds the rewards' negatives."""
    units: Sequence[Measure] = ()
    """Of a table: the reward's, and then each state column's."""
    times: Floats | None = None
    """Of each step. Dates are in seconds."""
    others: Sequence[tuple[str, Any]] = ()
    """The heading and the cells of each column that was kept as it is."""
    files: int = 1
    records: int = 0
    """The number of episodes before any was cut at a gap. 0 if that cannot have happened."""
    unbroken: bool = False
    """Whether nothing in it tells episodes apart."""
    own_groups: bool = False
    """Whether its groups only keep the pieces of an episode together."""
    window: int | None = None
    """The length that the user wants its episodes cut to."""
    ends_stated: bool = True
    """Otherwise it is only assumed that its episodes end in terminal states."""
    states_actions: bool = False
    """Whether the file itself says which actions there are."""
    stored: bool = False
    """Whether paretolab wrote it, after it was checked and described."""
    revised: bool = False
    """Whether it reads otherwise than it did before times, time limits and levels were heeded."""


@dataclass(frozen=True)
class Column:
    name: str
    words: Sequence[str] = ()
    """If it has some, its values are indices into them."""


class Doubt(InputError):
    """Refuses a log that earlier releases read, and from which they may have drawn wrong values."""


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
