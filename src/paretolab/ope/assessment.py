"""What the estimators found for one policy, as it is stored and printed."""

from typing import Literal

from pydantic import BaseModel

from paretolab.storage.records import Record


class Bounded(BaseModel):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Estimated(Bounded):
    gain: Bounded
    """The estimate less the behaviour policy's return, found in the same way from the same
    episodes."""
    warnings: list[str]
    """The reasons to distrust this estimate."""


class Fit(BaseModel):
    """What the fitted estimators use, and why."""

    kind: Literal["tables", "networks"]
    reason: str


class Assessment(Record):
    episodes: int
    groups: int
    discount: float
    horizon: int
    logger_return: float
    """The behaviour policy's, up to the horizon: the mean of the logged returns, or an estimate
    if episodes are cut off before it."""
    cut_episodes: int = 0
    effective_sample_size: float | None = None
    """None for continuous actions, which have no importance weights."""
    fit: Fit | None = None
    estimates: dict[str, Estimated]
    warnings: list[str]
    """Those of every estimate, each once, and any others."""
    true_value: float | None = None

    def as_text(self) -> str:
        lines = [
            f"Return at discount {self.discount:g} over {self.horizon} steps, from "
            f"{self.episodes} episodes",
            f"{'estimator':<14}{'value':>12}   {'95% interval':<26}{'gain':>12}   95% interval",
        ]
        for name, estimate in self.estimates.items():
            gain, remark = _cells(estimate.gain), "see warnings" * bool(estimate.warnings)
            if name == "pdis_trimmed":
                gain, remark = " " * len(gain), "biased"
            lines.append(f"{name:<14}{_cells(estimate)}{gain}{remark}".rstrip())
        cut = f", allowing for the {self.cut_episodes} episodes that are cut off before the horizon"
        lines.append(
            f"The behaviour policy's own return is {self.logger_return:.5g}"
            f"{cut if self.cut_episodes else ''}."
        )
        if (size := self.effective_sample_size) is not None:
            lines.append(f"The effective sample size is {size:.1f} of {self.groups}.")
        if self.fit:
            lines.append(f"The fitted estimators use {self.fit.kind}: {self.fit.reason}.")
        return "\n".join(lines + [f"Warning: {warning}" for warning in self.warnings])


def _cells(found: Bounded) -> str:
    return f"{found.value:>12.5g}   " + f"{found.low:.5g} to {found.high:.5g} ".ljust(26)
