import math

import numpy as np
import pytest
from searching import SMALL, curve

from paretolab.analysis.ranks import rank_correlation
from paretolab.circuit.methods import Dqn
from paretolab.circuit.search.samples import SCORES_FILE, Samples, read_samples
from paretolab.circuit.search.walk.steps import Step
from paretolab.circuit.stored import read_record

TINY = {"width": 4, "blocks": 0, "batch_size": 8}


def model_based(steps=1000, **settings):
    return Dqn(steps=steps, surrogate={"kind": "model-based", **TINY, **settings}, **SMALL)


def test_rank_correlation():
    assert rank_correlation(np.array([1, 2, 30, 4]), np.arange(4)) == pytest.approx(0.8)
    assert math.isnan(rank_correlation(np.ones(4), np.arange(4)))


def test_published_timetable_of_real_steps_fits_and_verification(assembled):
    search = assembled(model_based())
    rollouts, fits = search.rollouts, []
    real = [step for step in range(550) if not rollouts.uses_model(step)]
    assert real == [*range(505), *range(525, 530)]
    rollouts.surrogate.fit = lambda _, __, updates, ___: fits.append(updates)
    assert [step for step in range(750) if rollouts.fit(step, search.rng)] == [500, 600, 700]
    assert fits == [200, 20, 20]
    assert list(filter(rollouts.due, range(1, 25))) == [10, 20]


def test_learning_rate_decays_in_steps(assembled):
    search = assembled(model_based(warm_up=1, updates=7, decay=0.5, decay_every=3))
    search.rollouts.fit(1, search.rng)
    assert search.rollouts.state()["surrogate"]["network"]["learning_rate"] == 3e-3 / 4


def test_best_predicted_trees_are_listed_and_ranked_again_before_verification(assembled):
    search = assembled(model_based(shortlist=3, verify=2))
    start, rollouts = search.space.start, search.rollouts
    near = (search.space.outcomes(start, int(a))[0] for a in np.flatnonzero(start.allowed))
    nodes = [start, *list({node.tree.key: node for node in near}.values())[:4]]
    costs = 1, 99, 92, 91, 93  # the first is known already, and the second falls off the list
    rollouts.notice(
        [
            Step(0, start, 0, n, np.zeros(2), np.full(2, c))
            for n, c in zip(nodes, costs, strict=True)
        ]
    )
    rollouts.judge = lambda requests: np.array([[-nodes.index(n)] * 2 for n, _ in requests])
    assert rollouts.take_best() == [nodes[4], nodes[3]]
    assert list(rollouts.shortlist) == [nodes[2].tree.key]


def test_model_based_steps_have_their_own_replay_and_never_reach_the_archive(assembled):
    search = assembled(
        model_based(100, warm_up=50, updates=2, rollouts=3, rollout_steps=2, verify_every=3)
    )
    search.rollouts.surrogate.predict = lambda states: np.full((len(states), 2), -1.0)
    search.run()
    assert len(search.player.replays[0]) == 50 + 2 * 5
    assert len(search.player.model_replay) == 2 * 20 + 3 * (3 * 2)
    assert (search.archive.points() > 0).all()
    assert all(member.cost > 0 for member in search.pools[0].members)
    assert 5 <= np.diff(curve(search, "evaluations"))[-1] <= 5 + 5


def test_pretrained_surrogate_ranks_unseen_trees_and_leads_beyond_its_samples(searched):
    surrogate = {"kind": "pretrained", "samples": 60, "updates": 200, "batch_size": 32}
    surrogate |= {"width": 8, "learning_rate": 1e-2, "verify": 3, "verify_every": 4}
    method = Dqn(steps=400, update_every=4, area_weight=5, surrogate=surrogate, **SMALL)
    search = searched(method)
    assert read_record(search.context.folder / SCORES_FILE)["scores"]["area_correlation"] > 0.9
    assert set(np.diff(curve(search, "evaluations")).tolist()) == {0, 3}
    assert 60 <= len(search.archive) - 4 * 3 <= 61

    name = Samples.of(method).name
    assert Samples.named(name) == Samples.of(method)
    samples = read_samples(search.context.datasets[name], 12)
    assert len({tree.key for tree, _ in samples}) == 60
    areas = [points[0, 0] for _, points in samples]
    assert areas == [tree.counts.sum(axis=1) @ [4, 3] for tree, _ in samples]
    assert search.archive.points()[-12:, 0].mean() < np.quantile(areas, 0.25)
