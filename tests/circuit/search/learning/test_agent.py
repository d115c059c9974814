import math

import numpy as np
import pytest
import torch
from searching import SMALL

from paretolab.circuit.methods import Dqn, MultiTask
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.search.walk.steps import Step
from paretolab.errors import InputError
from paretolab.rl.weights import WEIGHTS_FILE


def remembered(search, task=0, drop=(2.0, -1.0), from_model=False):
    """A step that reaches 90% of Wallace's area and 105% of its delay, and a batch with it."""
    node = search.space.start
    action = int(node.allowed.argmax())
    (following,) = search.space.outcomes(node, action)
    step = Step(task, node, action, following, np.array(drop), np.array([90.0, 105.0]))
    search.player.remember([step] * SMALL["batch_size"], from_model)
    return search.player.sample(task, search.rng)


def targets(agent, batch, target_q, online_q=None, bonus=0.0):
    """With networks that give these values, (objectives, 3), and only the first two allowed."""
    agent.target = lambda *_: torch.tensor(target_q).float().expand(4, asked.shape[1], -1, -1)
    agent.online = lambda *_: torch.tensor(online_q).float().expand(4, asked.shape[1], -1, -1)
    batch["next_allowed"] = torch.tensor([True, True, False]).expand(4, -1)
    asked, *question = agent.question(batch)
    return agent.targets(batch, torch.full((4,), bonus), asked, *question)[0].numpy()


@pytest.mark.parametrize(
    ("settings", "bonus", "expected"),
    [
        ({}, 0.0, 4 * 2 - 1 + 0.8 * 20),
        ({"target": "double"}, 0.0, 4 * 2 - 1 + 0.8 * 10),
        ({"gain_weight": 0.1}, 0.0, 4 * 2 - 1 + 0.1 * (4 * 10 - 5) + 0.8 * 20),
        ({}, 3.0, 4 * 2 - 1 + 3 + 0.8 * 20),
    ],
)
def test_target(assembled, settings, bonus, expected):
    search = assembled(Dqn(area_weight=4, **SMALL, **settings))
    found = targets(search.player, remembered(search), [[10, 20, 99]], [[1, 0, 99]], bonus)
    assert found.item() == pytest.approx(expected)


@pytest.mark.parametrize(("bootstrap", "values"), [("own", (10, 20)), ("weighted", (10, 0))])
def test_two_objective_target(assembled, bootstrap, values):
    search = assembled(Dqn(area_weight=4, head="two-objective", bootstrap=bootstrap, **SMALL))
    found = targets(search.player, remembered(search), [[10, 0, 99], [0, 20, 99]])
    assert found[0] == pytest.approx([2 + 0.8 * values[0], -1 + 0.8 * values[1]])


@pytest.mark.parametrize(
    ("loss", "heads", "rewards"),
    [
        ("acting", [1], [4]),
        ("separate", [3], [-2]),
        ("every", [0, 1, 2, 3], [7, 4, 1, -2]),
        ("mix", [0, 1, 2, 3], [7, 4, 1, -2]),
    ],
)
@pytest.mark.parametrize("conditioned", [False, True])
def test_loss_on_what_task_1_made_and_task_3_drew(assembled, loss, heads, rewards, conditioned):
    search = assembled(
        MultiTask(loss=loss, conditioned=conditioned, bonus="rnd", discount=0, **SMALL)
    )
    agent, batch = search.player, remembered(search, task=1)
    agent.bonus = lambda batch: torch.full((4,), 10.0)
    bonus = 0 if loss == "mix" else 10
    asked, weights, conditions = agent.question(batch, 3)
    assert weights[0].tolist() == [[4 - head, 1 + head] for head in heads]

    q = agent.online(batch["state"], asked, conditions)[0, ..., batch["action"][0]].detach().numpy()
    wanted = np.add([[2, -1]], bonus / 5) if conditioned else np.add(rewards, bonus)[:, None]
    errors, before = abs(q - wanted), agent.online.heads.by_column.bias.clone()
    huber = np.where(errors < 1, errors**2 / 2, errors - 0.5).mean()
    assert agent.update(batch, 1, 3)["loss"] == pytest.approx(huber, rel=1e-5)
    if not conditioned:
        moved = (agent.online.heads.by_column.bias != before).view(4, -1).any(1)
        assert moved.nonzero().flatten().tolist() == heads


@pytest.mark.parametrize("shared", [True, False])
def test_each_task_draws_for_its_own_updates_and_from_others_only_if_shared(assembled, shared):
    method = MultiTask(loss="separate", shared_replay=shared, updates_per_step=5, **SMALL)
    search, drawn = assembled(method), []
    for task in range(4):
        remembered(search, task)
    search.player.update = lambda batch, _, task: drawn.append((task, batch["task"].tolist())) or {}
    search.player.learn(1, search.rng)
    assert [task for task, _ in drawn] == [0, 1, 2, 3] * 5
    pairs = {(task, maker) for task, makers in drawn for maker in makers}
    assert pairs == {(a, b) for a in range(4) for b in range(4) if shared or a == b}


