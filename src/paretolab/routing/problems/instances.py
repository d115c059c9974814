"""A batch of one problem's instances, all with the same number of nodes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Routes = NDArray[np.int64]
"""(count, places): each route's nodes in order, without the return to the first. A route from a
depot starts with 0, and is filled up with 0."""

_STORED_BESIDE = {
    "routes",
    "reference",
    "current",
    "first",
    "remaining",
    "allowed",
    "actions",
    "rewards",
    "discount",
}
"""What test sets and replay call the arrays that they keep with the instances'."""


class Instances:
    """`points` is (count, nodes, 2), in the unit square. A depot is node 0.

    The kind's own arrays, such as OP's `prizes` and `budget`, become attributes. Each has the
    instances on its first axis.
    """

    prizes: Any = None
    budget: Any = None
    """None where the kind has neither. Users' heuristics ask for these, and for `kind`."""

    def __init__(self, problem: Any, points: Floats, **own: NDArray[Any]) -> None:
        self.problem = problem
        """The `RoutingProblem` whose rules they follow."""
        self.points = points
        self.arrays = {"points": points, **own}
        for name, array in own.items():
            if getattr(self, name, None) is not None or name in _STORED_BESIDE:
                raise ValueError(f"An instance's array cannot be called {name!r}. Rename it.")
            if np.shape(array)[:1] != (len(points),):
                raise ValueError(f"{name!r} needs a row for each of the {len(points)} instances.")
            setattr(self, name, array)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Floats: ...

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: slice | NDArray[np.int64]) -> "Instances":
        return self.replace(**{name: array[which] for name, array in self.arrays.items()})

    def replace(self, **arrays: NDArray[Any]) -> "Instances":
        return Instances(self.problem, **(self.arrays | arrays))

    @property
    def kind(self) -> str:
        return str(self.problem.name)

    @property
    def nodes(self) -> int:
        return int(self.points.shape[1])

    def distances(self, index: int) -> Floats:
        """(nodes, nodes), of one instance."""
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(self.points[index], self.points[index]))
