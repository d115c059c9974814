"""The decoder as look-up tables, worked out once for each instance.

A state picks two rows: one for the node where the route stands, and one for its goal, which is the
first city of a tour or the level of the budget that is left. The rows' `glimpse` logits attend to
the allowed nodes, the attention weighs `values`, and the rows' `direct` terms are added.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from paretolab.routing import kernels
from paretolab.routing.problems.environment import Environment, State


class Tables(NamedTuple):
    glimpse: Tensor
    """(instances, rows, heads, nodes), at most 0."""
    values: Tensor
    """(instances, heads * nodes, outputs)"""
    direct: Tensor
    """(instances, rows, outputs)"""

    def outputs(self, environment: Environment, state: State, compiled: bool = True) -> Tensor:
        """(instances, ..., outputs). Each state needs an allowed node."""
        goal = state.first.flatten(1)
        if environment.has_budget:
            share = state.remaining.flatten(1) / environment.budget.clamp(min=1e-9)[:, None]
            goal = (share * kernels.BUDGET_LEVELS).long().clamp(0, kernels.BUDGET_LEVELS - 1)
        rows = torch.stack([state.current.flatten(1), environment.nodes + 1 + goal], -1)
        allowed = state.allowed.flatten(1, -2)
        out: Tensor
        if compiled and environment.device.type == "cpu":
            out = _Compiled.apply(*self, rows, allowed)  # type: ignore[no-untyped-call]
        else:
            logits = _summed(self.glimpse.flatten(2), rows).unflatten(2, self.glimpse.shape[2:])
            weights = torch.where(allowed.unsqueeze(2), logits, -torch.inf).softmax(-1)
            out = torch.baddbmm(_summed(self.direct, rows), weights.flatten(2), self.values)
        return out.view(*state.current.shape, -1)

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As the kernels take them."""
        return as_array(self.glimpse.detach().exp()), as_array(self.values), as_array(self.direct)


def as_array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


def _summed(table: Tensor, rows: Tensor) -> Tensor:
    # A product, because the gradient of indexing adds in no fixed order on a GPU.
    picked = table.new_zeros(*rows.shape[:2], table.shape[1]).scatter_(2, rows, 1.0)
    return picked @ table


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, glimpse: Tensor, values: Tensor, direct: Tensor, rows: Tensor, allowed: Tensor
    ) -> Tensor:
        tables, states = (
            Tables(glimpse, values, direct).arrays(),
            (as_array(rows), as_array(allowed)),
        )
        ctx.arrays = (*tables[:2], *states)
        return torch.from_numpy(kernels.forward(*tables, *states))

    @staticmethod
    def backward(ctx: Any, *d_out: Tensor) -> tuple[Tensor | None, ...]:
        factors, values, rows, allowed = ctx.arrays
        gradients = kernels.backward(factors, values, rows, allowed, as_array(d_out[0]))
        return *map(torch.from_numpy, gradients), None, None
