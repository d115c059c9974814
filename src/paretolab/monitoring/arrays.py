"""Objects whose whole state is arrays, each with a row for each episode."""

from copy import copy
from typing import Any, Self

import numpy as np


class ArrayState:
    """Covers every attribute that is an array, or is itself an `ArrayState`."""

    def only(self, kept: np.ndarray) -> Self:
        """A copy with some of the episodes."""
        part = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, ArrayState | np.ndarray):
                setattr(
                    part, name, value.only(kept) if isinstance(value, ArrayState) else value[kept]
                )
        return part

    def state(self) -> dict[str, Any]:
        return {
            name: value.state() if isinstance(value, ArrayState) else _real(value).copy()
            for name, value in vars(self).items()
            if isinstance(value, ArrayState | np.ndarray)
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, saved in state.items():
            value = getattr(self, name)
            if isinstance(value, ArrayState):
                value.restore(saved)
            else:
                _real(value)[...] = saved


def _real(array: np.ndarray) -> np.ndarray:
    """A view that a checkpoint can hold, since it takes no complex numbers."""
    return array.view(array.real.dtype)
