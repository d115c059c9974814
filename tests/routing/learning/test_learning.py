"""Every algorithm, through the method's own `train`."""

from itertools import combinations, permutations

import numpy as np
import pytest
import torch
from random_routing import constructed, draw, objectives, problem, standard

from paretolab.errors import InputError
from paretolab.rl.weights import WEIGHTS_FILE
from paretolab.routing.domain import Routing
from paretolab.routing.learning import critics, off_policy, training
from paretolab.routing.model.decoding import decode
from paretolab.routing.model.network import Model, load_model
from paretolab.routing.problems.environment import make_environment
from paretolab.storage.checkpoint import Checkpoint, Interrupted
from paretolab.study.context import Context

SMALL = {"layers": 1, "width": 32}
TINY = {"layers": 1, "width": 8, "heads": 2}
CPU = torch.device("cpu")
SIX = ["reinforce", "pg", "a2c", "ppo", "dqn", "sac"]
VARIANTS = [
    *[("reinforce", {"baseline": b}) for b in ("none", "exponential", "rollout", "critic")],
    ("reinforce", {"forced_starts": 1, "optimiser": "adam", "schedule": "cyclic"}),
    ("pg", {"push_away": True, "model": TINY | {"norm": "instance", "tanh_clip": 10}}),
    ("pg", {"rollouts": 1, "model": TINY | {"distance_terms": False}}),
    ("a2c", {"critic": TINY | {"kind": "reencode"}, "critic_schedule": "exponential"}),
    ("ppo", {"rollouts": 1, "forced_starts": 0.4}),
    ("dqn", {"exploration": "uniform", "model": TINY | {"norm": "batch"}, "n_step": 2}),
    ("sac", {"critic": TINY | {"kind": "reencode"}, "replay_instances": 5}),
    ("sac", {"critic": TINY | {"negate": True}, "target_every": 2, "discount": 0.9}),
]


def method_of(algorithm, **settings):
    made = Routing.algorithms[algorithm]
    defaults = {"model": TINY, "validations": 2, "validation_instances": 20}
    if "critic" in made.model_fields:
        defaults["critic"] = SMALL if settings.get("model") == SMALL else TINY
    return made(**(defaults | settings))


def trained(folder, kind, algorithm, size=6, **settings):
    method = method_of(algorithm, **settings)
    context = Context.standalone(folder, files=method.weights and {"weights": method.weights})
    method.train(Routing(problem={"kind": kind, "size": size}), context)
    return context


def greedy(folder, instances):
    routes = decode(load_model(folder, instances.problem), instances, "greedy", 1, None)
    return objectives(instances, routes).mean()


@pytest.mark.parametrize("algorithm", [*SIX, "straight_through"])
def test_learner_halves_nearest_neighbours_gap_to_brute_force(tmp_path, device, algorithm):
    instances = standard("tsp", "", 7, 200, "test")
    tours = [np.tile((0, *rest), (200, 1)) for rest in permutations(range(1, 7))]
    optimum = np.min([objectives(instances, tour) for tour in tours], axis=0).mean()
    nearest = objectives(instances, constructed("nearest_neighbour", instances)).mean()
    settings = {"steps": 120, "rollouts": 16, "learning_rate": 5e-3, "device": device.type}
    trained(tmp_path / "run", "tsp", algorithm, 7, model=SMALL, **settings)
    assert 0 <= greedy(tmp_path / "run", instances) - optimum < (nearest - optimum) / 2


@pytest.mark.parametrize("algorithm", SIX)
def test_learner_beats_tsiligirides(tmp_path, device, algorithm):
    instances = standard("op", "dist", 12, 200, "test")
    settings = {"steps": 120, "rollouts": 16, "learning_rate": 5e-3, "device": device.type}
    trained(tmp_path / "run", "op", algorithm, 12, model=SMALL, **settings)
    heuristic = objectives(instances, constructed("tsiligirides", instances)).mean()
    assert greedy(tmp_path / "run", instances) > 1.05 * heuristic


@pytest.mark.parametrize("kind", ["tsp", "op"])
@pytest.mark.parametrize(("algorithm", "settings"), VARIANTS)
def test_variant_resumes_exactly_at_every_step(
    tmp_path, monkeypatch, device, kind, algorithm, settings
):
    settings = {"steps": 4, "batch_size": 3, "rollouts": 3, "sizes": [5, 8]} | settings
    settings["device"] = device.type
    unbroken = trained(tmp_path / "unbroken", kind, algorithm, **settings)
    offer = Checkpoint.offer

    def stop(checkpoint, state):
        checkpoint.stop_requested = True
        offer(checkpoint, state)

    monkeypatch.setattr(Checkpoint, "offer", stop)
    for _ in range(4):
        with pytest.raises(Interrupted):
            trained(tmp_path / "broken", kind, algorithm, **settings)
    resumed = trained(tmp_path / "broken", kind, algorithm, **settings)
    assert resumed.recorder.rows == unbroken.recorder.rows
    files = [(context.folder / WEIGHTS_FILE).read_bytes() for context in (resumed, unbroken)]
    assert files[0] == files[1]


