import numpy as np
import torch

from paretolab.rl.exploration import Distillation, novelty_bonus


def test_rnd_and_noveld_bonuses():
    now, following = torch.tensor([10.0, 0.0]), torch.tensor([3.0, 4.0])
    assert novelty_bonus(now, following, 0.0, 0.5).tolist() == [1.5, 2]
    assert novelty_bonus(now, following, 0.1, 0.5).tolist() == [1, 2]


def test_visited_states_lose_their_novelty_until_a_reset():
    rng = np.random.default_rng(0)
    distillation = Distillation(8, 1e-2, torch.device("cpu"), rng)
    visited, unseen = torch.eye(8).split(4)
    error = distillation.predictor(visited) - distillation.fixed(visited)
    at_first, fixed = distillation.novelty(visited), distillation.fixed(visited)
    assert torch.allclose(at_first, error.norm(dim=1) ** 2)

    for _ in range(150):
        distillation.update(visited)
    assert distillation.novelty(visited).max() < 0.01 * distillation.novelty(unseen).min()
    distillation.reset(rng)
    assert distillation.novelty(visited).mean() > 0.3 * at_first.mean()
    assert torch.equal(distillation.fixed(visited), fixed)
