"""The parts of STAMP's training that are not the defaults."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from watching import line, scenarios, walked

from paretolab.monitoring.domain import Monitoring
from paretolab.monitoring.learning import rollouts, training
from paretolab.monitoring.learning.history import History
from paretolab.monitoring.learning.network import Network
from paretolab.monitoring.learning.rollouts import Collector
from paretolab.monitoring.methods import Ppo
from paretolab.monitoring.planning.baselines import RandomWalk
from paretolab.monitoring.scoring.metrics import GRID_POINTS, play
from paretolab.monitoring.settings import Training
from paretolab.monitoring.world.scenarios import Site
from paretolab.rl.optimisers.optimiser import Optimiser
from paretolab.storage.checkpoint import Interrupted
from paretolab.study.context import Context

TINY = {
    "network": {"width": 4, "hidden": 4, "history": 6, "pool": 2, "tracking": False},
    **{"cloning_steps": 0, "relabelling_steps": 0, "regret_weight": 0},
    **{"environments": 2, "rollout_steps": 3, "batch_size": 3},
}
STUDY = Monitoring(training={"nodes": 12, "targets": [1, 3], "budget": 1.5})


def test_rate_is_multiplied_every_so_many_rounds(tmp_path, monkeypatch):
    rates = []
    monkeypatch.setattr(Optimiser, "set_learning_rate", lambda _, rate: rates.append(rate))
    method = Ppo(**TINY, steps=30, learning_rate=0.5, schedule="step", decay_every=2)
    method.train(STUDY, Context.standalone(tmp_path / "run"))
    assert rates == pytest.approx([0.5] * 4 + [0.48] * 4 + [0.4608] * 2)


@pytest.mark.parametrize("normalise", [True, False])
def test_advantages_are_standardised_or_raw(tmp_path, monkeypatch, normalise):
    seen, ppo = [], training._ppo
    monkeypatch.setattr(training, "_ppo", lambda *given: seen.append(given[1]) or ppo(*given))
    settings = TINY | {"batch_size": 6, "gae_lambda": 0, "value_lambda": 0, "discount": 0}
    method = Ppo(**settings, steps=6, reward="published", normalise_advantages=normalise)
    collect, raw = Collector.collect, []

    def noting(*given):
        found = collect(*given)
        raw.extend(found[0].advantage.tolist())
        return found

    monkeypatch.setattr(Collector, "collect", noting)
    method.train(STUDY, Context.standalone(tmp_path / "run"))
    expected = (raw - np.mean(raw)) / np.std(raw) if normalise else raw
    assert sorted(seen[0].advantage.tolist()) == pytest.approx(sorted(expected), abs=1e-4)


@pytest.mark.parametrize("decisions", [1, 4, 7, 12])
def test_limited_history_recalls_what_a_shorter_one_holds(decisions):
    agent = walked(scenarios(1, 1, nodes=12), 0).agent
    view = np.array([[0]])
    long, short = (History(agent, frames, 2, (1,)) for frames in (5, 2))
    long.limit(3)
    for decision in range(decisions):
        for history in (long, short):
            history.remember(agent, view, np.full((1, 1, 1), decision, np.float32))
        agent.decisions += 1
    recalled = [history.recall(agent, view) for history in (long, short)]
    frames = [sorted(means[exists].ravel()) for means, _, exists in recalled]
    assert frames[0] == frames[1] and len(frames[0]) == min(2, (decisions + 1) // 2)


def test_each_round_draws_a_history_from_the_range(monkeypatch):
    drawn, method = [], Ppo(**TINY | {"rollout_steps": 1}, shortest_history=3)
    monkeypatch.setattr(History, "limit", lambda _, decisions: drawn.append(decisions))
    rng = np.random.default_rng(0)
    collector = Collector(method, Network(method.network), STUDY.training, Site(), None, rng)
    for _ in range(30):
        collector.collect("ppo", 1.0)
    assert set(drawn) == {3, 4, 5, 6}


@pytest.mark.parametrize("reward", ["objective", "published"])
def test_logged_scores_are_those_of_a_test_of_the_same_episode(monkeypatch, reward):
    # On two nodes every watcher flies alike. The second episode has fewer targets than the first.
    site = Site(line([0.3, 0.7]), 0)
    made = [
        replace(
            scenarios(1, targets, nodes=12, seed=seed)[0], roadmap=site.roadmap, start=0, budget=1.9
        )
        for seed, targets in enumerate((3, 2, 1))
    ]
    waiting = iter(made)
    monkeypatch.setattr(rollouts, "training_scenario", lambda *_: next(waiting))
    method = Ppo(**TINY | {"environments": 1, "rollout_steps": 5}, log_scores=True, reward=reward)
    rng, ranges = np.random.default_rng(0), Training(targets=(1, 3), budget=1.9)
    collector = Collector(method, Network(method.network), ranges, site, None, rng)
    for scenario in made:
        logged = collector.collect("ppo", 1.0)[1]
        tested = play(RandomWalk(), [scenario], rng, 5, finals=True)
        expected = {f"episode_{n}": v[0] for n, v in tested.items() if not np.isnan(v[0])}
        assert len(expected) >= 15
        assert {n: v for n, v in logged.items() if "episode" in n} == pytest.approx(expected, 1e-4)


def test_final_errors_are_those_of_the_last_belief():
    (scenario,) = scenarios(1, 2, nodes=12, budget=1e-3)
    scores = play(RandomWalk(), [scenario], np.random.default_rng(0), 5, finals=True)
    world = walked([scenario], 1)
    rows = world.agent.rows
    mean = world.agent.belief.predict(rows, GRID_POINTS, world.agent.time[:, None])[0][0]
    truth = np.exp(-(abs(GRID_POINTS - world.targets(rows)[0, :, None]) ** 2) / 0.02)
    jsd = jensenshannon(truth + 1e-8, mean.clip(0) + 1e-8, axis=1) ** 2
    assert scores["final_jsd"][0] == pytest.approx(jsd.mean(), rel=1e-3)
    assert scores["final_rmse"][0] == pytest.approx(
        np.sqrt(((mean - truth) ** 2).mean(1)).mean(), 1e-3
    )


def test_training_with_all_of_them_resumes_exactly(tmp_path):
    method = Ppo(
        **TINY, steps=24, schedule="step", decay_every=1, shortest_history=1, log_scores=True
    )
    method.train(STUDY, unbroken := Context.standalone(tmp_path / "unbroken"))
    for _ in range(4):
        context = Context.standalone(tmp_path / "broken")
        context.checkpoint.stop_requested = True
        with pytest.raises(Interrupted):
            method.train(STUDY, context)
    method.train(STUDY, resumed := Context.standalone(tmp_path / "broken"))
    assert resumed.recorder.rows == unbroken.recorder.rows
    assert any("episode_final_jsd" in row for _, row in resumed.recorder.rows)
