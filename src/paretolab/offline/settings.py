"""The keys of an offline study."""

from pydantic import Field

from paretolab.offline.problems.kinds import AnyProblem
from paretolab.ope.choices import MAX_HORIZON
from paretolab.ope.settings import OffPolicySettings
from paretolab.study.settings import Settings, Share

FRESH_TARGETS = "fresh-targets"
"""The case of the simulated episodes that score each run."""


class OfflineSettings(Settings):
    problem: AnyProblem = Field(discriminator="kind")
    """Where the logs come from."""
    discount: Share = 0.99
    """Of every return that is reported, estimated or true."""
    horizon: int | None = Field(None, ge=1, le=MAX_HORIZON)
    """Steps that count towards a return. By default 180 for each target of the swimmer, and
    otherwise the length of the longest OPE episode."""
    fresh_targets: int = Field(500, ge=1, le=20_000)
    """Simulated episodes that score each run."""
    off_policy: OffPolicySettings = OffPolicySettings()
    """Off-policy evaluation."""

    @property
    def has_simulator(self) -> bool:
        return self.problem.simulator_settings() is not None

    @property
    def fixed_horizon(self) -> int | None:
        """None where the logs decide it."""
        return self.horizon or self.problem.time_limit()
