import numpy as np
import pytest

from paretolab.errors import InputError
from paretolab.routing.model.decoding import decode
from paretolab.routing.model.network import load_model
from paretolab.routing.stepping import Episode


def test_a_tour_by_hand_earns_minus_each_leg_and_the_way_home():
    episode = Episode({"kind": "tsp", "size": 4}, index=2)
    points = np.random.RandomState(1234).uniform(size=(3, 4, 2))[2]
    legs = np.linalg.norm(points[[2, 0, 3, 1]] - points[[0, 3, 1, 2]], axis=1)
    rewards = [episode.step(node) for node in (2, 0)]
    with pytest.raises(InputError, match=r"node 2: the allowed ones are \[1, 3\]"):
        episode.step(2)
    rewards += [episode.step(node) for node in (3, 1)]
    assert rewards == pytest.approx([0, -legs[0], -legs[1], -legs[2] - legs[3]])
    assert episode.done and not episode.allowed


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_the_likeliest_moves_make_the_greedy_route(kind):
    episode = Episode({"kind": kind, "size": 12}, index=1)
    while chances := episode.probabilities():
        assert sum(chances.values()) == pytest.approx(1)
        episode.step(max(chances, key=chances.get))
    problem = episode.instance.problem
    route = decode(load_model(None, problem), episode.instance, "greedy", 1, None)
    assert abs(episode.total_reward) == pytest.approx(
        problem.objectives(episode.instance, route)[0]
    )
