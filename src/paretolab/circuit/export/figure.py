"""The picture of a delivered front."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from paretolab.io.figures import figure

AXES = {"xlabel": "Area (library units, usually µm²)", "ylabel": "Delay (ns)"}


def draw_front(
    title: str,
    points: Mapping[str, Sequence[tuple[float, float]]],
    path: Path,
    clocked: bool = False,
    others: Mapping[str, tuple[float, float]] | None = None,
) -> None:
    """`points` are (area, delay) by the name of their series. The front is drawn through them."""
    ordered = sorted(point for series in points.values() for point in series)
    with figure(path) as drawn:
        axes = drawn.subplots()
        delays = np.minimum.accumulate([delay for _, delay in ordered])
        axes.step([area for area, _ in ordered], delays, where="post", color="#b0b0b0", zorder=1)
        for name, series in points.items():
            areas, series_delays = zip(*series, strict=True)
            axes.scatter(areas, series_delays, s=22, label=name, zorder=2)
        for name, point in (others or {}).items():
            axes.scatter(*point, s=45, marker="x", color="black", label=name)
        axes.set_title(title, loc="left")
        axes.set(**AXES | ({"ylabel": "Clock period (ns)"} if clocked else {}))
        axes.legend()
