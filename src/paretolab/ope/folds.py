"""Cross-fitting: a network for each fold, which never sees that fold's groups."""

import numpy as np
import torch
from torch import Tensor

from paretolab.ope.episodes import Episodes, Flags, Ints
from paretolab.study.errors import InputError


class Folds:
    def __init__(self, episodes: Episodes, wanted: int, usable: Flags, seed: int) -> None:
        self.count = min(wanted, episodes.group_count)
        self.of_episode: Ints = episodes.group_rank(seed) % self.count
        self.of_row: Ints = self.of_episode[episodes.episode]
        self._rows = [np.flatnonzero(usable & (self.of_row != k)) for k in range(self.count)]
        if not all(map(len, self._rows)):
            raise InputError(
                "Too few episodes or groups have usable steps to cross-fit a model. Use a larger "
                "log, raise ope_share, or set it to 0."
            )

    def sample(self, batch_size: int, rng: np.random.Generator) -> Tensor:
        """(folds, batch): for each fold, usable rows of the other folds."""
        return torch.as_tensor(
            np.stack([rows[rng.integers(len(rows), size=batch_size)] for rows in self._rows])
        )