@pytest.mark.parametrize("algorithm", ["dqn", "sac"])
@pytest.mark.parametrize("kind", ["tsp", "op"])
def test_no_target_bootstraps_from_a_masked_move(tmp_path, monkeypatch, algorithm, kind):
    settings = {"steps": 4, "batch_size": 4, "rollouts": 4, "n_step": 2}
    plain = trained(tmp_path / "plain", kind, algorithm, 9, **settings)
    forward = Model.forward

    def tempting(model, environment, state):
        scores, values = forward(model, environment, state)
        return scores + 1e4 * ~state.allowed, values

    monkeypatch.setattr(Model, "forward", tempting)
    assert (
        trained(tmp_path / "tempted", kind, algorithm, 9, **settings).recorder.rows
        == plain.recorder.rows
    )


def test_sizes_and_prizes_mix_in_playing_and_in_replay(tmp_path, monkeypatch):
    seen = {training: [], off_policy: []}
    for module, batches in seen.items():

        def noting(instances, device, batches=batches):
            batches.append((instances.nodes - 1, bool(instances.prizes[:, 1:].min() == 1)))
            return make_environment(instances, device)

        monkeypatch.setattr(module, "make_environment", noting)
    trained(tmp_path / "run", "op", "dqn", steps=8, sizes=[4, 9], prizes=["const", "unif"])
    assert seen[training] == [(4, True), (9, True), (4, False), (9, False)] * 2
    assert [size for size, _ in seen[off_policy]] == [4, 9] * 4


@pytest.mark.parametrize("critic_kind", ["pointer", "reencode"])
def test_critic_sees_visits_prizes_and_the_budget(untrained, critic_kind):
    settings = method_of("sac", critic=TINY | {"kind": critic_kind})
    critic = critics.make_critic(untrained("op"), settings.critic, twins_of_q=2)
    environment = make_environment(draw("op", "unif", 20, 1, np.random.default_rng(0)), CPU)
    state = environment.start(1)
    scores, value = critic(environment, state)
    assert (scores.shape, value.shape) == ((2, 1, 1, 21), (2, 1, 1)) and value[0] != value[1]
    visited = state._replace(allowed=state.allowed & (torch.arange(21) < 10))
    for changed in (visited, state._replace(remaining=state.remaining / 2)):
        assert (critic(environment, changed)[1] != value).all()
    environment.prizes /= 2
    assert (critic(environment, state)[1] != value).all()


def test_ppo_clips_from_its_second_pass_on(tmp_path):
    context = trained(
        tmp_path / "run", "tsp", "ppo", steps=2, schedule="constant", learning_rate=0.02
    )
    assert 0 < context.recorder.rows[0][1]["clipped_share"] < 1


def test_straight_through_prices_each_choice_by_its_2_opt_move():
    instances, tour = draw("tsp", "", 6, 1, np.random.default_rng(0)), [2, 0, 5, 3, 1, 4]
    p = torch.rand(1, 1, 6, 6, requires_grad=True)
    length = make_environment(instances, CPU).soft_loss(p, torch.tensor([[tour]]))
    length.backward()
    assert length.item() == pytest.approx(objectives(instances, np.array([tour]))[0])
    expected = np.zeros((6, 6))
    for now, later in combinations(range(1, 6), 2):
        turned = tour[:now] + tour[now : later + 1][::-1] + tour[later + 1 :]
        expected[now, tour[later]] = objectives(instances, np.array([turned]))[0] - length.item()
    np.testing.assert_allclose(p.grad[0, 0], expected, atol=1e-6)


def test_the_best_validated_weights_are_kept(tmp_path):
    settings = {"steps": 8, "validations": 8, "schedule": "constant", "learning_rate": 0.5}
    context = trained(tmp_path / "run", "tsp", "pg", 10, **settings)
    curve = [row["validation_objective"] for _, row in context.recorder.rows]
    assert (
        greedy(context.folder, standard("tsp", "", 10, 20, "validation")) <= min(curve) < max(curve)
    )


def test_saved_weights_are_evaluated_as_they_are_and_refused_where_they_do_not_fit(tmp_path):
    weights = trained(tmp_path / "first", "tsp", "dqn", steps=2).folder / WEIGHTS_FILE
    again = trained(tmp_path / "again", "tsp", "ppo", steps=0, weights=str(weights), model=SMALL)
    assert (again.folder / WEIGHTS_FILE).read_bytes() == weights.read_bytes()
    with pytest.raises(InputError, match="give Q values, and this algorithm trains a policy"):
        trained(tmp_path / "ppo", "tsp", "ppo", steps=1, weights=str(weights))
    with pytest.raises(InputError, match=r"for the travelling salesman .*, not orienteering"):
        trained(tmp_path / "op", "op", "dqn", steps=1, weights=str(weights))
    with pytest.raises(InputError, match="not orienteering"):
        greedy_op = standard("op", "dist", 5, 1, "test")
        decode(load_model(weights, problem("tsp")), greedy_op, "greedy", 1, None)
