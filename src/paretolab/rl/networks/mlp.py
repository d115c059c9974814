"""`CompiledMlps` as a torch module, for autograd and for other devices than the CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from paretolab.rl.compiled.mlp import CompiledMlps, parts_of
from paretolab.rl.compiled.mlp_kernels import EPSILON


class Mlps(nn.Module):
    """Independent networks with hidden layers of Linear, LayerNorm and ReLU, then a Linear.

    All parameters are one tensor with a row for each member, so that optimising, clipping and
    averaging them take one operation each.
    """

    def __init__(self, members: int, sizes: Sequence[int], rng: np.random.Generator) -> None:
        super().__init__()
        self.sizes = list(sizes)
        self.flat = nn.Parameter(torch.from_numpy(CompiledMlps.drawn(members, sizes, rng).flat))

    @classmethod
    def copy_of(cls, networks: CompiledMlps) -> "Mlps":
        module = cls(len(networks.flat), networks.sizes, np.random.default_rng(0))
        module.flat.data = torch.tensor(networks.flat)
        return module

    def on_cpu(self) -> CompiledMlps:
        return CompiledMlps(self.sizes, self.flat.detach().cpu().numpy())

    def named(self) -> dict[str, Tensor]:
        """Views of `flat`. A weight is (members, inputs, outputs)."""
        parts = parts_of(self.sizes).items()
        return {name: self.flat[:, at].view(-1, *shape) for name, (at, shape) in parts}

    def forward(self, x: Tensor) -> Tensor:
        """(members, batch, inputs), or (batch, inputs) for all, gives (members, batch, outputs)."""
        named = self.named()
        for layer in range(len(self.sizes) - 1):
            x = x @ named[f"{layer}.weight"] + named[f"{layer}.bias"]
            if f"{layer}.norm_weight" in named:
                x = nn.functional.layer_norm(x, x.shape[-1:], eps=EPSILON)
                x = (x * named[f"{layer}.norm_weight"] + named[f"{layer}.norm_bias"]).relu()
        return x
