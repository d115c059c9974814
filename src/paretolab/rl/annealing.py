"""The learning rate's schedule."""


def annealed(rate: float, step: int, last_step: int | None) -> float:
    """The rate at `step`, counted from 1. It falls to 0 over the second half of the steps."""
    return rate * min(1, 2 * (1 - (step - 1) / last_step)) if last_step else rate
