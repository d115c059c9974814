import pytest

from paretolab.storage.progress import Progress, ProgressWriter
from paretolab.storage.recorder import Recorder


def test_time_left_follows_the_pace_of_this_attempt(tmp_path):
    path = tmp_path / "progress.json"
    # It takes 50 s to start, resumes at step 200, and then does a step a second.
    recorder = Recorder(on_progress=ProgressWriter(path, iter([0, 50, 51, 150]).__next__))
    recorder.progress(200, 1000)
    assert str(Progress.read(path)) == "20%"
    recorder.progress(201, 1000)
    assert Progress.read(path).share == 0.2
    recorder.progress(300, 1000)
    assert Progress.read(path).seconds_left == pytest.approx(700)
    assert str(Progress.read(path)) == "30%, about 12 min left"
