"""A kind of problem that the package does not know goes through every stage."""

from typing import Literal

import numpy as np
import pytest
from chains import Chain

from paretolab.offline.domain import Offline
from paretolab.offline.methods import Uniform
from paretolab.offline.problems.problem import OfflineProblem
from paretolab.study.settings import Settings

CHAIN = Chain(slip=0.2)


def table(policy):
    return policy.probabilities(np.eye(4), np.ones((4, 2), bool))


class ChainSimulation:
    def fresh_episodes(self, policy, count, horizon, rng):
        chain = Chain(slip=0.2)
        chain.behaviour = table(policy)
        return chain.log(count)

    def returns_from(self, policy, obs, allowed, horizon, discount, rng):
        return np.full(len(obs), CHAIN.value(table(policy)))

    def draw(self, folder, episodes):
        pass


class ChainProblem(OfflineProblem):
    kind: Literal["chain"]

    def describe(self):
        return "Walk along a chain"

    def costs(self):
        return [0.0, 2.0]

    def time_limit(self):
        return 6

    def simulator_settings(self):
        return Settings()

    def simulated_log(self, role):
        return CHAIN.log(2000 if role == "base" else 8)

    def simulation(self):
        return ChainSimulation()

    def checked(self, log, note):
        return log.episodes

    def for_comparison(self, log, action_count):
        return log.episodes


class ChainStudy(Offline):
    problem: ChainProblem


def test_it_is_scored_and_estimated_in_its_own_simulator(bench):
    problem = {"kind": "chain", "ope_share": 0.9}
    off_policy = {"estimators": ["fqe"], "resamples": 20}
    study = bench(problem, ChainStudy, discount=0.9, fresh_targets=2000, off_policy=off_policy)
    exact, scores = CHAIN.value(np.full((4, 2), 0.5)), study.evaluate(Uniform())
    assert scores["fresh-targets", "return"] == pytest.approx(exact, abs=0.1)
    assert scores["fresh-targets", "action_cost"] == pytest.approx(1, abs=0.05)
    estimate = study.ope(Uniform())["fqe"]
    assert (estimate.value, estimate.true_value) == pytest.approx((exact, exact), abs=0.1)
    assert study.study.reference_point({})["action_cost"] == pytest.approx(2.2)
