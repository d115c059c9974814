"""On a clock that only the work moves, so each cost is known exactly."""

import pytest

from paretolab.study.context import Context
from paretolab.study.rehearsal import Rehearsal


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def loop(self, start_s, steps, step_s, end_s=0.0):
        def work(context):
            self.now += start_s
            for step in range(steps):
                try:
                    self.now += step_s * (10 if step == 0 else 1)
                    context.recorder.progress(step + 1, steps)
                except Exception:
                    pytest.fail("a user's handler held up the stop")
            self.now += end_s

        return work


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def new(tmp_path, clock):
    return lambda: Rehearsal(Context.standalone(tmp_path / "job"), tmp_path, clock)


def test_long_job_is_stopped_after_a_few_steps_and_counted_whole(new, clock):
    rehearsal = new()
    rehearsal.run(clock.loop(7, 100_000, 0.1))
    assert rehearsal.seconds == pytest.approx(7 + 0.9 + 10_000)
    assert clock.now < 12 and not rehearsal.has_results


def test_short_job_is_finished(new, clock):
    rehearsal = new()
    rehearsal.run(clock.loop(7, 50, 0.1, end_s=2))
    assert rehearsal.seconds == pytest.approx(clock.now) and rehearsal.has_results


@pytest.mark.parametrize("steps", [20, 100_000])
def test_pace_leaves_out_the_start_and_the_end(new, clock, steps):
    rehearsal = new()
    assert rehearsal.pace(clock.loop(7, steps, 0.1, end_s=2)) == pytest.approx(0.1 * steps)
    assert rehearsal.seconds == 0 and rehearsal.has_results


@pytest.mark.parametrize(
    ("fixed_s", "unit_s", "total"), [(2, 1e-4, 10**7), (0, 5, 900), (1, 0.01, 9)]
)
def test_probe_finds_the_line_in_a_few_seconds(new, clock, fixed_s, unit_s, total):
    def work(units, context):
        assert not any(context.folder.iterdir())
        (context.folder / "result").touch()
        clock.now += fixed_s + unit_s * units

    assert new().probe(total, work).at(total) == pytest.approx(fixed_s + unit_s * total)
    assert clock.now < 40


def test_what_one_job_measured_the_next_takes_over(new, clock):
    first, second = new(), new()
    for rehearsal in (first, second):
        rehearsal.once("test", lambda rehearsal=rehearsal: rehearsal.run(clock.loop(3, 0, 0)))
    assert (first.seconds, second.seconds, clock.now) == (3, 3, 3)
    assert [first.shared("tree", lambda: 1.5), second.shared("tree", lambda: 9)] == [1.5, 1.5]
    assert second.seconds == 3


@pytest.mark.parametrize(("update_s", "batch_size"), [(0.3, 64), (0.03, 256)])
def test_cheap_steps_before_the_first_update_do_not_set_the_pace(new, clock, update_s, batch_size):
    def work(context):
        for step in range(1, 10_001):
            clock.now += 0.003 + update_s * (step >= batch_size)
            context.recorder.progress(step, 10_000)

    rehearsal = new()
    rehearsal.run(work)
    assert rehearsal.seconds == pytest.approx(10_000 * (update_s + 0.003), rel=0.05)
