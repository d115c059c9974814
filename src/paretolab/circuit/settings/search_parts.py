"""The settings that are parts of a search method: its tasks, and its surrogate."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from paretolab.circuit.settings.idle import idle_notes
from paretolab.study.settings import Settings, Share

TOTAL_WEIGHT = 5

Actions = Literal["edit", "stage", "column"]
StartTree = Literal["wallace", "dadda", "tdm", "best"]
Admission = Literal["best", "tie", "diverse"]
Restart = Literal[
    "start", "random", "score", "novel", "max-q", "mean-q", "softmax-max-q", "softmax-mean-q"
]
Schedule = Literal[
    "fixed", "random", "sparsest", "meta", "meta-random", "meta-factored", "meta-factored-random"
]


class TaskSettings(Settings):
    """One of several tasks, which are listed from the slowest to the fastest."""

    area_weight: float | None = Field(None, ge=0, le=TOTAL_WEIGHT)
    """Default: evenly spaced, which for four tasks is 4, 3, 2 and 1."""
    target_ns: PositiveFloat | None = None
    """The delay target at first. Default: the fast end of the band."""
    band_ns: tuple[PositiveFloat, PositiveFloat] | None = None
    """Where a scheduler may move the target. Default: the task's part of Wallace's range."""
    step_ns: PositiveFloat | None = None
    """How far a scheduler moves the target. Default: a third of the band for `sparsest`, and a
    sixth for the `meta` schedulers."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.band_ns and self.band_ns[0] > self.band_ns[1]:
            raise ValueError("band_ns must give the lower delay first")
        band_ns, target_ns = self.band_ns, self.target_ns
        if band_ns and target_ns and not band_ns[0] <= target_ns <= band_ns[1]:
            raise ValueError("target_ns is outside band_ns")
        return self


class _Surrogate(Settings):
    updates: PositiveInt
    batch_size: PositiveInt = 256
    """Trees in each of the surrogate's updates."""
    learning_rate: PositiveFloat = 3e-3
    """Adam's learning rate for the surrogate."""
    decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The learning rate is multiplied by this after every `decay_every` updates."""
    decay_every: PositiveInt = 100
    """Updates between two decays."""
    width: int = Field(32, ge=1, le=2048)
    """The surrogate's channels."""
    blocks: int = Field(2, ge=0, le=64)
    """The surrogate's residual blocks."""
    shortlist: PositiveInt = 20
    """How many of the best predicted trees wait for a real evaluation."""
    verify: PositiveInt = 5
    """How many of those are really evaluated at a time."""
    verify_every: PositiveInt

    @model_validator(mode="after")
    def _enough_listed(self) -> Self:
        if self.verify > self.shortlist:
            raise ValueError(f"verify is more than the shortlist of {self.shortlist} holds")
        return self

    def notes_on_settings(self) -> list[str]:
        return self._idle(self.decay == 1, "with a decay of 1", "decay_every")

    def _idle(self, holds: bool, why: str, *names: str) -> list[str]:
        return idle_notes(self, why, *names, prefix="surrogate.") if holds else []


class ModelBased(_Surrogate):
    """A surrogate that is fitted to the run's own evaluations, and replaces most of them."""

    kind: Literal["model-based"]
    warm_up: PositiveInt = 500
    """Real steps before the first fit."""
    updates: PositiveInt = 200
    """Of the first fit."""
    refit_every: PositiveInt = 100
    """Steps between later fits."""
    refit_updates: NonNegativeInt = 20
    """Of each later fit."""
    real_share: Share = 0.2
    """After the warm-up, the first part of each episode that is really evaluated."""
    imagined_ratio: PositiveFloat = 4
    """Model-based transitions in a batch for each real one."""
    rollouts: NonNegativeInt = 0
    """Further model-based rollouts after each episode, each from a state in the real replay."""
    rollout_steps: PositiveInt = 5
    """The length of each."""
    verify_every: PositiveInt = 10
    """Episodes between real evaluations of the shortlist."""

    def notes_on_settings(self) -> list[str]:
        all_real = self.real_share == 1 and not self.rollouts
        of_model_steps = "imagined_ratio", "shortlist", "verify", "verify_every"
        return [
            *super().notes_on_settings(),
            *self._idle(not self.rollouts, "with 0 rollouts", "rollout_steps"),
            *self._idle(not self.refit_updates, "with 0 refit_updates", "refit_every"),
            *self._idle(all_real, "with a real_share of 1 and 0 rollouts", *of_model_steps),
        ]


class Pretrained(_Surrogate):
    """A surrogate that is fitted once, to sampled trees, and then guides the search alone."""

    kind: Literal["pretrained"]
    samples: int = Field(1000, ge=10, le=1_000_000)
    """Trees that the dataset stage samples and evaluates. They count towards `evaluations`."""
    sample_seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the samples, which all runs share."""
    held_out: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    """The share of the samples that score the surrogate instead of fitting it."""
    updates: PositiveInt = 600
    """Of the fit."""
    verify_every: PositiveInt = 5
    """Episodes between real evaluations of the shortlist."""
