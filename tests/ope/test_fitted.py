from dataclasses import replace

import numpy as np
import pytest

from paretolab.ope.folds import Folds
from paretolab.ope.fqe import fit_q
from paretolab.ope.logger_model import estimate_probabilities
from paretolab.ope.settings import FqeSettings


@pytest.mark.parametrize("horizon", [3, 12])
def test_fqe_finds_the_exact_value_at_horizons_short_of_and_past_the_logs(chain, horizon):
    log, rng = chain.log(300), np.random.default_rng(0)
    settings = FqeSettings(steps=500, hidden=[32, 32], learning_rate=0.01, batch_size=64)
    p, next_p = log.obs @ chain.target, log.next_obs @ chain.target
    value, low, high = fit_q(log, p, next_p, 0.9, horizon, settings, rng).interval(100, rng)
    assert value == pytest.approx(chain.value(chain.target, horizon), abs=0.1)
    assert low < value < high


def test_no_network_is_fitted_on_the_groups_that_it_values(chain):
    log = replace(chain.log(30), groups=np.array([str(i // 3) for i in range(30)], object))
    folds = Folds(log, 4, log.action * 1.0, seed=0)
    for fold, rows in enumerate(folds.sample(500, np.random.default_rng(0)).numpy()):
        seen, valued = set(log.group[log.episode[rows]]), set(log.group[folds.of_episode == fold])
        assert seen == set(range(10)) - valued
        assert (log.action[rows] == 1).all()


def test_the_loggers_probabilities_are_recovered(chain):
    log = chain.log(1500)
    assert abs(estimate_probabilities(log, 0) - log.behavior_prob).mean() < 0.02
    assert abs(0.5 - log.behavior_prob).mean() > 0.05
