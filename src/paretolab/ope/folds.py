"""Cross-fitting: a network for each fold, which never sees that fold's groups."""

import numpy as np
import torch
from torch import Tensor

from paretolab.ope.episodes import Episodes, Floats, Ints
from paretolab.study.errors import InputError


class Folds:
    def __init__(self, episodes: Episodes, wanted: int, weight: Floats, seed: int) -> None:
        """Rows are drawn in proportion to `weight`."""
        self.count = min(wanted, episodes.group_count)
        self.of_episode: Ints = episodes.group_rank(seed) % self.count
        self.of_row: Ints = self.of_episode[episodes.episode]
        self._rows = [np.flatnonzero((weight > 0) & (self.of_row != k)) for k in range(self.count)]
        if not all(map(len, self._rows)):
            raise InputError(
                "Too few episodes or groups have usable steps to cross-fit a model. Use a larger "
                "log, raise ope_share, or set it to 0."
            )
        self._totals = [weight[rows].cumsum() for rows in self._rows]

    def sample(self, batch_size: int, rng: np.random.Generator) -> Tensor:
        """(folds, batch): for each fold, rows of the other folds."""
        drawn = [
            rows[np.searchsorted(totals, rng.random(batch_size) * totals[-1])]
            for rows, totals in zip(self._rows, self._totals, strict=True)
        ]
        return torch.as_tensor(np.stack(drawn))
