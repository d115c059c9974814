import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from searching import counting_archive

from paretolab.circuit.arithmetic.counts import ADD_HA, EDITS, FA_TO_HA, HA_TO_FA, REMOVE_HA
from paretolab.circuit.arithmetic.tree import TreeSpace, dadda
from paretolab.circuit.problem import Multiplier, VectorAdder
from paretolab.circuit.search.walk.spaces import StageSpace, open_space
from paretolab.circuit.search.walk.steps import take_steps
from paretolab.circuit.search.walk.tasks import SearchTask
from paretolab.errors import InputError

PROBLEMS = [
    Multiplier(bits=6),
    Multiplier(bits=5, encoding="booth", signed=True),
    VectorAdder(operands=7, bits=4),
    VectorAdder(operands=5, bits=3, full_width=True),
]


@given(st.sampled_from(PROBLEMS), st.sampled_from(["edit", "stage", "column"]), st.integers(0, 99))
def test_every_walk_keeps_a_tree_that_can_be_wired(problem, actions, seed):
    space = open_space(counting_archive(problem), "wallace", actions, None)
    node, rng = space.start, np.random.default_rng(seed)
    for _ in range(20):
        node = rng.choice(space.outcomes(node, int(rng.choice(np.flatnonzero(node.allowed)))))
        assert node.tree.stages <= space.stages
        assert space.node_at(node.state).tree.key == node.tree.key
        bits = space.trees.heights.copy()
        for full, half in node.tree.staged.transpose(1, 0, 2):
            assert (3 * full + 2 * half <= bits).all()
            bits -= 2 * full + half
            bits[1:] += (full + half)[:-1]
        assert (bits <= 2).all()


def test_stage_edits_of_a_small_heap():
    """Columns of 2 and 2 bits need no adder. An HA in the first sends a third bit to the second."""
    heights = np.array([2, 2, 0])
    space = StageSpace(TreeSpace(heights, 3), dadda(heights))

    def action(column, stage, kind):
        return space.choices * column + EDITS * stage + kind

    def allowed(node):
        return set(np.flatnonzero(node.allowed))

    # In the last stage, the first column's carry would come too late for the FA that it needs.
    places = (0, 0), (0, 1), (1, 0), (1, 1), (1, 2)
    assert allowed(space.start) == {action(*place, ADD_HA) for place in places}
    (late,) = space.outcomes(space.start, action(0, 1, ADD_HA))
    assert np.argwhere(late.state).tolist() == [[0, 2, 1], [1, 1, 0]]
    assert allowed(late) == {action(0, 1, REMOVE_HA), action(1, 2, FA_TO_HA)}
    with pytest.raises(ValueError, match="not allowed"):
        space.outcomes(late, action(0, 0, HA_TO_FA))


def test_column_action_evaluates_its_edits_and_takes_the_cheapest():
    archive = counting_archive()
    space = open_space(archive, "dadda", "column", 12)
    start, column = space.start, 4
    edits = np.flatnonzero(space.trees.allowed(start.tree).reshape(-1, EDITS)[column])
    assert edits.tolist() == [ADD_HA, HA_TO_FA]

    def judge(requests):
        return archive.relative([(node.tree, targets) for node, targets in requests])

    (step,) = take_steps(space, judge, [SearchTask(5, (1.0,))], [(0, start)], [column])
    assert len(archive) == 3
    assert step.following.tree.key == space.trees.step(start.tree, EDITS * column + HA_TO_FA).key
    assert step.drop[0] == pytest.approx(-100 * (4 - 3) / archive.baselines.wallace[0][0])


def test_best_start_is_the_cheapest_classic_tree_that_the_actions_suit():
    archive = counting_archive()
    assert open_space(archive, "best", "edit", None).start.tree.by_arrival
    assert len(archive) == 3
    expected = dadda(archive.bench.heap.heights)
    assert open_space(archive, "best", "stage", None).start.tree.key == expected.key


def test_stage_limit_below_the_start_is_refused():
    with pytest.raises(InputError, match=r"stage_limit is 2, but .* a tree of 3 stages"):
        open_space(counting_archive(), "dadda", "edit", 2)
