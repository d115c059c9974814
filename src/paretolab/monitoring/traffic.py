"""Fitting the motion model to a site's earlier tracks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from paretolab.errors import InputError
from paretolab.monitoring.belief.motion import (
    CELL,
    CELL_ROW,
    CUT,
    LEAVES,
    WAITS,
    Bandwidths,
    Index,
    Motion,
    Stays,
    Traffic,
    cell_keys,
)
from paretolab.monitoring.belief.particle_filter import ParticleFilter
from paretolab.monitoring.belief.replays import GONE
from paretolab.monitoring.conditions import Conditions
from paretolab.monitoring.constants import MEMORY, RADIUS, SENSING_INTERVAL
from paretolab.monitoring.settings import MonitoringProblem
from paretolab.monitoring.world.scenarios import Site, Track
from paretolab.monitoring.world.windows import earlier_tracks

MOST_SAMPLES = 500_000
"""A longer record gets a longer step, and past `_LONGEST_STEP` only its latest part is kept."""
_LONGEST_STEP = 0.8
_ENTRY_DISTANCE, _ENTRY_TIME = 0.02, 2.0
"""The index has an entry each time that a target has gone this far, or waited this long."""
_MOST_IN_A_CELL = 64

_FORECASTS = 300
_HORIZONS = (1.0, 2.5, 5.0)
_LIMITS = Bandwidths(0.01, 0.02, 0.02, 0.02, 0.01, 0.003), Bandwidths(0.1, 2, 2, 0.6, 0.5, 10)
_LEAST_GAIN = 0.003
"""In the forecasts' mean log score. A smaller one is as likely noise."""


class _Span(NamedTuple):
    track: Track
    begins: float
    ends: float
    ending: int


def learned_motion(problem: MonitoringProblem, site: Site) -> Motion:
    """From the training part of the record alone."""
    motion = fit_motion(earlier_tracks(problem, site), site.conditions)
    return replace(motion, placement=site.projection.placement)


def fit_motion(tracks: Sequence[Track], conditions: Conditions) -> Motion:
    """The record runs from time 0 to the tracks' last."""
    until = max((float(track.times[-1]) for track in tracks), default=0.0)
    spans = [span for track in tracks for span in _spans(track, until, conditions)]
    if not spans:
        raise InputError(
            "'motion: learned' has no earlier tracks to learn from. It needs a 'window' in the "
            "problem, and targets in the part of the record that 'split' gives to training."
        )
    step, since = _sampling(spans, until)
    spans = [s._replace(begins=max(s.begins, since)) for s in spans if s.ends > since]
    stays = _stays(spans, step)
    stay = np.repeat(np.arange(len(spans), dtype=np.int32), stays.last - stays.first + 1)
    moves = np.abs(np.diff(stays.points, prepend=0)).astype(float)
    moves[stays.first] = 0
    arriving = (stays.begins > since) & conditions.come_and_go
    motion = Motion(
        step=step,
        until=until,
        stays=stays,
        index=_index(stays, stay, moves, step),
        traffic=_traffic(stays, moves, arriving, step, until - since),
        bandwidths=Bandwidths(),
    )
    return _calibrated(motion, conditions)


def _spans(track: Track, until: float, conditions: Conditions) -> list[_Span]:
    first, last = float(track.times[0]), float(track.times[-1])
    # The record may have ended before its next row was due.
    cut = last + 2 * np.diff(track.times[-6:]).max(initial=0) >= until
    if conditions.come_and_go and track.stays is not None:
        spans = [
            _Span(track, max(begins, 0), min(ends, last), CUT if cut and ends >= last else LEAVES)
            for begins, ends in track.stays.tolist()
        ]
    else:  # it waits before its first row and after its last
        ends = last if cut else min(last + MEMORY, until)
        spans = [_Span(track, max(first - MEMORY, 0), ends, CUT if cut else WAITS)]
    return [span for span in spans if span.ends > span.begins]


def _sampling(spans: list[_Span], until: float) -> tuple[float, float]:
    """The time between samples, and that from which the record is kept."""
    begins, ends = np.array([(span.begins, span.ends) for span in spans]).T
    step = float(np.clip((ends - begins).sum() / MOST_SAMPLES, SENSING_INTERVAL, _LONGEST_STEP))

    def surplus(since: float) -> float:
        return float(np.maximum(ends - np.maximum(begins, since), 0).sum() / step - MOST_SAMPLES)

    return step, 0.0 if surplus(0) < 1 else brentq(surplus, 0, until)


def _stays(spans: list[_Span], step: float) -> Stays:
    counts = np.array([round((span.ends - span.begins) / step) + 1 for span in spans])
    points = [
        span.track.at(np.minimum(span.begins + step * np.arange(count), span.ends))
        for span, count in zip(spans, counts, strict=True)
    ]
    return Stays(
        np.concatenate(points).astype(np.complex64),
        counts.cumsum() - counts,
        counts.cumsum() - 1,
        np.array([span.begins for span in spans], float),
        np.array([span.ending for span in spans], np.int8),
    )


