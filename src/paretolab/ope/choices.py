"""The estimators' names and limits, which the command line's help shows without a slow import."""

from typing import Literal, get_args

Selecting = Literal["is", "wis", "pdis", "wpdis", "fqe", "dr", "wdr", "model"]
Estimator = Literal[Selecting, "pdis_trimmed"]
ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
MAX_HORIZON = 1_000_000
