"""The settings of the published comparison, each against a value worked out here."""

import copy

import numpy as np
import pytest
import torch
from random_routing import draw, problem

from paretolab.routing.domain import Routing
from paretolab.routing.learning import critics, off_policy
from paretolab.routing.model.architecture import Critic
from paretolab.routing.model.network import Model
from paretolab.routing.problems.environment import make_environment

TINY = {"layers": 1, "width": 8, "heads": 2}
RAW = {"normalise_advantages": False, "entropy_bonus": 0}


def updated(algorithm, prepare=lambda trainer: None, **settings):
    """The model before one update on TSP5, the batch, what was played on it, and the metrics."""
    torch.manual_seed(0)
    method = Routing.algorithms[algorithm](model=TINY, rollouts=1, **settings)
    model = Model(problem("tsp"), method.model, value=method.values_states)
    before, trainer = copy.deepcopy(model), method.trainer(model)
    prepare(trainer)
    environment = make_environment(draw("tsp", "", 5, 3, np.random.default_rng(0)))
    return before, environment, *trainer.update(environment, np.random.default_rng(1))


def log_chances(model, environment, episodes):
    scores = model.policy(environment).scores(episodes.states).detach()
    log_p = scores.masked_fill(~episodes.states.allowed, -torch.inf).log_softmax(-1)
    return log_p.gather(-1, episodes.actions[..., None])[:, 0, :, 0].numpy()


def returns(episodes, discount):
    rewards = episodes.rewards[:, 0].numpy()
    return np.stack([rewards[:, t:] @ discount ** np.arange(5 - t) for t in range(5)], 1)


@pytest.mark.parametrize("discount", [1, 0.5])
def test_raw_policy_gradient_weighs_each_move_by_its_discounted_return(discount):
    *played, metrics = updated("pg", discount=discount, **RAW)
    expected = -(returns(played[2], discount) * log_chances(*played)).mean()
    assert metrics["actor_loss"].item() == pytest.approx(expected, rel=1e-4)


def test_raw_reinforce_weighs_a_route_by_its_length():
    *played, metrics = updated("reinforce", baseline="none", **RAW)
    expected = -(returns(played[2], 1)[:, :1] * log_chances(*played)).mean()
    assert metrics["actor_loss"].item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("algorithm", ["a2c", "ppo"])
def test_raw_advantage_is_the_discounted_return_less_the_value(algorithm):
    def constant_critic(trainer):
        critic = trainer._critic
        trainer._critic = lambda *given: (None, 0 * critic(*given)[1] - 2)

    settings = {"discount": 0.5, "gae_lambda": 1, "critic": TINY, **RAW}
    *played, metrics = updated(
        algorithm, constant_critic, **settings | {"passes": 1} if algorithm == "ppo" else settings
    )
    advantage = returns(played[2], 0.5) + 2
    gain = advantage * (log_chances(*played) if algorithm == "a2c" else 1)
    assert metrics["actor_loss"].item() == pytest.approx(-gain.mean(), rel=1e-4)
    assert metrics["critic_loss"].item() == pytest.approx((advantage**2).mean(), rel=1e-4)


@pytest.mark.parametrize("algorithm", ["dqn", "sac"])
def test_q_targets_are_discounted_returns_where_the_target_network_knows_nothing(
    algorithm, monkeypatch
):
    seen, loss = {}, off_policy.QFitting.loss

    def noting(fitting, q, target_q, one_step, episodes):
        seen["episodes"] = episodes
        return loss(fitting, 0 * q, 0 * target_q, episodes.rewards, episodes)

    monkeypatch.setattr(off_policy.QFitting, "loss", noting)
    metrics = updated(algorithm, discount=0.5)[-1]
    twins = 2 if algorithm == "sac" else 1
    expected = twins * (returns(seen["episodes"], 0.5) ** 2).mean()
    assert metrics["critic_loss"].item() == pytest.approx(expected, rel=1e-4)


def test_one_step_target_discounts_the_next_value(monkeypatch):
    seen = {}

    def noting(fitting, q, target_q, one_step, episodes):
        seen["later"] = (one_step - episodes.rewards)[0, 0].tolist()
        return q.sum()

    monkeypatch.setattr(off_policy.QFitting, "loss", noting)
    monkeypatch.setattr(off_policy.QFitting, "target_q", lambda _, e, s, p: 0 * p[None] + 8)
    updated("dqn", discount=0.25)
    assert seen["later"] == pytest.approx([2, 2, 2, 2, 0])


def test_target_network_is_copied_every_so_many_steps():
    online = torch.nn.Linear(1, 1, bias=False)
    fitting = off_policy.QFitting(Routing.algorithms["dqn"](tau=1, target_every=3), online)
    held = []
    for step in range(7):
        online.weight.data.fill_(step)
        fitting.follow(step)
        held.append(fitting._target.weight.item())
    assert held == [0, 0, 0, 3, 3, 3, 6]


def test_entropy_bonus_falls_or_holds():
    made = Routing.algorithms["a2c"]
    weights = [made(entropy_bonus=0.2, anneal_entropy=falls) for falls in (True, False)]
    assert [m.entropy_weight(problem("tsp"), 0.75) for m in weights] == pytest.approx([0.05, 0.2])


def critic_of(untrained, **settings):
    actor = untrained("tsp")
    torch.manual_seed(0)
    return critics.make_critic(actor, Critic(**TINY, **settings), twins_of_q=1)


@pytest.fixture
def midway():
    environment = make_environment(draw("tsp", "", 5, 1, np.random.default_rng(0)))
    return environment, environment.step(environment.start(1), torch.tensor([[3]])).state


@pytest.mark.parametrize("kind", ["pointer", "reencode"])
def test_negated_critic_gives_minus_the_outputs(untrained, midway, kind):
    plain, negated = (critic_of(untrained, kind=kind, negate=n)(*midway) for n in (False, True))
    torch.testing.assert_close(list(negated), [-part for part in plain])


@pytest.mark.parametrize(("inverted", "flags"), [(True, [1, 1, 1, 0, 1]), (False, [0, 0, 0, 1, 0])])
def test_visited_flag(untrained, midway, inverted, flags):
    critic, seen = critic_of(untrained, kind="reencode", invert_visited=inverted), []
    critic.encoder.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    critic(*midway)
    assert seen[0][0, :, -5].tolist() == flags


@pytest.mark.parametrize(("activation", "slope"), [("relu", 0), ("leaky", 0.2)])
def test_activation_lies_between_the_critics_last_layers(untrained, midway, activation, slope):
    critic, seen = critic_of(untrained, kind="reencode", activation=activation), []
    critic.encoder.register_forward_hook(lambda *given: seen.append(given[2]))
    scores, x = critic(*midway)[0], seen[0][0]
    for layer in critic.hidden[::2]:
        x = torch.maximum(layer(x), slope * layer(x))
    torch.testing.assert_close(scores.flatten(), critic.out(x)[:, 0])
