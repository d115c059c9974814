"""Adam, RMSprop or Muon for any module, with all its parameters moved into one tensor."""

from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.optim.rmsprop import rmsprop

from paretolab.rl.optimisers.adam import AdamW, clipped
from paretolab.rl.optimisers.muon import Muon


class RmsProp(nn.Module):
    """Torch's, with its defaults. It is called as a function for the same reason as AdamW."""

    second: Tensor

    def __init__(self, parameter: Tensor, learning_rate: float) -> None:
        super().__init__()
        self._parameter, self.learning_rate = parameter.detach(), learning_rate
        self.register_buffer("second", torch.zeros_like(self._parameter))

    def step(self, gradient: Tensor) -> None:
        rmsprop(
            [self._parameter],
            [gradient],
            [self.second],
            [],
            [],
            [torch.zeros(())],
            foreach=False,
            lr=self.learning_rate,
            alpha=0.99,
            eps=1e-8,
            weight_decay=0.0,
            momentum=0.0,
            centered=False,
        )


class Optimiser:
    """A step costs a few operations however many layers there are. Move the module to its device
    first: afterwards its parameters are views of the optimiser's tensor."""

    def __init__(
        self,
        module: nn.Module,
        learning_rate: float,
        kind: Literal["adam", "rmsprop", "muon"] = "adam",
        clamp: float | None = None,
        max_norm: float | None = None,
    ) -> None:
        self._module, self._kind, self._clamp, self._max_norm = module, kind, clamp, max_norm
        self._parameters = list(module.parameters())
        self._flat = torch.cat([p.detach().flatten() for p in self._parameters])
        views = self._flat.split([p.numel() for p in self._parameters])
        for parameter, view in zip(self._parameters, views, strict=True):
            parameter.data = view.view_as(parameter)
        self._learning_rate = learning_rate
        self._rule = self._new_rule()

    def step(self, loss: Tensor) -> None:
        """Descend the gradient of `loss`, with its norm and then each entry limited first."""
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        gradient = torch.cat([part.flatten() for part in parts])
        if self._max_norm:
            gradient = clipped(gradient, self._max_norm)
        self._rule.step(gradient.clamp_(-self._clamp, self._clamp) if self._clamp else gradient)

    def forget(self) -> None:
        """Drop the running averages of the gradient."""
        self._rule = self._new_rule()

    def set_learning_rate(self, learning_rate: float) -> None:
        self._learning_rate = self._rule.learning_rate = learning_rate

    def state(self) -> dict[str, Any]:
        """The module's weights too."""
        return {
            "module": dict(self._module.state_dict()),
            "rule": dict(self._rule.state_dict()),
            "learning_rate": self._learning_rate,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.set_learning_rate(state["learning_rate"])
        self._module.load_state_dict(state["module"])
        self._rule.load_state_dict(state["rule"])

    def _new_rule(self) -> AdamW | RmsProp | Muon:
        if self._kind == "muon":
            return Muon(self._flat, self._learning_rate, [p.shape for p in self._parameters])
        return (AdamW if self._kind == "adam" else RmsProp)(self._flat, self._learning_rate)
