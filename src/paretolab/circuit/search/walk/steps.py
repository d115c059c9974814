"""One edit by each of several walks, judged together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from paretolab.circuit.search.archive import Targets
from paretolab.circuit.search.walk.spaces import Node, Space
from paretolab.circuit.search.walk.tasks import SearchTask

Judge = Callable[[Sequence[tuple[Node, Targets]]], np.ndarray]
"""Gives (trees, 2): area and delay in percent of Wallace's, measured or predicted."""


@dataclass(frozen=True)
class Step:
    task: int
    node: Node
    action: int
    following: Node
    drop: np.ndarray
    """Of area and of delay, in percent of Wallace's."""
    reached: np.ndarray
    """The following tree's area and delay, likewise."""


def take_steps(
    space: Space,
    judge: Judge,
    tasks: Sequence[SearchTask],
    walks: Sequence[tuple[int, Node]],
    actions: Sequence[int],
) -> list[Step]:
    """A walk is the number of its task, and where it stands."""
    options = [
        [node, *space.outcomes(node, a)] for (_, node), a in zip(walks, actions, strict=True)
    ]
    targets = [tasks[task].targets_ns for task, _ in walks]
    judged = judge([(n, at) for nodes, at in zip(options, targets, strict=True) for n in nodes])
    steps = []
    for (task, node), action, nodes in zip(walks, actions, options, strict=True):
        values, judged = judged[: len(nodes)], judged[len(nodes) :]
        best = 1 + int((values[1:] @ tasks[task].weights).argmin())
        steps.append(Step(task, node, action, nodes[best], values[0] - values[best], values[best]))
    return steps
