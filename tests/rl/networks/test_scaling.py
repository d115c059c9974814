import numpy as np

from paretolab.rl.networks.scaling import Scaling


def test_scaling_keeps_detail_under_an_offset_and_survives_a_constant():
    obs = np.array([[1e9 + 1, 0.1], [1e9 + 3, 0.1], [1e9 + 2, 0.1]])
    scaled = Scaling.of(obs)(obs)
    np.testing.assert_allclose(scaled, [[-(1.5**0.5), 0], [1.5**0.5, 0], [0, 0]], atol=1e-6)
