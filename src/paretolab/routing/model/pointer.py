"""The decoder's weights, and the tables that they make from an encoded instance."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from paretolab.routing.kernels import BUDGET_LEVELS
from paretolab.routing.model.architecture import Architecture
from paretolab.routing.model.encoder import initial_slopes
from paretolab.routing.model.tables import Tables
from paretolab.routing.problems.environment import Environment

_LOWEST_LOGIT = -30.0
"""Two such exponentials still multiply to a normal float."""
_BUDGET_KNOTS = 12
_KEY_SCALE, _SLOPE, _CORNER_SLOPE = 1.5, 3.0, 8.0


class Pointer(nn.Module):
    """Its outputs are a score for each node, if it scores `moves`, and then `features` more."""

    def __init__(
        self, rules: type[Environment], shape: Architecture, moves: bool, features: int
    ) -> None:
        super().__init__()
        width, self.heads = shape.width, shape.heads
        self.nowhere = nn.Parameter(torch.randn(width))
        self.knots = nn.Parameter(torch.randn(_BUDGET_KNOTS, width)) if rules.has_budget else None
        self.here, self.goal = (nn.Linear(width, 2 * width, bias=False) for _ in range(2))
        self.glimpse = nn.Linear(width, 2 * width, bias=False)
        self.key = nn.Linear(width, width, bias=False) if moves else None
        self.feature_keys = nn.Parameter(torch.randn(features, width)) if features else None
        self.slopes = nn.Parameter(initial_slopes(shape.heads)) if shape.distance_terms else None
        self.slope = nn.Parameter(torch.ones(())) if shape.distance_terms and moves else None
        # A tour is far easier to learn if it always starts in one corner. Left alone, the model
        # finds that out early or never.
        opens = shape.distance_terms and moves and not rules.has_depot
        self.corner = nn.Parameter(-torch.ones(2)) if opens else None

    def forward(self, environment: Environment, encoded: Tensor) -> Tables:
        count, nodes, width = encoded.shape
        places = torch.cat([encoded, self.nowhere.expand(count, 1, -1)], 1)
        goals = self.goal(places) if self.knots is None else self._budgets(environment)
        queries, direct = torch.cat([self.here(places), goals], 1).chunk(2, -1)
        glimpse_keys, values = (self._heads(part) for part in self.glimpse(encoded).chunk(2, -1))
        keys = [] if self.key is None else [self.key(encoded)]
        keys += [] if self.feature_keys is None else [self.feature_keys.expand(count, -1, -1)]
        key = torch.cat(keys, 1) * (_KEY_SCALE / width**0.5)

        logits = self._heads(queries) @ (glimpse_keys.mT * (self.heads / width) ** 0.5)
        direct = direct @ key.mT
        apart = pad(environment.spacings, (0, 0, 0, direct.shape[1] - nodes))
        if self.slopes is not None:
            logits = logits - self.slopes * apart[:, None]
        if self.slope is not None:
            direct = direct - self.slope * _SLOPE * pad(apart, (0, direct.shape[2] - nodes))
        if self.corner is not None:
            direct[:, nodes, :nodes] += environment.points @ (_CORNER_SLOPE * self.corner)
        logits = (logits - logits.detach().amax(-1, keepdim=True)).clamp(min=_LOWEST_LOGIT)
        return Tables(logits.transpose(1, 2), (values @ self._heads(key).mT).flatten(1, 2), direct)

    def _heads(self, x: Tensor) -> Tensor:
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)

    def _budgets(self, environment: Environment) -> Tensor:
        """Each level's embedding, a blend of those at lengths from 0 to 4."""
        assert self.knots is not None
        shares = (torch.arange(BUDGET_LEVELS, device=environment.device) + 0.5) / BUDGET_LEVELS
        roots = (environment.budget[:, None, None] * shares[:, None]).sqrt().clamp(max=2)
        offsets = roots * (_BUDGET_KNOTS - 1) / 2 - torch.arange(_BUDGET_KNOTS, device=roots.device)
        blended: Tensor = (-offsets.square()).softmax(-1) @ self.goal(self.knots)
        return blended
