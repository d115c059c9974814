import itertools

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from paretolab.monitoring.world.roadmap import Roadmap
from paretolab.monitoring.world.scenarios import random_points, random_track
from paretolab.monitoring.world.tours import short_path


def test_roadmaps_keep_their_nearest_neighbours_and_are_repaired_only_when_broken():
    repaired = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points = random_points(rng, 60)
        if seed % 3 == 0:  # clusters too far apart to be each other's neighbours
            points = points / 10 + rng.choice([0, 0.9, 0.9j, 0.5 + 0.5j], 60)
        lengths = abs(points[:, None] - points)
        nearest = (lengths > 0) & (lengths <= np.sort(lengths)[:, 9:10])
        roadmap = Roadmap.nearest(points)
        assert (roadmap.edges >= nearest).all()
        broken = np.isinf(shortest_path(nearest)).any()
        assert (roadmap.edges != nearest).any() == broken
        repaired += broken
        expected = shortest_path(lengths * roadmap.edges)
        np.testing.assert_allclose(roadmap.distances, expected, atol=1e-5)
        for node, row in enumerate(roadmap.surroundings):
            assert row[0] == node
            assert roadmap.edges[node, row[1 : 1 + roadmap.degrees[node]]].all()
    assert repaired >= 20


def test_eigenvectors_of_a_ring_are_its_waves_whatever_the_edges_directions():
    ring = Roadmap(np.exp(2j * np.pi * np.arange(12) / 12), np.roll(np.eye(12, dtype=bool), 1, 1))
    vectors = ring.eigenvectors(32)
    averaged = (np.roll(vectors, 1, 0) + np.roll(vectors, -1, 0)) / 2
    waves = np.cos(2 * np.pi * np.array([1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6]) / 12)
    np.testing.assert_allclose(averaged[:, :11], vectors[:, :11] * waves, atol=1e-9)
    np.testing.assert_allclose((vectors**2).mean(0), [1] * 11 + [0] * 21)
    np.testing.assert_allclose(vectors.max(0), abs(vectors).max(0))


@pytest.mark.parametrize("closed", [False, True])
def test_short_paths_are_near_the_shortest(closed):
    orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, 7))])

    def length(points):
        return abs(np.diff(points)).sum(-1) + closed * abs(points[..., 0] - points[..., -1])

    ratios = []
    for seed in range(20):
        points = random_points(np.random.default_rng(seed), 7)
        order = short_path(points, closed)
        assert (orders == order).all(1).any()
        ratios.append(length(points[order]) / length(points[orders]).min())
    assert np.mean(ratios) < 1.02


def test_target_keeps_its_speed_and_turns_back_at_the_end():
    track = random_track(np.random.default_rng(0), 0.05)
    end = track.times[-1]
    speeds = abs(np.diff(track.at(np.arange(0, 3 * end, 0.01)))) / 0.01
    assert (np.median(speeds), speeds.max()) == pytest.approx((0.05, 0.05))
    assert track.at(np.array(end + 7)) == pytest.approx(track.at(np.array(end - 7)))
    assert 4.5 < 0.05 * end < 6.5
