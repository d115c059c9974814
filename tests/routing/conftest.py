import pytest
import torch
from random_routing import problem

from paretolab.routing.model.architecture import Architecture
from paretolab.routing.model.network import Model


@pytest.fixture
def untrained():
    def make(kind, **shape):
        torch.manual_seed(0)
        return Model(
            problem(kind), Architecture(**({"layers": 1, "width": 16, "heads": 2} | shape))
        ).eval()

    return make


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return torch.device(request.param)
