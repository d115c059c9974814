import numpy as np

from paretolab.rl.replay import Replay, sample_mixed


def holding(values, capacity=3):
    replay = Replay(capacity)
    for value in values:
        replay.add(x=value, pair=[value, -value])
    return replay


def test_replay_keeps_the_latest_transitions_whole():
    batch = holding(range(5)).sample(200, np.random.default_rng(0))
    assert set(batch["x"]) == {2, 3, 4}
    assert (batch["pair"][:, 1] == -batch["x"]).all()


def test_restored_replay_overwrites_the_oldest_next():
    replay = Replay(3)
    replay.restore(holding(range(4)).state())
    replay.add(x=4, pair=[4, -4])
    assert set(replay.sample(200, np.random.default_rng(0))["x"]) == {2, 3, 4}


def test_mixed_batch_has_the_given_proportions_unless_a_replay_is_empty():
    rng, real = np.random.default_rng(0), holding([0])
    assert np.bincount(sample_mixed([real, holding([1])], [1, 4], 64, rng)["x"]).tolist() == [
        13,
        51,
    ]
    assert sample_mixed([real, holding([])], [1, 4], 64, rng)["x"].tolist() == [0] * 64
