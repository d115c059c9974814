import time

import numpy as np
import pytest

from paretolab.storage.checkpoint import Checkpoint, Interrupted
from paretolab.storage.recorder import Recorder
from paretolab.study.context import Context


def save(path, state):
    recorder = Recorder()
    recorder.log(np.int64(3), {"loss": np.float64(0.1)})
    checkpoint = Checkpoint(path, "same", recorder)
    checkpoint.stop_requested = True
    with pytest.raises(Interrupted):
        checkpoint.offer(lambda: state)


def test_state_and_curves_come_back_as_they_were(tmp_path):
    rng = np.random.default_rng(1)
    plain = {"rng": rng.bit_generator.state, "keys": {(1, 2): [None, "a", 0.1]}}
    save(tmp_path / "c", plain | {"array": np.arange(6, dtype=np.int8).reshape(2, 3).T})
    recorder = Recorder()
    state = Checkpoint(tmp_path / "c", "same", recorder).load()
    array = state.pop("array")
    assert (array.dtype, array.tolist()) == (np.int8, [[0, 3], [1, 4], [2, 5]])
    assert state == plain
    assert recorder.rows == [(3, {"loss": 0.1})]


@pytest.mark.parametrize(
    ("fingerprint", "damage"),
    [
        ("other", lambda content: content),
        ("same", lambda content: content[:-9]),
        ("same", lambda content: content[:-1] + bytes([content[-1] ^ 1])),
        ("same", lambda content: b""),
    ],
)
def test_unusable_checkpoint_is_set_aside(tmp_path, caplog, fingerprint, damage):
    path = tmp_path / "c"
    save(path, {"array": np.ones(4)})
    path.write_bytes(damage(path.read_bytes()))
    assert Checkpoint(path, fingerprint, Recorder()).load() is None
    assert [file.name for file in tmp_path.iterdir()] == ["c.set-aside"]
    assert "cannot resume" in caplog.text


def test_a_long_standalone_call_leaves_nothing_for_the_next_to_resume(tmp_path, monkeypatch):
    checkpoint, later = Context.standalone(tmp_path / "run").checkpoint, time.monotonic() + 3600
    monkeypatch.setattr(time, "monotonic", lambda: later)
    checkpoint.offer(lambda: {"step": 5})
    assert Context.standalone(tmp_path / "run").checkpoint.load() is None
