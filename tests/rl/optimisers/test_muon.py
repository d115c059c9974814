import torch

from paretolab.rl.optimisers.muon import orthogonalised
from paretolab.rl.optimisers.optimiser import Optimiser


def test_orthogonalising_keeps_singular_vectors_and_levels_their_values():
    torch.manual_seed(0)
    matrices = torch.randn(3, 16, 40) * torch.logspace(0, 0.5, 16)[:, None]
    u, _, v = torch.linalg.svd(matrices, full_matrices=False)
    inner = u.mT @ orthogonalised(matrices) @ v.mT
    values = inner.diagonal(dim1=1, dim2=2)
    assert values.min() > 0.6 and values.max() < 1.25
    torch.testing.assert_close(inner, values.diag_embed(), atol=1e-3, rtol=0)


def test_muon_fits_a_tall_and_a_wide_matrix_and_their_biases():
    torch.manual_seed(0)
    student = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.Linear(32, 16))
    x = torch.randn(64, 16)
    y = torch.nn.Linear(16, 16)(x).detach()
    optimiser = Optimiser(student, 0.02, "muon", max_norm=1)
    for step in range(150):
        optimiser.set_learning_rate(0.02 * (1 - step / 150))
        optimiser.step(loss := (student(x) - y).square().mean())
    assert loss < 1e-4 * y.var()
