"""Compressor trees: the classic ones, and the space of edits that a search moves in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from paretolab.circuit.arithmetic.counts import (
    EDITS,
    GAP,
    MAX_STAGES,
    allowed_edits,
    assign_stages,
    edit,
)
from paretolab.errors import InputError

_MAX_ADDERS = 255  # states hold each count in a byte, and so do keys where they can
_WIDE = 2


@dataclass(frozen=True, eq=False)
class Tree:
    staged: np.ndarray
    """(2, stages, columns): the full adders, then the half adders."""
    by_arrival: bool = False
    """Whether to ignore the stages and wire by arrival time alone, half adders first (TDM)."""

    @classmethod
    def of(cls, heights: np.ndarray, counts: np.ndarray, by_arrival: bool = False) -> Self:
        staged = np.zeros((2, MAX_STAGES, len(heights)), np.int64)
        used = assign_stages(heights, counts, staged)
        if used > MAX_STAGES:
            raise InputError(
                f"a tree has adders that get no inputs within {MAX_STAGES} stages. "
                "Give their columns fewer."
            )
        return cls(staged[:, :used].copy(), by_arrival)

    @classmethod
    def trimmed(cls, staged: np.ndarray, by_arrival: bool = False) -> Self:
        """From stages that may end in empty ones."""
        used = np.flatnonzero(staged.any(axis=(0, 2)))
        return cls(staged[:, : used.max(initial=-1) + 1].astype(np.int64), by_arrival)

    @property
    def counts(self) -> np.ndarray:
        return np.asarray(self.staged.sum(axis=1))

    @property
    def stages(self) -> int:
        return int(self.staged.shape[1])

    @cached_property
    def key(self) -> bytes:
        """Equal for equal trees of one heap."""
        wide = bool(self.staged.max(initial=0) > _MAX_ADDERS)
        counts = self.staged.astype("<u2" if wide else "u1")
        return counts.tobytes() + bytes([self.by_arrival + _WIDE * wide])

    @classmethod
    def from_key(cls, key: bytes, columns: int) -> Self:
        staged = np.frombuffer(key[:-1], "<u2" if key[-1] & _WIDE else "u1").astype(np.int64)
        return cls(staged.reshape(2, len(staged) // (2 * columns), columns), bool(key[-1] & 1))

    def as_json(self) -> dict[str, Any]:
        full, half = self.staged.tolist()
        return {"full_adders": full, "half_adders": half, "by_arrival": self.by_arrival}

    @classmethod
    def from_json(cls, value: dict[str, Any], columns: int) -> Self:
        staged = np.array([value["full_adders"], value["half_adders"]], np.int64)
        return cls(staged.reshape(2, len(value["full_adders"]), columns), value["by_arrival"])


def wallace(heights: np.ndarray) -> Tree:
    """At each stage, as many full adders as fit, and a half adder on any two bits left over."""
    counts = np.zeros((2, len(heights)), np.int64)
    bits = np.maximum(heights, 0)
    while bits.max() > 2:
        full, half = bits // 3, (bits % 3 == 2).astype(np.int64)
        counts += [full, half]
        bits -= 2 * full + half
        bits[1:] += (full + half)[:-1]
        bits[heights == GAP] = 0
    return Tree.of(heights, counts)


def dadda(heights: np.ndarray, by_arrival: bool = False) -> Tree:
    """The fewest adders that leave two bits in each column."""
    counts = np.zeros((2, len(heights)), np.int64)
    carries = 0
    for column, height in enumerate(heights):
        if height != GAP:
            counts[:, column] = divmod(max(height + carries - 2, 0), 2)
        carries = counts[:, column].sum()
    return Tree.of(heights, counts, by_arrival)


def tdm(heights: np.ndarray) -> Tree:
    """The three-dimensional method: Dadda's counts, with each adder on the earliest bits."""
    return dadda(heights, by_arrival=True)


CLASSIC_TREES = {"wallace": wallace, "dadda": dadda, "tdm": tdm}


class TreeSpace:
    """The trees of one heap within a stage limit. Action `EDITS * column + edit` edits a column."""

    def __init__(self, heights: np.ndarray, stage_limit: int | None = None) -> None:
        if heights.max() > 3 * _MAX_ADDERS:
            raise InputError(
                f"a column has {heights.max()} bits, and searches take up to {3 * _MAX_ADDERS}. "
                "Use a classic tree, such as tdm."
            )
        self.heights = heights
        self.stage_limit = wallace(heights).stages + 1 if stage_limit is None else stage_limit
        self.actions = EDITS * len(heights)

    def allowed(self, tree: Tree) -> np.ndarray:
        columns, counts = len(self.heights), tree.counts
        mask = np.zeros((columns, EDITS), bool)
        staged = np.zeros((2, self.stage_limit, columns), np.int64)
        allowed_edits(self.heights, counts, counts.copy(), staged, mask)
        return mask.reshape(-1)

    def step(self, tree: Tree, action: int) -> Tree:
        counts = tree.counts
        if not edit(self.heights, counts, *divmod(int(action), EDITS)):
            raise ValueError(f"action {action} is not allowed")
        return Tree.of(self.heights, counts, tree.by_arrival)

    def observe(self, tree: Tree) -> np.ndarray:
        """(2, stage limit, columns)."""
        state = np.zeros((2, self.stage_limit, len(self.heights)), np.uint8)
        state[:, : tree.stages] = tree.staged
        return state
