import numpy as np
import pytest
from brute_routes import length_of, most_prize, shortest_length
from random_routing import draw, objectives, standard
from scipy.spatial.distance import cdist

from paretolab.routing.search.reference import pyvrp_route, pyvrp_tour


def reference_routes(instances):
    return instances.problem.reference_routes(instances)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 7])
def test_tiny_tours_are_the_shortest(size):
    instances = draw("tsp", "const", size, 15, np.random.default_rng(size))
    best = [shortest_length(cdist(points, points)) for points in instances.points]
    assert objectives(instances, reference_routes(instances)) == pytest.approx(best)


@pytest.mark.parametrize("prize", ["const", "unif", "dist"])
@pytest.mark.parametrize("size", [1, 2, 4, 6])
def test_tiny_routes_have_the_most_prize(size, prize):
    instances = draw("op", prize, size, 15, np.random.default_rng(size))
    instances.budget[:] = np.linspace(0, 3, 15)
    each = zip(instances.points, instances.prizes, instances.budget, strict=True)
    best = [most_prize(cdist(points, points), prizes, budget) for points, prizes, budget in each]
    assert objectives(instances, reference_routes(instances)) == pytest.approx(best)


def test_pyvrp_by_itself_finds_the_best_and_betters_a_poor_start():
    instances = draw("op", "unif", 6, 1, np.random.default_rng(0))
    cost, prizes = np.rint(1000 * cdist(*instances.points[[0, 0]])), instances.prizes[0]
    for start in (None, np.arange(7)):
        assert length_of(cost, pyvrp_tour(cost, 50, start)) == shortest_length(cost)
    for start in (None, np.array([0])):
        route = pyvrp_route(cost, prizes, 2000, 200, start)
        assert prizes[route].sum() == pytest.approx(most_prize(cost, prizes, 2000))


@pytest.mark.parametrize(("size", "count"), [(20, 100), (50, 40), (100, 20)])
def test_tours_match_those_of_lkh(public_data, size, count):
    table = np.loadtxt(public_data / "tsp_reference.csv", delimiter=",", skiprows=1)
    instances = standard("tsp", "dist", size, count, "test")
    found = objectives(instances, reference_routes(instances))
    assert (found / table[table[:, 0] == size, 2][:count]).mean() == pytest.approx(1, abs=3e-4)


def test_orienteering_reaches_the_published_prize():
    instances = standard("op", "dist", 20, 400, "test")
    # The mean of 400 instances has a standard error of 0.06.
    assert objectives(instances, reference_routes(instances)).mean() == pytest.approx(5.39, abs=0.1)


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_a_route_does_not_depend_on_the_rest_of_the_batch(kind):
    instances = standard(kind, "unif", 30, 4, "validation")
    assert (reference_routes(instances)[2:] == reference_routes(instances[2:])).all()
