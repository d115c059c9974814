"""The environments against brute force, and the compiled loops against them."""

from itertools import permutations

import numpy as np
import pytest
import torch

from paretolab.routing.model.rollouts import Sampling, best_first_moves, play
from paretolab.routing.problems.checker import lengths, objectives
from paretolab.routing.problems.environment import make_environment
from paretolab.routing.problems.instances import Instances, draw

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
    instance = Instances(drawn.points, drawn.prizes, np.array([2.0]))
    routes = [route for size in range(6) for route in permutations(range(1, 6), size)]
    expected = {
        (*route, 0): drawn.prizes[0, list(route)].sum()
        for route in routes
        if lengths(instance, np.array([(0, *route)]))[0] <= 2
    }
    assert 10 < len(expected) < len(routes)
    assert dict(every_episode(make_environment(instance, CPU))) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["tsp", "op"])
@pytest.mark.parametrize(("share", "clip"), [(0, None), (1, None), (0.5, 10)])
def test_compiled_loops_play_as_the_environment_does(untrained, device, kind, share, clip):
    model, instances = (
        untrained(kind, tanh_clip=clip),
        draw(kind, "unif", 9, 6, np.random.default_rng(2)),
    )
    played = []
    for where, compiled in ((CPU, True), (device, False)):
        policy = model.to(where).policy(make_environment(instances, where))
        sampling = Sampling(np.random.default_rng(3), share, 2.0)
        first = best_first_moves(policy, 5)
        first[:, :2] = -1
        played.append(play(policy, 5, sampling, first, compiled=compiled))
    torch.testing.assert_close(*played, check_device=False)


@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_compiled_scores_and_gradients_are_torchs(untrained, kind):
    model, rng = untrained(kind), np.random.default_rng(4)
    environment = make_environment(draw(kind, "dist", 11, 3, rng), CPU)
    states = play(model.policy(environment), 4, Sampling(rng)).states
    weights, found = torch.randn(states.allowed.shape), []
    for compiled in (True, False):
        scores = model.policy(environment).scores(states, compiled)
        found.append([scores, *torch.autograd.grad((scores * weights).sum(), model.parameters())])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("compiled", [True, False])
def test_moves_are_drawn_with_the_policys_probabilities(untrained, compiled):
    rng = np.random.default_rng(5)
    policy = untrained("tsp").policy(make_environment(draw("tsp", "", 4, 1, rng), CPU))
    episodes = play(policy, 4000, Sampling(rng, temperature=5), compiled=compiled)
    expected = (policy.scores(policy.environment.start(1))[0, 0] / 5).softmax(-1)
    shares = episodes.actions[0, :, 0].bincount(minlength=4) / 4000
    torch.testing.assert_close(shares, expected, atol=0.025, rtol=0)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("kind", ["tsp", "op"])
@pytest.mark.parametrize("spoiler", [0.0, 1e30, torch.nan])
def test_no_masked_move_is_taken_whatever_the_scores(untrained, kind, compiled, spoiler):
    rng = np.random.default_rng(6)
    for size in (2, 3, 8, 21):
        policy = untrained(kind).policy(make_environment(draw(kind, "dist", size, 8, rng), CPU))
        policy.tables.direct.data[..., 1] += spoiler
        episodes = play(policy, 8, Sampling(rng, 0.7, 1e6), compiled=compiled)
        assert episodes.states.allowed.gather(-1, episodes.actions.unsqueeze(-1)).all()
