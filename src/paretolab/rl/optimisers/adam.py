"""Torch's fused AdamW, for parameters that lie in one tensor.

It is called as a function, because making any `torch.optim.Optimizer` imports torch's compiler,
which would add over a second and 70 MB to every job.
"""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from paretolab.rl.optimisers.schedules import annealed


def adamw_step(
    parameter: Tensor,
    gradient: Tensor,
    first: Tensor,
    second: Tensor,
    steps_before: int,
    learning_rate: float,
    *,
    weight_decay: float = 0.0,
    betas: tuple[float, float] = (0.9, 0.999),
    epsilon: float = 1e-8,
) -> None:
    """Change `parameter`, and the running means of the gradient and of its square, in place."""
    adamw(
        [parameter],
        [gradient],
        [first],
        [second],
        [],
        [torch.full((), steps_before, dtype=torch.float32, device=parameter.device)],
        fused=True,
        amsgrad=False,
        beta1=betas[0],
        beta2=betas[1],
        lr=learning_rate,
        weight_decay=weight_decay,
        eps=epsilon,
        maximize=False,
    )


class AdamW(nn.Module):
    """Each row's gradient is first clipped to `max_norm` by itself.

    Given a `last_step`, the learning rate falls to 0 over the second half of the steps. The
    buffers' names are keys in checkpoints.
    """

    first: Tensor
    second: Tensor
    steps: Tensor

    def __init__(
        self,
        parameter: Tensor,
        learning_rate: float,
        weight_decay: float = 0.0,
        max_norm: float | None = None,
        last_step: int | None = None,
    ) -> None:
        super().__init__()
        self.learning_rate, self._last_step = learning_rate, last_step
        self._weight_decay, self._max_norm = weight_decay, max_norm
        # Detached, so that the parameter is not saved with this module's state as well.
        self._parameter = parameter.detach()
        self.register_buffer("first", torch.zeros_like(self._parameter))
        self.register_buffer("second", torch.zeros_like(self._parameter))
        self.register_buffer("steps", torch.tensor(0))

    def step(self, gradient: Tensor) -> None:
        if self._max_norm:
            gradient = clipped(gradient, self._max_norm)
        steps = int(self.steps.add_(1))
        adamw_step(
            self._parameter,
            gradient,
            self.first,
            self.second,
            steps - 1,
            annealed(self.learning_rate, steps, self._last_step),
            weight_decay=self._weight_decay,
        )


def clipped(gradient: Tensor, max_norm: float) -> Tensor:
    """With each row scaled down to at most `max_norm`."""
    norms: Tensor = torch.linalg.vector_norm(gradient, dim=-1, keepdim=True)
    return gradient * (max_norm / norms.clamp_(min=max_norm))
