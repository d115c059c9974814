"""The check that a loss is finite."""

import math

from paretolab.errors import InputError


def require_finite(loss: float, name: str, step: int) -> None:
    if not math.isfinite(loss):
        raise InputError(
            f"Training stopped at step {step}: {name} is {loss}. Lower the learning rate, or look "
            "for extreme rewards or features in the data."
        )
