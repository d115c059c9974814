"""A particle filter: where each target may be now, from the same measurements as the belief.

The Gaussian process has no notion of velocity. Here each sighting starts a set of particles, which
wander on from the target's last known velocity, and each miss discounts the particles within range.
"""

import numpy as np

from paretolab.monitoring.arrays import ArrayState
from paretolab.monitoring.constants import RADIUS

PARTICLES = 64
_STEP, _STEPS = 0.004, 1024
"""Each particle's path is a table of points this far apart. At its end, a particle starts again."""
_MEAN_LEG, _TURN_STD = 0.11, 1.1
_PRIOR_SPEED = 0.055
_MISSED_IN_RANGE = 0.03
"""What a miss leaves of a particle's weight. It is not 0, as each stands for others near it."""
_RECOVERY = 0.003
"""The share of the weight that is spread evenly again at each miss, so that a search goes on."""


def _wandering_paths(rng: np.random.Generator) -> np.ndarray:
    """(particles, steps), from 0 and at first along the x axis. They come in mirrored pairs."""
    half = PARTICLES // 2
    legs = rng.gamma(3, _MEAN_LEG / 3, (half, 100))
    legs[:, 0] *= (np.arange(half) + 0.5) / half * 4 / 3
    turns = rng.normal(0, _TURN_STD, legs.shape)
    turns[:, 0] = 0
    leg = np.stack([np.searchsorted(ends, np.arange(_STEPS) * _STEP) for ends in legs.cumsum(1)])
    steps = _STEP * np.exp(1j * np.take_along_axis(turns.cumsum(1), leg, 1))
    paths = steps.cumsum(1) - steps
    return np.concatenate([paths, paths.conj()]).astype(np.complex64)


_PATHS = _wandering_paths(np.random.default_rng(0))
_HEADING_NOISE = np.random.default_rng(1).permutation(np.linspace(-1, 1, PARTICLES, endpoint=False))
_SPEED_NOISE = np.random.default_rng(2).permutation(np.linspace(-1, 1, PARTICLES))


class ParticleFilter(ArrayState):
    """Every array starts with (episodes, targets)."""

    def __init__(self, episodes: int, targets: int) -> None:
        shape = episodes, targets
        self.seen_at = np.zeros(shape, complex)
        self.seen_time = np.zeros(shape)
        self.speed = np.zeros(shape)
        self.surprise = np.zeros(shape)
        """Minus the logarithm of the chance of all the misses since the last sighting."""
        self.weights = np.zeros((*shape, PARTICLES), np.float32)
        self.headings = np.zeros((*shape, PARTICLES), np.complex64)
        self.speeds = np.zeros((*shape, PARTICLES), np.float32)

    def start(self, row: int, positions: np.ndarray) -> None:
        self.seen_at[row], self.seen_time[row], self.surprise[row] = positions, 0, 0
        self.speed[row], self.weights[row] = _PRIOR_SPEED, 1 / PARTICLES
        self.headings[row] = np.exp(1j * np.pi * _HEADING_NOISE)
        self.speeds[row] = _PRIOR_SPEED * np.exp(0.7 * _SPEED_NOISE)

    def particles(self, rows: np.ndarray, time: np.ndarray) -> np.ndarray:
        """(rows, targets, particles)"""
        steps = ((time[:, None] - self.seen_time[rows]) / _STEP).astype(np.float32)
        along = (self.speeds[rows] * steps[..., None] + 0.5).astype(np.int32) & (_STEPS - 1)
        points = _PATHS.take(along + _STEPS * np.arange(PARTICLES)) * self.headings[rows]
        points += self.seen_at[rows, :, None].astype(np.complex64)
        # Reflected at the square's sides.
        return np.asarray(
            np.abs(1 - np.abs(1 - np.abs(points.view(np.float32)))).view(points.dtype)
        )

    def add(self, rows: np.ndarray, time: np.ndarray, where: np.ndarray, seen: np.ndarray) -> None:
        """Each target was either `seen` at `where`, or missed from there."""
        apart = np.abs(self.particles(rows, time) - where[..., None].astype(np.complex64))
        weights = self.weights[rows] * np.clip((apart / RADIUS - 0.8) / 0.35, _MISSED_IN_RANGE, 1)
        left = weights.sum(-1)
        self.weights[rows] = weights * ((1 - _RECOVERY) / left[..., None]) + _RECOVERY / PARTICLES
        self.surprise[rows] -= np.log(left)

        which, target = np.nonzero(seen)
        own = rows[which], target
        moved = where[which, target] - self.seen_at[own]
        far, elapsed = np.abs(moved), time[which] - self.seen_time[own]
        # A longer chord is a worse guide: it cuts corners, and the target has turned since.
        speed = far / elapsed * (1 + 1.5 * far)
        speed = np.where(elapsed < 0.35, speed, np.maximum(speed, 0.8 * self.speed[own]))
        doubt = np.minimum(0.1 + 14 * speed * elapsed, np.pi)
        self.headings[own] = np.exp(
            1j * (np.angle(moved)[:, None] + doubt[:, None] * _HEADING_NOISE)
        )
        self.speeds[own] = speed[:, None] * np.exp((0.1 + 0.15 * doubt[:, None]) * _SPEED_NOISE)
        self.seen_at[own], self.seen_time[own] = where[which, target], time[which]
        self.speed[own], self.surprise[own], self.weights[own] = speed, 0, 1 / PARTICLES
