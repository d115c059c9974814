import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretolab.analysis import fronts
from paretolab.analysis.fronts import beats, hypervolume, on_front

# Small whole numbers, so that ties are common and volumes can be counted in unit cells.
point_sets = st.integers(1, 3).flatmap(
    lambda k: st.lists(st.lists(st.integers(0, 6), min_size=k, max_size=k), min_size=1, max_size=12)
)


@given(point_sets)
def test_front_is_what_comparing_every_pair_gives(rows):
    points = np.array(rows)
    dominated = [any((q <= p).all() and (q < p).any() for q in points) for p in points]
    assert on_front(points).tolist() == [not flag for flag in dominated]


@pytest.mark.parametrize("with_pygmo", [True, False])
@given(rows=point_sets)
def test_hypervolume_is_the_count_of_dominated_unit_cells(with_pygmo, rows):
    points = np.array(rows)
    k = points.shape[1]
    cells = sum((points <= c).all(axis=1).any() for c in itertools.product(range(5), repeat=k))
    with pytest.MonkeyPatch.context() as patch:
        if not with_pygmo:
            patch.setattr(fronts, "find_spec", lambda name: None)
        assert hypervolume(points, [5] * k) == pytest.approx(cells)


def test_rows_that_are_not_finite_are_left_out():
    points = [[np.nan, 0], [1, 2], [2, 1], [-np.inf, 0], [2, 2]]
    assert on_front(points).tolist() == [False, True, True, False, False]
    assert beats(points, [3, 3]).tolist() == [False, True, True, False, True]
    assert hypervolume(points, [3, 3]) == 3


@pytest.mark.parametrize("nothing", [[], np.empty((0, 2)), [[np.nan, np.nan]]])
def test_nothing_has_no_front_and_no_volume(nothing):
    assert not on_front(nothing).any()
    assert hypervolume(nothing, [1, 1]) == 0


def test_reference_must_match_the_objectives():
    with pytest.raises(ValueError, match="no reference"):
        hypervolume([[0, 0]], [1])
