"""A figure of a run's losses."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from paretolab.io.figures import COLOURS, figure
from paretolab.ope.episodes import Floats

_WINDOW_SHARE = 0.05


def draw_losses(path: Path, rows: Sequence[tuple[int, Mapping[str, float]]]) -> None:
    """Each curve as it was logged, faintly, under its moving average."""
    names = list(dict.fromkeys(name for _, values in rows for name in values))
    columns = 1 if len(names) == 1 else 2
    lines = math.ceil(len(names) / columns)
    with figure(path, 6.4, 1.2 + 1.7 * lines) as drawn:
        for place, name in enumerate(names, 1):
            axes = drawn.add_subplot(lines, columns, place)
            steps, values = np.array([(step, v[name]) for step, v in rows if name in v]).T
            axes.plot(steps, values, color=COLOURS[0], alpha=0.25, linewidth=0.8)
            reach = math.ceil(_WINDOW_SHARE * len(values))
            marker = "o" if len(values) == 1 else ""
            axes.plot(steps, smoothed(values, reach), color=COLOURS[0], marker=marker)
            axes.set(title=name.replace("_", " "), xlabel="step")


def smoothed(values: Floats, reach: int) -> Floats:
    """The mean of the values within `reach` places. The window narrows evenly at the ends."""
    at, sums = np.arange(len(values)), np.append(0, np.cumsum(values))
    half = np.minimum(reach, np.minimum(at, at[::-1]))
    means: Floats = (sums[at + half + 1] - sums[at - half]) / (2 * half + 1)
    return means
