import numpy as np
import pytest
from random_routing import constructed, draw, objectives, problem, standard

from paretolab.routing.problems.checker import lengths
from paretolab.routing.problems.environment import make_environment
from paretolab.routing.problems.instances import Instances


@pytest.mark.parametrize(
    ("method", "kind", "size", "mean", "within"),
    [
        ("nearest_neighbour", "tsp", 20, 4.4967, 1e-4),
        ("nearest_neighbour", "tsp", 50, 7.0027, 1e-4),
        ("tsiligirides", "op", 20, 4.0797, 1e-4),
        ("tsiligirides", "op", 50, 12.4572, 1e-4),
        ("farthest_insertion", "tsp", 20, 3.93, 6e-3),
    ],
)
def test_means_on_the_standard_sets(method, kind, size, mean, within):
    instances = standard(kind, "dist", size, 10_000, "test")
    assert objectives(instances, constructed(method, instances)).mean() == pytest.approx(
        mean, abs=within
    )


def test_a_random_leg_has_the_mean_length_of_a_chord_of_the_square():
    rng = np.random.default_rng(0)
    instances = draw("tsp", "const", 20, 2000, rng)
    found = objectives(instances, constructed("random", instances, rng))
    assert found.mean() / 20 == pytest.approx(0.5214, abs=0.004)


def test_farthest_insertion_goes_round_a_circle():
    angles = np.random.default_rng(0).permutation(12) * np.pi / 6
    instances = Instances(problem("tsp"), np.stack([np.cos(angles), np.sin(angles)], axis=-1)[None])
    found = objectives(instances, constructed("farthest_insertion", instances))
    assert found == pytest.approx(24 * np.sin(np.pi / 12))


@pytest.mark.parametrize("size", [1, 2, 5, 30])
def test_walks_keep_to_the_budget_and_stop_only_when_nothing_fits(size):
    rng = np.random.default_rng(size)
    instances = draw("op", "unif", size, 40, rng)
    for routes in (
        constructed("random", instances, rng),
        constructed("nearest_neighbour", instances),
        constructed("tsiligirides", instances),
    ):
        objectives(instances, routes)
        for node in range(1, size + 1):
            rows = np.flatnonzero((routes != node).all(axis=1))
            longer = routes[rows]
            longer[np.arange(len(rows)), np.count_nonzero(longer, axis=1) + 1] = node
            assert (lengths(instances[rows], longer) > instances.budget[rows]).all()


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_a_walk_by_the_environments_masks_is_the_kinds_own(kind):
    instances = standard(kind, "dist", 10, 30, "test")
    walked = make_environment(instances).walk(np.negative)
    assert (walked == constructed("nearest_neighbour", instances)).all()
