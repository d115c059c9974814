"""Cross-fitting: a fit for each fold, which never sees that fold's groups."""

import numpy as np

from paretolab.errors import InputError
from paretolab.ope.episodes import Episodes, Floats, Ints

_POOL = 2**20


class Folds:
    def __init__(self, episodes: Episodes, wanted: int, rng: np.random.Generator) -> None:
        if episodes.group_count < 2:
            raise _too_few()
        self.count = min(wanted, episodes.group_count)
        self.of_episode: Ints = rng.permutation(episodes.group_count)[episodes.group] % self.count
        self.of_row: Ints = self.of_episode[episodes.episode]

    def pool(self, fold: int, weight: Floats, wanted: int) -> Ints:
        """Rows of the other folds, each about as often as its weight says. Drawing from this
        is much quicker than drawing by weight."""
        totals = np.cumsum(weight * (self.of_row != fold))
        if not totals[-1] > 0:
            raise _too_few()
        size = max(min(wanted, _POOL), 4 * len(weight))
        rows: Ints = np.searchsorted(totals, (np.arange(size) + 0.5) * (totals[-1] / size))
        return rows


def _too_few() -> InputError:
    return InputError(
        "Too few episodes or groups have usable steps to cross-fit a model. Use a larger log, or "
        "in a study raise ope_share or set it to 0."
    )
