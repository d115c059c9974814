"""The benchmark's problem, whose exact values are published."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from paretolab.ope.settings import EstimationSettings


@pytest.mark.slow
def test_fqe_orders_five_mixtures_of_the_optimal_policy_and_the_behaviour_policy(public_data):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/ope_sepsis.py"))
    sepsis = script["Sepsis"](public_data / "icu-sepsis/dynamics.npz")
    assert sepsis.value(sepsis.clinicians) == pytest.approx(0.78184, abs=1e-5)
    assert sepsis.value(sepsis.optimal) == pytest.approx(0.87514, abs=1e-5)

    log = sepsis.log(50_000, np.random.default_rng(10))
    settings = EstimationSettings(estimators=["fqe"], resamples=20)
    found = [sepsis.assess(log, s, settings).estimates["fqe"].value for s in script["SHARES"]]
    assert found == sorted(found)
    assert found == pytest.approx(
        [sepsis.value(sepsis.mixed(s)) for s in script["SHARES"]], abs=0.02
    )
