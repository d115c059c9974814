"""AdamW for parameters that lie in one tensor."""

import math

import torch
from torch import Tensor, nn

from paretolab.rl.optimisers.schedules import annealed

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


class AdamW(nn.Module):
    """Steps like `torch.optim.AdamW`, after clipping each row's gradient to `max_norm`.

    Given a `last_step`, the learning rate falls to 0 over the second half of the steps.
    Torch's own takes seconds to load its compiler, and as long for each step as a small network.
    """

    first: Tensor
    second: Tensor
    steps: Tensor

    def __init__(
        self,
        parameter: nn.Parameter,
        learning_rate: float,
        weight_decay: float = 0.0,
        max_norm: float | None = None,
        last_step: int | None = None,
    ) -> None:
        super().__init__()
        self.learning_rate, self._last_step = learning_rate, last_step
        self._weight_decay, self._max_norm = weight_decay, max_norm
        # In a tuple, so that the parameter is not saved with this module's state as well.
        self._held = (parameter,)
        self.register_buffer("first", torch.zeros_like(parameter))
        self.register_buffer("second", torch.zeros_like(parameter))
        self.register_buffer("steps", torch.tensor(0))

    @torch.no_grad()
    def step(self) -> None:
        """Use the parameter's gradient, and clear it."""
        (parameter,) = self._held
        gradient, parameter.grad = parameter.grad, None
        assert gradient is not None
        if self._max_norm:
            norms = torch.linalg.vector_norm(gradient, dim=-1, keepdim=True)
            gradient.mul_(self._max_norm / norms.clamp_(min=self._max_norm))
        steps = int(self.steps.add_(1))
        rate = annealed(self.learning_rate, steps, self._last_step)
        self.first.lerp_(gradient, 1 - _BETAS[0])
        self.second.lerp_(gradient.square_(), 1 - _BETAS[1])
        unbias = math.sqrt(1 - _BETAS[1] ** steps)
        root = torch.sqrt(self.second, out=gradient).add_(_EPSILON * unbias)
        if self._weight_decay:
            parameter.mul_(1 - rate * self._weight_decay)
        size = rate * unbias / (1 - _BETAS[0] ** steps)
        parameter.addcdiv_(self.first, root, value=-size)
