"""The compiled loops against torch, and how moves are chosen."""

import numpy as np
import pytest
import torch
from random_routing import draw

from paretolab.routing.model.rollouts import Sampling, best_first_moves, play
from paretolab.routing.problems.checker import lengths
from paretolab.routing.problems.environment import make_environment
from paretolab.routing.problems.tsp_environment import TspEnvironment

CPU = torch.device("cpu")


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


def test_a_subclass_with_other_rules_does_not_inherit_the_compiled_ones(untrained):
    class Doubled(TspEnvironment):
        def step(self, state, action):
            step = super().step(state, action)
            return step._replace(reward=2 * step.reward)

    instances = draw("tsp", "", 6, 3, np.random.default_rng(7))
    environment = Doubled(instances)
    episodes = play(untrained("tsp").policy(environment), 1)
    length = lengths(instances, environment.routes(episodes.actions)[:, 0])
    assert -episodes.returns[:, 0].numpy() == pytest.approx(2 * length)