def test_conditioned_agent_is_told_the_weights_and_the_target_of_the_measurement(assembled):
    search = assembled(MultiTask(conditioned=True, **SMALL))
    batch = remembered(search, task=1)
    search.tasks[1].place(2.5, 8)
    assert search.player.question(batch)[2][0].tolist() == [[0.5, 0.5, 4 / 16]]
    assert (search.player.shape.heads, search.player.shape.objectives) == (1, 2)


@pytest.mark.parametrize(("shared", "tasks"), [(True, {0, 3}), (False, {3})])
def test_replay_is_shared_or_separate(assembled, shared, tasks):
    search = assembled(MultiTask(shared_replay=shared, **SMALL))
    remembered(search, task=0)
    assert {t for _ in range(3) for t in remembered(search, task=3)["task"].tolist()} == tasks


def test_model_based_steps_are_mixed_with_real_ones(assembled):
    search = assembled(Dqn(surrogate={"kind": "model-based", "imagined_ratio": 3}, **SMALL))
    remembered(search, drop=(1.0, 0.0))
    batch = remembered(search, drop=(7.0, 0.0), from_model=True)
    assert batch["reward"][:, 0].tolist() == [1, 7, 7, 7]


@pytest.mark.parametrize(("bonus", "expected"), [("rnd", 6), ("noveld", 6 - 0.1 * 20)])
def test_bonus_is_divided_by_the_rewards_deviation(assembled, bonus, expected):
    search = assembled(Dqn(area_weight=5, bonus=bonus, bonus_weight=2, **SMALL))
    remembered(search, drop=(1.0, 0.0))
    batch = remembered(search, drop=(-1.0, 0.0))
    # The start is the origin of the networks' inputs.
    search.player.distillation.novelty = lambda states: torch.where(states.any(-1), 6.0, 20.0)
    assert search.player.bonus(batch).tolist() == pytest.approx([2 * expected / 5] * 4)


def test_loss_is_hubers(assembled):
    search = assembled(Dqn(area_weight=4, discount=0, **SMALL))
    batch = remembered(search)
    q = search.player.values([(0, search.space.start)])[0, batch["action"][0]]
    assert search.player.update(batch, 1) == pytest.approx({"loss": 7 - q - 0.5, "q": q}, abs=1e-5)


@pytest.mark.parametrize("acting", ["greedy", "epsilon-greedy", "softmax"])
def test_chance_of_the_best_action(assembled, acting):
    search = assembled(Dqn(acting=acting, **SMALL))
    node, agent = search.space.start, search.player
    best, count = np.flatnonzero(node.allowed)[-1], node.allowed.sum()
    agent.values = lambda walks: np.tile(2.0 * (np.arange(48) == best), (len(walks), 1))
    epsilon = 0.1 + 0.8 / math.e
    expected = {
        "greedy": 1,
        "epsilon-greedy": 1 - epsilon + epsilon / count,
        "softmax": math.e**2 / (math.e**2 + count - 1),
    }
    actions = np.array(agent.act([(0, node)] * 2000, 500, search.rng))
    assert (actions == best).mean() == pytest.approx(expected[acting], abs=0.03)


def test_timetable_of_updates_copies_and_resets(assembled):
    every = {"update_every": 2, "target_every": 4, "reset_every": 5}
    of_bonus = {"bonus": "rnd", "bonus_update_every": 3, "bonus_reset_every": 7}
    search = assembled(Dqn(**every, **of_bonus, **SMALL))
    agent = search.player
    remembered(search)
    watched = {
        "encoder": (agent.online.encoder.embed.bias, [2, 4, 6, 8]),
        "heads": (agent.online.heads.by_column.bias, [2, 4, 5, 6, 8]),
        "target's encoder": (agent.target.encoder.embed.bias, [4, 8]),
        "target's heads": (agent.target.heads.by_column.bias, [4, 5, 8]),
        "predictor": (agent.distillation.predictor[0].bias, [3, 6, 7]),
    }
    for step in range(1, 9):
        before = {name: tensor.clone() for name, (tensor, _) in watched.items()}
        agent.learn(step, search.rng)
        for name, (tensor, steps) in watched.items():
            assert (not torch.equal(tensor, before[name])) == (step in steps), (name, step)


def test_weights_of_another_problem_are_refused(assembled, searched):
    weights = searched(Dqn(steps=1, **SMALL)).context.folder / WEIGHTS_FILE
    with pytest.raises(InputError, match=r"these weights have \w+ \d+, but this problem"):
        assembled(Dqn(weights=str(weights), **SMALL), Multiplier(bits=8))
