import numpy as np
import pytest
import torch
from watching import line, scenarios

from paretolab.errors import InputError
from paretolab.monitoring.domain import Monitoring
from paretolab.monitoring.learning.demonstrations import Demonstrations
from paretolab.monitoring.learning.network import Network
from paretolab.monitoring.learning.rollouts import Collector
from paretolab.monitoring.methods import Cloning, Ppo
from paretolab.monitoring.planning.planner import LookAhead
from paretolab.monitoring.scoring.metrics import play
from paretolab.monitoring.settings import Training
from paretolab.monitoring.world.scenarios import Site
from paretolab.study.context import Context

SMALL = {"network": {"width": 16, "hidden": 16, "history": 0}, "environments": 32}
UNTAUGHT = {"cloning_steps": 0, "relabelling_steps": 0, "regret_weight": 0, "passes": 2}


def trained(folder, method, files=None, **training):
    study = Monitoring(training={"nodes": 60, "budget": 4, "demonstrations": 32} | training)
    datasets = {name: folder / name for name in method.reads()}
    for name, path in datasets.items():
        study.build_dataset(name, Context.standalone(path))
    context = Context.standalone(folder / "run", datasets=datasets, files=files)
    method.train(study, context)
    return context


def uncertainty(watcher, targets):
    some = scenarios(16, targets, nodes=60, budget=4.0, seed=5)
    return play(watcher, some, np.random.default_rng(0))["uncertainty"].mean()


def test_cloning_comes_close_to_the_planner(tmp_path):
    method = Cloning(
        **SMALL, rollout_steps=16, cloning_steps=1024, relabelling_steps=2048, batch_size=64
    )
    context = trained(tmp_path, method, targets=2)
    assert context.recorder.rows[-1][1]["agreement"] > 0.55
    assert uncertainty(method.watcher(context.folder), 2) < uncertainty(LookAhead(), 2) + 0.04


@pytest.mark.parametrize("reward", ["objective", "published"])
def test_ppo_learns_without_a_teacher(tmp_path, reward):
    settings = SMALL | UNTAUGHT | {"reward": reward, "rollout_steps": 12, "batch_size": 128}
    results = []
    for steps in (0, 6000):
        method = Ppo(**settings, steps=steps, learning_rate=0.01, discount=0.9, greedy=False)
        results.append(uncertainty(method.watcher(trained(tmp_path, method, targets=1).folder), 1))
    assert results[1] < results[0] - 0.05


def test_replayed_demonstrations_are_what_the_planner_would_do_there():
    training = Training(nodes=(20, 40), targets=(1, 3), budget=1.5, demonstrations=5)
    method, expert = Ppo(environments=3, rollout_steps=1), Demonstrations.record(training, Site())
    rng = np.random.default_rng(0)
    collector = Collector(method, Network(method.network), training, Site(), expert, rng)
    collector.collect("cloning", 1.0)
    for _ in range(30):
        going = ~collector.world.agent.done
        expected = LookAhead().values(collector.world.agent)
        replayed = collector.collect("cloning", 1.0)[0].planned
        np.testing.assert_allclose(replayed[going], expected[going], rtol=1e-5)


def test_advantages_stop_at_an_episodes_end_and_bootstrap_where_the_rollout_is_cut():
    # Edges of 0.2 in a budget of 0.5 make episodes of 3 steps, so 5 steps cut the second one.
    site, training = Site(line([0, 0.2], y=0), 0), Training(targets=1, speed_ratio=0, budget=0.5)
    method = Ppo(environments=1, rollout_steps=5, reward="published", hindsight=False)
    method = method.model_copy(update={"discount": 0.5, "gae_lambda": 1.0, "value_lambda": None})
    network = Network(method.network)
    torch.nn.init.zeros_(network.value[-1].weight)
    torch.nn.init.constant_(network.value[-1].bias, 8.0)
    collector = Collector(method, network, training, site, None, np.random.default_rng(1))
    experience = collector.collect("ppo", 1.0)[0]
    # The targets are far away, so each reward is -0.1.
    returns = [-0.175, -0.15, -0.1, -0.15 + 8 / 4, -0.1 + 8 / 2]
    assert experience.target.tolist() == pytest.approx(returns, abs=1e-4)
    assert (experience.target - experience.advantage).tolist() == pytest.approx([8] * 5)


def test_curriculum_speeds_the_targets_up(tmp_path):
    method = Ppo(curriculum=0.5, curriculum_start=0.2, environments=2, rollout_steps=1)
    assert [method.speed_share(done) for done in (0, 0.25, 0.5, 1)] == pytest.approx(
        [0.2, 0.6, 1, 1]
    )
    training, rng = Training(nodes=20, targets=1, speed_ratio=0.1), np.random.default_rng(0)
    collector = Collector(method, Network(method.network), training, Site(), None, rng)
    collector.collect("ppo", 0.6)
    assert np.median(abs(np.diff(collector.world.tracks, axis=1))) == pytest.approx(0.006)


def test_saved_weights_with_no_budget_are_passed_on_unchanged(tmp_path):
    Network(Ppo(**SMALL).network).save(saved := tmp_path / "saved.safetensors")
    context = trained(tmp_path, Ppo(weights=str(saved), steps=0), {"weights": saved})
    assert (context.folder / "weights.safetensors").read_bytes() == saved.read_bytes()
    saved.write_text("not weights")
    with pytest.raises(InputError, match="safetensors"):
        trained(tmp_path, Ppo(weights=str(saved), steps=0), {"weights": saved})
