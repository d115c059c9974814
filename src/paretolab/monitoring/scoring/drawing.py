"""A scenario as a map."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from paretolab.io.figures import COLOURS, figure
from paretolab.monitoring.world.scenarios import Scenario


def colour(target: int) -> str:
    """Never black or grey, which are the agent's and the roadmap's."""
    return COLOURS[target % 6]


def xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], -1)


def square(axes: Axes, title: str) -> None:
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect="equal", title=title)
    axes.spines[:].set(visible=True, color="#999")


def draw_scenario(path: Path, scenario: Scenario) -> None:
    points = scenario.roadmap.points
    with figure(path, 6.4, 4.6) as drawn:
        axes = drawn.subplots()
        square(axes, "The roadmap, and each target's track in one episode")
        edges = xy(points[np.argwhere(scenario.roadmap.edges)])
        axes.add_collection(LineCollection(list(edges), colors="#ddd", linewidths=0.6))
        axes.plot(*xy(points).T, ".", color="#aaa", ms=3)
        for target, track in enumerate(scenario.tracks):
            followed = xy(track.at(np.linspace(0, scenario.budget, 1000)))
            label = f"target {target + 1}"
            axes.plot(*followed.T, "-o", markevery=[0], color=colour(target), label=label)
        axes.plot(*xy(points[scenario.start]), "k^", ms=9, clip_on=False, label="agent's start")
        columns = 1 + len(scenario.tracks) // 17
        drawn.legend(loc="outside right center", fontsize=9, ncols=columns)
