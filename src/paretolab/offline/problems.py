"""The settings that say where an offline study's logs come from."""

import re
from pathlib import PurePath
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from paretolab.offline.swimmer.conditions import Simulator
from paretolab.study.settings import Settings, Share

Role = Literal["base", "expert"]


class Problem(Settings):
    base: str | list[str] | None = None
    """The log that SAC learns from and that OPE uses, in one file or several. Without it, the
    expert log serves."""
    expert: str | list[str] | None = None
    """The log to clone and to measure agreement on. Without it, the base log serves."""
    comparison_logs: list[str] = Field([], max_length=100)
    """More logs to measure agreement on, such as state logs. Nothing learns from them."""
    ope_share: float = Field(0.25, ge=0, lt=1)
    """The share of each log's episodes, or groups, held out from training. 0 leaves OPE out."""
    data_seed: int = Field(0, ge=0)
    """Seeds the simulated logs, the split, the shifted targets and OPE. All runs share them."""

    @model_validator(mode="after")
    def _files_can_be_told_apart(self) -> Self:
        if [] in (self.base, self.expert):
            raise ValueError("a list of logs must not be empty")
        if len(self.comparisons()) < len(self.comparison_logs):
            raise ValueError("each of 'comparison_logs' names a case, so their names must differ")
        return self

    def sources(self, role: Role) -> list[str]:
        """The files that fill a role. There are none if the logs are simulated."""
        given = (self.base or self.expert) if role == "base" else (self.expert or self.base)
        return [given] if isinstance(given, str) else list(given or ())

    def comparisons(self) -> dict[str, str]:
        """The comparison logs by the names of their cases."""
        stems = (re.sub(r"[^\w.-]+", "-", PurePath(path).stem) for path in self.comparison_logs)
        return {f"log-{s[:100]}": path for s, path in zip(stems, self.comparison_logs, strict=True)}


class LogProblem(Problem):
    """Any log, as plain numbers."""

    kind: Literal["log"]
    actions: int | None = Field(None, ge=1, le=1000)
    """How many actions there are, if the log does not show them all."""
    action_costs: list[NonNegativeFloat] | None = None
    """The cost of each action. Policies are then scored by their mean cost at logged states."""

    @model_validator(mode="after")
    def _has_a_log(self) -> Self:
        if not self.sources("base"):
            raise ValueError("give the path of a log as 'base' or as 'expert'")
        return self


class SwimmerProblem(Problem):
    """Steering the swimmer to a target. Without files, the simulator makes both logs."""

    kind: Literal["swimmer"]
    features: Literal[12, 15] | None = None
    """12 leaves out force and torque. By default a raw log gives 15, and others keep theirs."""
    simulator: Simulator | None = None
    """With your own logs there is no simulator unless this is given; `{}` takes the defaults."""
    base_episodes: int = Field(400, ge=3, le=20_000)
    """Episodes in the simulated base log."""
    base_random_share: Share = 1.0
    """The share of the base logger's decisions that are random; the steering rule makes the
    others. 1 is the uniform logger."""
    expert_episodes: int = Field(200, ge=3, le=20_000)
    """Episodes in the simulated expert log."""
    expert_random_share: Share = 0.1
    """The share of the expert logger's decisions that are random."""
    train_copies: int = Field(4, ge=1, le=1000)
    """Copies of each raw training episode, each with its own shifted target."""
    train_shift: NonNegativeFloat = 0.5
    """The farthest that a training copy's target moves."""
    ope_copies: int = Field(4, ge=1, le=1000)
    """Copies of each raw OPE episode."""
    ope_shift: NonNegativeFloat = 0.4
    """The farthest that an OPE copy's target moves."""

    @model_validator(mode="after")
    def _loggers_are_used(self) -> Self:
        unused = ("base_episodes", "base_random_share", "expert_episodes", "expert_random_share")
        for name in unused if self.sources("base") else ():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"'{name}' sets a simulated log, but files are given; remove it")
        return self
