import numpy as np
import pytest

from paretolab.routing.problems import heuristics as baselines
from paretolab.routing.problems.checker import lengths, objectives
from paretolab.routing.problems.instances import Instances, draw, standard


@pytest.mark.parametrize(
    ("method", "kind", "size", "mean", "within"),
    [
        (baselines.nearest_neighbour, "tsp", 20, 4.4967, 1e-4),
        (baselines.nearest_neighbour, "tsp", 50, 7.0027, 1e-4),
        (baselines.tsiligirides, "op", 20, 4.0797, 1e-4),
        (baselines.tsiligirides, "op", 50, 12.4572, 1e-4),
        (baselines.farthest_insertion, "tsp", 20, 3.93, 6e-3),
    ],
)
def test_means_on_the_standard_sets(method, kind, size, mean, within):
    instances = standard(kind, "dist", size, 10_000, "test")
    assert objectives(instances, method(instances)).mean() == pytest.approx(mean, abs=within)


def test_a_random_leg_has_the_mean_length_of_a_chord_of_the_square():
    rng = np.random.default_rng(0)
    instances = draw("tsp", "const", 20, 2000, rng)
    found = objectives(instances, baselines.random_routes(instances, rng))
    assert found.mean() / 20 == pytest.approx(0.5214, abs=0.004)


def test_farthest_insertion_goes_round_a_circle():
    angles = np.random.default_rng(0).permutation(12) * np.pi / 6
    instances = Instances(np.stack([np.cos(angles), np.sin(angles)], axis=-1)[None])
    found = objectives(instances, baselines.farthest_insertion(instances))
    assert found == pytest.approx(24 * np.sin(np.pi / 12))


@pytest.mark.parametrize("size", [1, 2, 5, 30])
def test_walks_keep_to_the_budget_and_stop_only_when_nothing_fits(size):
    rng = np.random.default_rng(size)
    instances = draw("op", "unif", size, 40, rng)
    for routes in (
        baselines.random_routes(instances, rng),
        baselines.nearest_neighbour(instances),
        baselines.tsiligirides(instances),
    ):
        objectives(instances, routes)
        for node in range(1, size + 1):
            rows = np.flatnonzero((routes != node).all(axis=1))
            longer = routes[rows]
            longer[np.arange(len(rows)), np.count_nonzero(longer, axis=1) + 1] = node
            assert (lengths(instances[rows], longer) > instances.budget[rows]).all()


def test_a_rule_for_the_other_problem_says_so():
    with pytest.raises(ValueError, match="OP only"):
        baselines.tsiligirides(standard("tsp", "dist", 5, 1, "test"))
    with pytest.raises(ValueError, match="TSP only"):
        baselines.farthest_insertion(standard("op", "dist", 5, 1, "test"))
