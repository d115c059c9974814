import math

import numpy as np
import pytest
from searching import node_at

from paretolab.circuit.methods import Dqn
from paretolab.circuit.search.walk.players import Player
from paretolab.circuit.search.walk.pool import Pool


def pool_of(*members, **settings):
    """Members are (position, cost), oldest first."""
    (position, cost), *others = members
    pool = Pool(Dqn(**settings), 0, node_at(position), cost)
    for position, cost in others:
        assert pool.offer(node_at(position), cost)
    return pool


@pytest.mark.parametrize(
    ("position", "cost", "admitted_by"),
    [
        (14, 479, {"best", "tie", "diverse"}),
        (14, 480, {"tie", "diverse"}),
        (13, 480, set()),  # a member already
        (17, 490, {"diverse"}),  # 4 from its nearest member, where the oldest is 3 from its own
        (16, 490, set()),
        (17, 500, set()),
    ],
)
def test_admission(position, cost, admitted_by):
    for rule in ("best", "tie", "diverse"):
        pool = pool_of((10, 500), (13, 480), admit=rule)
        assert pool.offer(node_at(position), cost) == (rule in admitted_by)


def test_oldest_makes_room_and_spread_is_the_mean_distance():
    pool = pool_of((9, 500), (0, 490), (1, 480), (6, 470), pool=3)
    assert [member.cost for member in pool.members] == [490, 480, 470]
    assert pool.spread() == pytest.approx((1 + 6 + 5) / 3)


class Opinionated(Player):
    def values(self, walks):
        return np.array([[4.0, -2.0], [2.0, 2.0], [0.0, 0.0]])

    def novelty(self, nodes):
        return np.array([1.0, 2.0, 3.0])


E = math.e


@pytest.mark.parametrize(
    ("settings", "odds"),
    [
        ({"restart": "random"}, [1, 1, 1]),
        ({"restart": "novel", "bonus": "rnd"}, [0, 0, 1]),
        ({"restart": "max-q"}, [1, 0, 0]),
        ({"restart": "mean-q"}, [0, 1, 0]),
        ({"restart": "softmax-max-q", "restart_temperature": 2}, [E**2, E, 1]),
        ({"restart": "softmax-mean-q"}, [E, E**2, 1]),
        ({"restart": "score", "restart_power": 3}, [1, 1.25**3, 1.5**3]),
        ({"restart": "max-q", "restart_warm_up": 11}, [1, 1, 1]),
        ({"restart": "max-q", "restart_warm_up": 10}, [1, 0, 0]),
    ],
)
def test_restart_distribution(settings, odds):
    pool = pool_of((0, 500), (1, 495), (2, 480), **settings)
    pool.members[2].visits = 4
    assert pool.chances(Opinionated(), 10) == pytest.approx(np.array(odds) / sum(odds))


def test_values_of_forbidden_actions_do_not_count():
    pool = pool_of((0, 500), (1, 495), (2, 480), restart="max-q")
    pool.members[0].node = node_at(0, allowed=(False, True))
    assert pool.chances(Opinionated(), 0).tolist() == [0, 1, 0]


def test_restart_is_a_visit_and_start_ignores_the_pool():
    rng, members = np.random.default_rng(0), ((0, 500), (1, 495), (2, 480))
    pool = pool_of(*members, restart="mean-q")
    assert pool.pick(Opinionated(), 0, rng) is pool.members[1].node
    assert [member.visits for member in pool.members] == [1, 2, 1]
    assert not pool_of(*members, restart="start").pick(Player(), 0, rng).state.any()
