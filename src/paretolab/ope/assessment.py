"""What the estimators found for one policy, as it is stored and printed."""

from pydantic import BaseModel

from paretolab.storage.records import Record


class Bounded(BaseModel):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Estimated(Bounded):
    gain: Bounded
    """The estimate less the logger's own return, on the same episodes."""
    warnings: list[str]
    """The reasons to distrust this estimate."""


class Assessment(Record):
    episodes: int
    groups: int
    discount: float
    horizon: int
    logger_return: float
    effective_sample_size: float
    estimates: dict[str, Estimated]
    warnings: list[str]
    """Those of every estimate, each once, and any others."""
    true_value: float | None = None
