"""Each node's recent frames, averaged over a few decisions at a time."""

import numpy as np

from paretolab.monitoring.arrays import ArrayState
from paretolab.monitoring.constants import MEMORY
from paretolab.monitoring.world.knowledge import Knowledge


class History(ArrayState):
    """A node has a frame for a stretch of decisions only if it was in view during that stretch."""

    def __init__(self, agent: Knowledge, frames: int, pool: int, shape: tuple[int, ...]) -> None:
        self._pool = pool
        self._recalled = frames
        places = len(agent.rows), agent.capacity.nodes, frames
        self.means = np.zeros((*places, *shape), np.float32)
        self.times = np.zeros(places, np.float32)
        self.counts = np.zeros(places, np.int16)

    def limit(self, decisions: int) -> None:
        """Recall only as much as a history of this length would."""
        self._recalled = -(-decisions // self._pool)

    def recall(
        self, agent: Knowledge, view: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The frames, their ages and whether they exist. Each starts (episodes, view, frames)."""
        own = agent.episodes[:, None], view
        exists = (self.counts[own] > 0) & (agent.decisions > 0)[:, None, None]
        if self._recalled < (frames := self.counts.shape[-1]):
            newest = (agent.decisions - 1) // self._pool
            exists &= ((newest[:, None] - np.arange(frames)) % frames < self._recalled)[:, None]
        ages = (agent.time[:, None, None].astype(np.float32) - self.times[own]) / MEMORY
        return self.means[own], ages * exists, exists

    def remember(self, agent: Knowledge, view: np.ndarray, frame: np.ndarray) -> None:
        """`frame` starts (episodes, view), and belongs to the decision that is being made."""
        if not (frames := self.counts.shape[-1]):
            return
        stretch, within = np.divmod(agent.decisions, self._pool)
        slot, starting = stretch % frames, within == 0
        self.counts[agent.episodes[agent.decisions == 0]] = 0
        self.counts[agent.episodes[starting], :, slot[starting]] = 0
        own = agent.episodes[:, None], view, slot[:, None]
        self.counts[own] += 1
        share = 1 / self.counts[own].astype(np.float32)
        self.times[own] = (1 - share) * self.times[own] + share * agent.time[:, None]
        share = share.reshape(share.shape + (1,) * (frame.ndim - 2))
        self.means[own] = (1 - share) * self.means[own] + share * frame
