"""The estimators' settings, apart from their code so that planning need not import torch."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from paretolab.study.settings import Settings


class FqeSettings(Settings):
    folds: int = Field(3, ge=2, le=20)
    """Networks to fit. Each values the start states of the fold that it did not see."""
    steps: PositiveInt = 4000
    """Gradient steps for each network."""
    batch_size: PositiveInt = 128
    """Transitions in each step."""
    hidden: list[Annotated[int, Field(ge=2, le=8192)]] = Field([64, 64], max_length=16)
    """The widths of the hidden layers."""
    learning_rate: PositiveFloat = 5e-3
    """Adam's learning rate, which falls to 0 over the second half of the steps."""
    tau: float = Field(0.3, gt=0, le=1)
    """How far the target network moves in each step. Rewards travel back about `steps * tau`
    steps, which should exceed the horizon."""
