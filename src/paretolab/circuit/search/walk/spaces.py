"""Where a search moves: its first tree, its kind of action, and each tree's state and mask."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from paretolab.circuit.arithmetic.counts import EDITS
from paretolab.circuit.arithmetic.stage_edits import allowed_stage_edits, edit_at_stage
from paretolab.circuit.arithmetic.tree import CLASSIC_TREES, Tree, TreeSpace
from paretolab.circuit.search.archive import Archive
from paretolab.circuit.settings.search_parts import TOTAL_WEIGHT, Actions, StartTree
from paretolab.errors import InputError

# Few, since their small arrays fragment the heap between tensors: 4,096 cost a learner 1 GB.
_CACHED_NODES = 256


@dataclass(frozen=True, eq=False)
class Node:
    tree: Tree
    state: np.ndarray
    """(2, stage limit, columns), as networks see it."""
    allowed: np.ndarray
    """(actions,)."""


class Space(ABC):
    """Action `choices * column + choice` changes a column."""

    choices: int

    def __init__(self, trees: TreeSpace, start: Tree) -> None:
        self.trees, self.stages, self.columns = trees, trees.stage_limit, len(trees.heights)
        self.node_of = lru_cache(_CACHED_NODES)(self._node_of)
        self.start = self.node(start)

    def node(self, tree: Tree) -> Node:
        return self.node_of(tree.key)

    def node_at(self, state: np.ndarray) -> Node:
        return self.node(Tree.trimmed(state, self.start.tree.by_arrival))

    @abstractmethod
    def outcomes(self, node: Node, action: int) -> list[Node]:
        """Where an allowed action may lead. The search takes the cheapest."""

    def parts(self, step_from: Node, action: int, following: Node) -> tuple[int, int]:
        """The column that an action changed, and the edit that it made there."""
        column, choice = divmod(action, self.choices)
        return column, choice % EDITS

    @abstractmethod
    def _allowed(self, tree: Tree, state: np.ndarray) -> np.ndarray: ...

    def _node_of(self, key: bytes) -> Node:
        tree = Tree.from_key(key, self.columns)
        state = self.trees.observe(tree)
        return Node(tree, state, self._allowed(tree, state))


class EditSpace(Space):
    choices = EDITS

    def outcomes(self, node: Node, action: int) -> list[Node]:
        return [self.node(self.trees.step(node.tree, action))]

    def _allowed(self, tree: Tree, state: np.ndarray) -> np.ndarray:
        return self.trees.allowed(tree)


class ColumnSpace(Space):
    choices = 1

    def outcomes(self, node: Node, action: int) -> list[Node]:
        edits = self._edits(node, action)
        return [self.node(self.trees.step(node.tree, EDITS * action + edit)) for edit in edits]

    def parts(self, step_from: Node, action: int, following: Node) -> tuple[int, int]:
        keys = [outcome.tree.key for outcome in self.outcomes(step_from, action)]
        return action, self._edits(step_from, action)[keys.index(following.tree.key)]

    def _edits(self, node: Node, column: int) -> list[int]:
        return np.flatnonzero(self.trees.allowed(node.tree).reshape(-1, EDITS)[column]).tolist()

    def _allowed(self, tree: Tree, state: np.ndarray) -> np.ndarray:
        return np.asarray(self.trees.allowed(tree).reshape(-1, EDITS).any(axis=1))


class StageSpace(Space):
    """A choice is `EDITS * stage + edit`."""

    def __init__(self, trees: TreeSpace, start: Tree) -> None:
        self.choices = EDITS * trees.stage_limit
        self._trial = np.zeros((2, len(trees.heights)), np.int64)
        self._edited = np.zeros((2, trees.stage_limit, len(trees.heights)), np.int64)
        super().__init__(trees, start)

    def outcomes(self, node: Node, action: int) -> list[Node]:
        column, choice = divmod(action, self.choices)
        tree = self.trees.heights, node.state.astype(np.int64), node.tree.counts
        if not edit_at_stage(*tree, column, *divmod(choice, EDITS), self._trial, self._edited):
            raise ValueError(f"action {action} is not allowed")
        return [self.node(Tree.trimmed(self._edited))]

    def _allowed(self, tree: Tree, state: np.ndarray) -> np.ndarray:
        mask = np.zeros((self.columns, self.stages, EDITS), bool)
        staged = state.astype(np.int64)
        allowed_stage_edits(
            self.trees.heights, staged, tree.counts, self._trial, self._edited, mask
        )
        return mask.reshape(-1)


_SPACES: dict[Actions, type[Space]] = {
    "edit": EditSpace,
    "stage": StageSpace,
    "column": ColumnSpace,
}


def open_space(
    archive: Archive, start: StartTree, actions: Actions, stage_limit: int | None
) -> Space:
    """The first tree is evaluated, and for `best` its rivals too, as far as the budget goes."""
    heights = archive.bench.heap.heights
    trees = TreeSpace(heights, stage_limit)
    names = list(CLASSIC_TREES)[::-1] if start == "best" else [start]
    classic = [CLASSIC_TREES[name](heights) for name in names]
    usable = [tree for tree in classic if not (tree.by_arrival and actions == "stage")]
    fitting = [tree for tree in usable if tree.stages <= trees.stage_limit]
    if not fitting:
        raise InputError(
            f"stage_limit is {trees.stage_limit}, but the search starts from a tree of "
            f"{min(tree.stages for tree in usable)} stages. Raise the limit."
        )
    costs = [archive.cost(tree, TOTAL_WEIGHT / 2) for tree in fitting[: archive.limit]]
    return _SPACES[actions](trees, fitting[int(np.argmin(costs))])