def _index(stays: Stays, stay: np.ndarray, moves: np.ndarray, step: float) -> Index:
    """Thinned, so that neither moored targets nor a busy lane crowd out the others."""
    progress = np.floor(np.cumsum(np.maximum(moves / _ENTRY_DISTANCE, step / _ENTRY_TIME)))
    sample = np.union1d(np.flatnonzero(np.diff(progress)) + 1, stays.first)
    dwell = step * np.diff(sample, append=len(stay))
    keys = cell_keys(stays.points[sample].astype(complex))
    order = np.lexsort((np.random.default_rng(0).random(len(keys)), keys))
    cells, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    kept = np.minimum(counts, _MOST_IN_A_CELL)
    order = order[np.arange(len(order)) - starts.repeat(counts) < _MOST_IN_A_CELL]
    return Index(
        cells,
        np.append(0, kept.cumsum()),
        sample[order].astype(np.int32),
        stay[sample[order]],
        (counts / kept).repeat(kept).astype(np.float32),
        dwell[order].astype(np.float32),
    )


def _traffic(
    stays: Stays, moves: np.ndarray, arriving: np.ndarray, step: float, duration: float
) -> Traffic:
    dwell, arrivals = np.full(len(moves), step), np.zeros(len(moves))
    dwell[stays.first] = dwell[stays.last] = step / 2
    arrivals[stays.first] = arriving
    # A straight track that enters a disc crosses pi r / 2 of it on average.
    values = [dwell, arrivals + moves / (np.pi * RADIUS / 2)]
    own, cell = np.unique(cell_keys(stays.points.astype(complex)), return_inverse=True)
    rings = np.arange(-round(RADIUS / CELL), round(RADIUS / CELL) + 1)
    disc = (rings[:, None] * CELL_ROW + rings)[np.hypot(rings[:, None], rings) <= rings[-1]]
    cells, around = np.unique((own[:, None] + disc).ravel(), return_inverse=True)
    sums = (np.bincount(around, np.bincount(cell, value).repeat(len(disc))) for value in values)
    return Traffic(cells, *((total / duration).astype(np.float32) for total in sums))


def _calibrated(motion: Motion, conditions: Conditions) -> Motion:
    """With the bandwidths that best forecast the earlier tracks, by a search of one at a time."""
    forecasts = _Forecasts(motion, conditions)
    best = forecasts.score(motion)
    for factor in (2.0, 1.4):
        for name, least, most in zip(Bandwidths._fields, *_LIMITS, strict=True):
            for change in (factor, 1 / factor):
                start = motion
                while least <= (value := getattr(motion.bandwidths, name) * change) <= most:
                    trial = replace(motion, bandwidths=motion.bandwidths._replace(**{name: value}))
                    if (score := forecasts.score(trial)) < best + _LEAST_GAIN:
                        break
                    motion, best = trial, score
                if motion is not start:
                    break
    return motion


class _Forecasts:
    """Sightings of the earlier tracks such as a patrol makes, each held out of the model."""

    def __init__(self, motion: Motion, conditions: Conditions) -> None:
        rng, stays, index = np.random.default_rng(0), motion.stays, motion.index
        self._conditions = replace(conditions, announced=False)
        entry = rng.choice(
            len(index.sample), _FORECASTS, p=index.stands_for / index.stands_for.sum(dtype=float)
        )
        sample, stay = index.sample[entry], index.stay[entry]
        first, last, ending = stays.first[stay], stays.last[stay], stays.ending[stay]
        self._time = stays.begins[stay] + (sample - first) * motion.step

        def at(lag: np.ndarray | float) -> np.ndarray:
            then = np.clip(sample + lag / motion.step, first, last)
            return np.asarray(np.interp(then, np.arange(len(stays.points)), stays.points))

        # The visit before, an earlier sensing of the same visit, and now. Some lack one or both.
        lags = np.stack([rng.uniform(1, 5, _FORECASTS), np.full(_FORECASTS, SENSING_INTERVAL)])
        made = (rng.random(lags.shape) < [[0.8], [0.5]]) & (sample - lags / motion.step >= first)
        self._sightings = [(lag, at(-lag), own) for lag, own in zip(lags, made, strict=True)]
        self._sightings.append((np.zeros(_FORECASTS), at(0), np.ones(_FORECASTS, bool)))
        self._truths = []
        for horizon in _HORIZONS:
            over = sample + horizon / motion.step > last
            truth = np.where(over & (ending == LEAVES), GONE, at(horizon))
            self._truths.append((truth, ~(over & (ending == CUT))))

    def score(self, motion: Motion) -> float:
        """The mean logarithm of the weight that the particle filter puts near the truth."""
        particle_filter = ParticleFilter(1, _FORECASTS, self._conditions, motion)
        assert particle_filter.replays
        particle_filter.replays.hold_out(0, self._time, self._time + MEMORY)
        row, known = np.zeros(1, np.int64), np.zeros(_FORECASTS, bool)
        for lag, where, made in self._sightings:
            new, again = np.flatnonzero(made & ~known), np.flatnonzero(made & known)
            particle_filter.begin(0, new, where[new], -lag[new])
            particle_filter.sight(0 * again, again, where[again], -lag[again])
            known |= made
        total = 0.0
        for horizon, (truth, recorded) in zip(_HORIZONS, self._truths, strict=True):
            apart = np.abs(particle_filter.particles(row, np.array([horizon]))[0] - truth[:, None])
            near = np.vecdot(particle_filter.weights[0], np.exp(-np.square(apart / RADIUS)))
            total += float(np.log(0.01 + near) @ recorded)
        return total / (_FORECASTS * len(_HORIZONS))
