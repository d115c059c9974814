"""A figure of swimmers' paths."""

from pathlib import Path

import numpy as np
from matplotlib.lines import Line2D

from paretolab.io.figures import COLOURS, figure
from paretolab.offline.swimmer import rules
from paretolab.ope.episodes import Episodes

SHOWN = 16


def draw_paths(path: Path, raw: Episodes) -> None:
    """The first episodes, each turned so that it starts at the origin and heads up."""
    colours = {True: COLOURS[0], False: COLOURS[1]}
    shown = min(SHOWN, raw.count)
    with figure(path, 5.6, 5.6) as drawn:
        axes = drawn.subplots()
        for first, last in zip(raw.first[:shown], raw.last[:shown], strict=True):
            frames = np.vstack([raw.obs[first], raw.next_obs[first : last + 1]])[:, rules.FRAME :]
            centre, apex, target = (
                frames[:, part] @ (1, 1j) for part in (rules.CENTRE, rules.APEX, rules.TARGET)
            )
            turn = 1j * np.exp(-1j * np.angle(apex[0] - centre[0]))
            track, goal = (centre - centre[0]) * turn, (target[-1] - centre[0]) * turn
            colour = colours[bool(raw.terminated[last])]
            axes.plot(track.real, track.imag, color=colour, linewidth=1.1, alpha=0.8)
            axes.plot(goal.real, goal.imag, "o", color=colour, fillstyle="none", markersize=8)
        axes.plot(0, 0, "^", color="black")
        axes.set_aspect("equal", adjustable="datalim")
        axes.set(
            title=f"Paths to the first {shown} of {raw.count} fresh targets",
            xlabel="To the right of the start",
            ylabel="Ahead of the start",
        )
        handles = [
            Line2D([], [], color="black", marker="^", linestyle="", label="start"),
            Line2D([], [], color="grey", marker="o", fillstyle="none", ls="", label="target"),
            Line2D([], [], color=colours[True], label="arrived"),
            Line2D([], [], color=colours[False], label="out of time"),
        ]
        drawn.legend(handles=handles, loc="outside lower center", ncols=4)
