"""Pictures of a tree, and of a search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.export.figure import AXES
from paretolab.io.figures import COLOURS, figure


def draw_tree(tree: Tree, path: Path) -> None:
    """Adders by stage and column, with the lowest column on the right, as numbers are written."""
    stages, columns = max(tree.stages, 1), tree.staged.shape[2]
    with figure(path, min(max(6.4, 0.2 * columns), 14), 1.6 + 0.45 * stages) as drawn:
        panels = drawn.subplots(2, sharex=True)
        for axes, counts, name, colours in zip(
            panels, tree.staged, ("full", "half"), ("Blues", "Oranges"), strict=True
        ):
            shown = counts if tree.stages else np.zeros((1, columns))
            axes.imshow(shown, colours, aspect="auto", vmin=0, vmax=1.8 * max(shown.max(), 1))
            for stage, column in np.argwhere(counts) if columns <= 70 else []:
                text = str(counts[stage, column])
                axes.text(column, stage, text, ha="center", va="center_baseline", fontsize=8)
            axes.set_title(f"Best tree: {counts.sum()} {name} adders", loc="left")
            axes.set_yticks(range(stages), [str(stage + 1) for stage in range(stages)], fontsize=8)
            axes.set_ylabel("Stage")
            axes.grid(visible=False)
        panels[1].set_xticks(range(0, columns, max(1, columns // 16)))
        panels[1].set_xlabel("Column")
        panels[1].invert_xaxis()


def draw_states(moments: Sequence[tuple[int, np.ndarray]], path: Path) -> None:
    """A row for each step's states, (tasks, 2, stages, columns): full adders above half adders."""
    tasks, _, stages, columns = moments[0][1].shape
    most = np.max([states for _, states in moments], axis=(0, 1, 3, 4)).clip(min=1)
    width = max(6.4, min(3.2 * tasks, 16))
    with figure(path, width, 0.9 + 1.15 * len(moments)) as drawn:
        grid = drawn.subplots(len(moments), tasks, squeeze=False, sharex=True, sharey=True)
        for row, (step, states) in zip(grid, moments, strict=True):
            for task, (axes, state) in enumerate(zip(row, states, strict=True)):
                for kind, colours in enumerate(("Blues", "Oranges")):
                    extent = (-0.5, columns - 0.5, (kind + 1) * stages, kind * stages)
                    axes.imshow(
                        state[kind], colours, aspect="auto", vmin=0, vmax=most[kind], extent=extent
                    )
                axes.set(xlim=(columns - 0.5, -0.5), ylim=(2 * stages, 0))
                axes.set_yticks([stages / 2, 1.5 * stages], ["Full", "Half"])
                axes.set_title(f"Step {step}" + f", task {task}" * (tasks > 1), loc="left", size=9)
                axes.grid(visible=False)
        for axes in grid[-1]:
            axes.set_xticks(range(0, columns, max(1, columns // 8)))
            axes.set_xlabel("Column")
        drawn.suptitle("Adders by column and stage, first stage on top. Darker is more.", size=10)


def draw_search(
    points: np.ndarray,
    front: np.ndarray,
    wallace: np.ndarray,
    best_costs: Sequence[tuple[int, float]],
    path: Path,
) -> None:
    """The arrays' rows are (area, delay), and `best_costs` are by the count of evaluations."""
    with figure(path, 9, 3.6) as drawn:
        left, right = drawn.subplots(1, 2)
        left.plot(*points.T, ".", ms=3, color="#bdbdbd", label="Evaluated")
        left.step(*front.T, "o-", where="post", ms=4, label="Front")
        left.plot(*wallace.T, "x", color=COLOURS[1], mew=1.5, label="Wallace")
        left.set(**AXES)
        left.set_title("The search's front, before refinement", loc="left")
        left.legend()
        right.step(*np.array(best_costs).T, where="post")
        right.set(xlabel="Real evaluations", ylabel="Cost (Wallace: 500)")
        right.set_title("Best cost", loc="left")
