"""The tree environment against a plain restatement of its rules."""

import json

import numpy as np
import pytest
from circuits import adders, label, multipliers, random_walk

from paretolab.circuit.arithmetic.tree import Tree, TreeSpace, dadda, tdm, wallace
from paretolab.circuit.problem import Multiplier
from paretolab.errors import InputError

# The change in full and half adders: add an HA, remove one, FA to HA, HA to FA.
EDITS = [(0, 1), (0, -1), (-1, 1), (1, -1)]


def and_heights(bits):
    return Multiplier(bits=bits).heap().heights


def left(heights, counts):
    """The bits that each column keeps, and the bits that enter it."""
    entering = heights + np.concatenate([[0], counts.sum(axis=0)[:-1]])
    return entering - 2 * counts[0] - counts[1], entering


def legal_columns(heights, counts):
    kept, entering = left(heights, counts)
    return (counts >= 0).all(axis=0) & (np.isin(kept, (1, 2)) | (kept == 0) & (entering == 0))


def edited(heights, counts, column, change):
    """None if the edit leaves its own column illegal."""
    counts = counts.copy()
    counts[:, column] += change
    if not legal_columns(heights, counts)[column]:
        return None
    while not (legal := legal_columns(heights, counts)).all():
        wrong = legal.argmin()
        if left(heights, counts)[0][wrong] > 2:
            counts[0, wrong] += 1
        else:
            counts[1 if counts[1, wrong] else 0, wrong] -= 1
    return counts


def staged(heights, counts):
    """Stage after stage over all columns, where the kernel goes column after column."""
    bits, todo, stages = heights.copy(), counts.copy(), []
    while todo.any():
        full = np.minimum(todo[0], bits // 3)
        half = np.minimum(todo[1], (bits - 3 * full) // 2)
        assert (full + half).any()
        bits -= 2 * full + half
        bits[1:] += (full + half)[:-1]
        todo -= [full, half]
        stages.append([full, half])
    return np.array(stages, int).reshape(-1, 2, len(heights)).swapaxes(0, 1)


@pytest.mark.parametrize(
    ("bits", "full", "half", "stages"), [(8, 35, 7, 4), (16, 195, 15, 6), (32, 899, 31, 8)]
)
def test_daddas_published_counts(bits, full, half, stages):
    for tree in (dadda(and_heights(bits)), tdm(and_heights(bits))):
        assert (*tree.counts.sum(axis=1), tree.stages) == (full, half, stages)


@pytest.mark.parametrize(("bits", "stages"), [(4, 2), (8, 4), (16, 6), (32, 8), (64, 10)])
def test_wallace_takes_the_fewest_stages(bits, stages):
    heights = and_heights(bits)
    assert wallace(heights).stages == stages
    assert legal_columns(heights, wallace(heights).counts).all()
    assert TreeSpace(heights).stage_limit == stages + 1


@pytest.mark.parametrize("problem", [*multipliers(8), *adders(7, 3), *adders(2, 4)], ids=label)
def test_masks_legalisation_and_stages_along_a_random_walk(problem):
    heights = problem.heap().heights
    for tree in [*random_walk(heights, 60)[::5], dadda(heights)]:
        assert legal_columns(heights, tree.counts).all()
        assert np.array_equal(tree.staged, staged(heights, tree.counts))
        space = TreeSpace(heights, stage_limit=max(tree.stages, 1))
        for action, allowed in enumerate(space.allowed(tree)):
            counts = edited(heights, tree.counts, action // 4, EDITS[action % 4])
            if counts is None:
                assert not allowed
                with pytest.raises(ValueError, match="not allowed"):
                    space.step(tree, action)
            else:
                assert allowed == (staged(heights, counts).shape[1] <= space.stage_limit)
                assert np.array_equal(space.step(tree, action).counts, counts)


def test_trees_survive_their_keys_and_json_and_networks_see_their_stages():
    heights = and_heights(8)
    space, trees = TreeSpace(heights), [*random_walk(heights, 20), dadda(heights), tdm(heights)]
    for tree in trees:
        stored = json.loads(json.dumps(tree.as_json()))
        for copy in (Tree.from_key(tree.key, 16), Tree.from_json(stored, 16)):
            assert np.array_equal(copy.staged, tree.staged) and copy.by_arrival == tree.by_arrival
        assert space.observe(tree).shape == (2, 5, 16)
        assert np.array_equal(space.observe(tree).sum(axis=1), tree.counts)
    assert dadda(heights).key != tdm(heights).key


def test_counts_that_no_stages_or_no_search_can_hold_are_refused():
    with pytest.raises(InputError, match="adders that get no inputs"):
        Tree.of(np.array([3]), np.array([[2], [0]]))
    tall = np.array([3 * 256] + [0] * 9)
    assert (Tree.from_key(wallace(tall).key, 10).staged == wallace(tall).staged).all()
    with pytest.raises(InputError, match="searches take up to 765"):
        TreeSpace(tall)
