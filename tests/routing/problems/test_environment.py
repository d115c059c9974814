"""The environments against brute force."""

from itertools import permutations

import numpy as np
import pytest
import torch
from random_routing import draw, objectives

from paretolab.routing.problems.checker import lengths
from paretolab.routing.problems.environment import make_environment

CPU = torch.device("cpu")


def every_episode(environment, state=None, moves=(), earned=0.0):
    """Each sequence of allowed moves on one instance, with its return."""
    state = state or environment.start(1)
    for move in state.allowed[0, 0].nonzero().flatten().tolist():
        following, reward, done = environment.step(state, torch.tensor([[move]]))
        if done:
            yield (*moves, move), earned + float(reward)
        else:
            yield from every_episode(environment, following, (*moves, move), earned + float(reward))


def test_tsp_allows_every_permutation_and_pays_its_length():
    instance = draw("tsp", "", 5, 1, np.random.default_rng(0))
    found = dict(every_episode(make_environment(instance, CPU)))
    assert set(found) == set(permutations(range(5)))
    for tour, earned in found.items():
        assert -earned == pytest.approx(objectives(instance, np.array([tour]))[0], abs=1e-5)


@pytest.mark.parametrize("prize", ["const", "unif", "dist"])
def test_op_allows_exactly_the_routes_within_the_budget(prize):
    drawn = draw("op", prize, 5, 1, np.random.default_rng(1))
    instance = drawn.replace(budget=np.array([2.0]))
    routes = [route for size in range(6) for route in permutations(range(1, 6), size)]
    expected = {
        (*route, 0): drawn.prizes[0, list(route)].sum()
        for route in routes
        if lengths(instance, np.array([(0, *route)]))[0] <= 2
    }
    assert 10 < len(expected) < len(routes)
    assert dict(every_episode(make_environment(instance, CPU))) == pytest.approx(expected)
