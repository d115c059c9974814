"""The water's motion."""

import numpy as np

from paretolab.offline.swimmer.conditions import DoubleGyre, UniformCurrent
from paretolab.ope.episodes import Floats


def flow(
    current: UniformCurrent | DoubleGyre | None, position: Floats, step: int
) -> tuple[Floats, Floats]:
    """The velocity at each position, and the angle by which the water turns there in a step."""
    if isinstance(current, DoubleGyre):
        return _double_gyre(current, position, step)
    speed, angle = (current.speed, current.direction_rad) if current else (0.0, 0.0)
    velocity = speed * np.array([np.cos(angle), np.sin(angle)])
    return np.broadcast_to(velocity, position.shape), np.zeros(len(position))


def _double_gyre(gyre: DoubleGyre, position: Floats, step: int) -> tuple[Floats, Floats]:
    """The stream function is sin(pi f(x)) sin(pi y), with the origin at (1, 1/2)."""
    x, y = (position[:, 0] / gyre.size + 1) % 2, position[:, 1] / gyre.size + 0.5
    a = gyre.sway * np.sin(2 * np.pi * step / gyre.period_steps)
    f, slope = np.pi * (a * x**2 + (1 - 2 * a) * x), 2 * a * x + 1 - 2 * a
    u = -np.sin(f) * np.cos(np.pi * y)
    v = np.cos(f) * np.sin(np.pi * y) * slope
    curl = (2 * a * np.cos(f) - np.pi * (slope**2 + 1) * np.sin(f)) * np.sin(np.pi * y)
    return gyre.speed * np.column_stack([u, v]), gyre.speed * curl / gyre.size / 2
