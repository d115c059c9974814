import numpy as np
import pytest
from random_routing import objectives, problem

from paretolab.routing.problems.checker import lengths
from paretolab.routing.problems.instances import Instances

RECTANGLE = np.array([[[0, 0], [3, 0], [3, 4], [0, 4]]], float)
TSP = Instances(problem("tsp"), RECTANGLE)
OP = Instances(problem("op"), RECTANGLE, prizes=np.array([[0, 1, 2, 4.0]]), budget=np.array([12.0]))


def test_routes_around_a_rectangle():
    assert objectives(TSP, np.array([[2, 1, 0, 3]])) == [14]
    assert objectives(TSP, np.array([[0, 2, 1, 3]])) == [18]
    assert lengths(OP, np.array([[0, 3, 2, 0]])) == [12]
    assert objectives(OP, np.array([[0, 3, 2, 0]])) == [6]
    assert objectives(OP, np.array([[0, 0, 0, 0]])) == [0]


@pytest.mark.parametrize(
    ("instances", "route", "message"),
    [
        (TSP, [0, 1, 2, 0], "twice"),
        (TSP, [0, 1, 2, -1], "does not exist"),
        (TSP, [0, 1, 2], "must be"),
        (TSP, [0.0, 1, 2, 3], "integers"),
        (OP, [1, 0, 0, 0], "start at the depot"),
        (OP, [0, 1, 1, 0], "twice"),
        (OP, [0, 0, 1, 0], "after returning"),
        (OP, [0, 1, 2, 3], "longer than the budget"),
    ],
)
def test_an_invalid_route_is_refused(instances, route, message):
    with pytest.raises(ValueError, match=message):
        objectives(instances, np.array([route]))
