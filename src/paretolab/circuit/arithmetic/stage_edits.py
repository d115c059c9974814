"""Edits of a compressor tree at a chosen stage. Trees are staged: (2, stage limit, columns)."""

import numpy as np

from paretolab.circuit.arithmetic.counts import (
    ADD_HA,
    EDITS,
    FA,
    FA_TO_HA,
    HA,
    HA_TO_FA,
    edit,
    fill_stage,
)
from paretolab.circuit.compiling import entry, inner


@inner
def _settle(heights: np.ndarray, staged: np.ndarray, column: int) -> bool:
    """Delay each adder of a column until it has its inputs. False if one passes the last stage."""
    bits, full, half = heights[column], 0, 0
    for stage in range(staged.shape[1]):
        full, half = full + staged[FA, stage, column], half + staged[HA, stage, column]
        bits, full, half = fill_stage(staged, stage, column, bits, full, half)
    return full + half == 0


@entry
def edit_at_stage(
    heights: np.ndarray,
    staged: np.ndarray,
    counts: np.ndarray,
    column: int,
    stage: int,
    kind: int,
    trial: np.ndarray,
    edited: np.ndarray,
) -> bool:
    """Fill `edited`, unless the edit is not allowed. `trial` is scratch, shaped like `counts`.

    The edited stage must have the inputs for all its adders. The column's later adders wait for
    theirs, and the columns above are legalised and staged afresh.
    """
    more_full = int(kind == HA_TO_FA) - int(kind == FA_TO_HA)
    more_half = 1 if kind == ADD_HA or kind == FA_TO_HA else -1  # noqa: SIM109
    full, half = staged[FA, stage, column] + more_full, staged[HA, stage, column] + more_half
    if full < 0 or half < 0:
        return False
    for i in range(len(heights)):
        trial[FA, i], trial[HA, i] = counts[FA, i], counts[HA, i]
    if not edit(heights, trial, column, kind):
        return False
    for adder in range(2):
        for s in range(staged.shape[1]):
            for i in range(len(heights)):
                afresh = trial[adder, i] if s == 0 else 0
                edited[adder, s, i] = staged[adder, s, i] if i <= column else afresh
    edited[FA, stage, column], edited[HA, stage, column] = full, half
    for i in range(column, len(heights)):
        if not _settle(heights, edited, i):
            return False
    return edited[FA, stage, column] == full and edited[HA, stage, column] == half


@entry
def allowed_stage_edits(
    heights: np.ndarray,
    staged: np.ndarray,
    counts: np.ndarray,
    trial: np.ndarray,
    edited: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Fill `mask`, (columns, stages, edits). `trial` and `edited` are scratch."""
    for column in range(len(heights)):
        for stage in range(staged.shape[1]):
            for kind in range(EDITS):
                mask[column, stage, kind] = edit_at_stage(
                    heights, staged, counts, column, stage, kind, trial, edited
                )
