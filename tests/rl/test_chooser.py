import numpy as np
import pytest

from paretolab.rl.chooser import Chooser


def test_chooser_learns_a_choice_that_depends_on_what_it_sees():
    rng, sights = np.random.default_rng(0), np.eye(2)
    chooser = Chooser(2, 1, 3, 1e-2, rng)
    assert chooser.chances(sights[0])[0] == pytest.approx([1 / 3] * 3)
    for i in rng.integers(2, size=300):
        pick = rng.choice(3, p=chooser.chances(sights[i])[0])
        chooser.learn(sights[i], np.array([pick]), float(pick == 2 * i))
    assert chooser.chances(sights[0])[0, 0] > 0.9
    assert chooser.chances(sights[1])[0, 2] > 0.9
