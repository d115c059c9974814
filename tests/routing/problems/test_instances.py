import numpy as np
import pytest
from random_routing import draw, problem, standard

from paretolab.routing.domain import Problem
from paretolab.routing.problems.instances import Instances
from paretolab.routing.problems.tsp import Tsp


def test_standard_sets_start_at_the_published_point():
    for kind in ("tsp", "op"):
        first = standard(kind, "dist", 20, 1, "test").points[0, 0]
        assert first == pytest.approx([0.19151945, 0.62210877])
    assert standard("tsp", "", 20, 1, "validation").points[0, 0, 0] != first[0]


def test_a_few_standard_instances_are_the_start_of_the_whole_draw():
    state = np.random.RandomState(1234)
    depots, nodes = state.uniform(size=(10_000, 2)), state.uniform(size=(10_000, 7, 2))
    prizes = (1 + state.randint(0, 100, (10_000, 7))) / 100
    found = standard("op", "unif", 7, 5, "test")
    assert np.array_equal(found.points[:, 0], depots[:5])
    assert np.array_equal(found.points[:, 1:], nodes[:5])
    assert np.array_equal(found.prizes[:, 1:], prizes[:5])


@pytest.mark.parametrize(("prize", "least"), [("const", 1), ("unif", 0.01), ("dist", 0.01)])
def test_prizes_fill_their_range_and_the_depot_has_none(prize, least):
    drawn = draw("op", prize, 20, 500, np.random.default_rng(0))
    assert (drawn.kind, drawn.nodes, len(drawn), len(drawn[3:5].budget)) == (
        "op",
        21,
        500,
        2,
    )
    assert not drawn.prizes[:, 0].any()
    assert (drawn.prizes[:, 1:].min(), drawn.prizes.max()) == (least, 1)


def test_budgets_are_the_published_ones_and_grow_with_size():
    assert [problem("op", size).usual_budget for size in (5, 20, 35, 50, 100, 400)] == [
        1,
        2,
        2.5,
        3,
        4,
        8,
    ]


def test_a_subclass_is_tested_on_instances_of_its_own():
    class Corner(Tsp):
        def generate(self, count, rng):
            return Instances(self, rng.random((count, self.size, 2)) / 10)

    few, more = Corner().standard(3, "test"), Corner().standard(5, "test")
    assert more.points.max() < 0.1 and np.array_equal(few.points, more.points[:3])
    assert not np.isin(Corner().standard(5, "validation").points, more.points).any()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"rewards": np.ones(2)}, "cannot be called"), ({"loads": np.ones(3)}, "a row for each")],
)
def test_an_array_that_would_be_misread_is_refused(arrays, message):
    with pytest.raises(ValueError, match=message):
        Instances(Tsp(), np.zeros((2, 4, 2)), **arrays)


def test_the_first_releases_class_gives_each_kind():
    assert Problem() == Tsp()
    orienteering = Problem(kind="op", size=50)
    assert (orienteering.name, orienteering.size) == ("op", 50)
