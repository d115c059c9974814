"""Pareto fronts and hypervolumes. Points are rows, and every objective is minimised."""

from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike, NDArray


def on_front(points: ArrayLike) -> NDArray[np.bool_]:
    """Which of the (n, k) points no other point dominates.

    Tied points are all on the front. A point with a NaN or an infinity never is.
    """
    from paretoset import paretoset

    values = np.asarray(points, dtype=float)
    front = np.zeros(len(values), dtype=bool)
    if len(values):
        # One NaN row can hide the whole front from paretoset, and its Numba path compiles for
        # longer than the plain one runs.
        finite = np.isfinite(values).all(axis=1)
        if finite.any():
            front[finite] = paretoset(values[finite], distinct=False, use_numba=False)
    return front


def beats(points: ArrayLike, reference: ArrayLike) -> NDArray[np.bool_]:
    """Which points are finite and below `reference` in every objective, and so add volume."""
    corner = np.asarray(reference, dtype=float)
    values = np.asarray(points, dtype=float)
    if not len(values):
        return np.zeros(0, dtype=bool)
    if values.shape[1:] != corner.shape or not np.isfinite(corner).all():
        raise ValueError(f"{corner} is no reference for points of shape {values.shape}")
    inside: NDArray[np.bool_] = (np.isfinite(values) & (values < corner)).all(axis=1)
    return inside


def hypervolume(points: ArrayLike, reference: ArrayLike) -> float:
    """The volume that the points dominate, up to `reference`. It is 0 if none beats it."""
    corner = np.asarray(reference, dtype=float)
    inside = np.asarray(points, dtype=float)[beats(points, corner)]
    if not len(inside):
        return 0.0
    if len(corner) == 1:
        return float(corner[0] - inside.min())
    # Sorted and distinct, so that rounding does not depend on the order of the points.
    inside = np.unique(inside, axis=0)
    if find_spec("pygmo"):
        import pygmo

        return float(pygmo.hypervolume(inside).compute(corner))
    import moocore

    return float(moocore.hypervolume(inside, ref=corner))
