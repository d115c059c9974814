import numpy as np
import pytest
from searching import SMALL, counting_archive

from paretolab.circuit.methods import MultiTask
from paretolab.circuit.search.walk.schedulers import occupancy, scheduler_for
from paretolab.circuit.search.walk.tasks import make_tasks

BANDS = [(1.2, 1.5), (0.8, 1.1), (0.2, 0.7), (0.05, 0.1)]
# Delays from 1 to 9 and areas from 10 to 90, so that each part is 2 ns or 20 units wide.
FRONT = np.array([(10, 9), (35, 8), (40, 6), (55, 5.5), (60, 2.5), (80, 2), (90, 1)], float)


def set_up(scheduler, targets=(1.35, 0.9, 0.4, 0.07), steps=(None,) * 4, **settings):
    listed = zip(BANDS, targets, steps, strict=True)
    tasks = [{"band_ns": band, "target_ns": at, "step_ns": step} for band, at, step in listed]
    method = MultiTask(scheduler=scheduler, tasks=tasks, **settings)
    rng = np.random.default_rng(0)
    tasks = make_tasks(method.tasks, 2.5, counting_archive().baselines)
    return scheduler_for(method, rng), tasks, rng


def places(tasks):
    return np.array([(task.area_weight, *task.targets_ns) for task in tasks])


def moves(scheduler, tasks, rng, front=FRONT, hypervolume=0.0):
    before = places(tasks)
    scheduler.adjust(tasks, front, hypervolume, rng)
    return (places(tasks) - before).round(6)


def test_default_tasks_cut_the_weights_evenly_and_the_delays_by_ratio():
    tasks = make_tasks(MultiTask().tasks, 2.5, counting_archive().baselines)
    assert places(tasks).tolist() == [[4, 8], [3, 4], [2, 2], [1, 1]]
    assert [task.band_ns for task in tasks] == [(8, 16), (4, 8), (2, 4), (1, 2)]
    assert [task.weight_band for task in tasks] == [(3.75, 5), (2.5, 3.75), (1.25, 2.5), (0, 1.25)]


def test_published_timetable():
    assert [e for e in range(70) if set_up("sparsest")[0].due(e)] == [50, 58, 66]
    assert not any(map(set_up("fixed")[0].due, range(70)))


def test_occupancy_counts_from_the_slowest_and_from_the_smallest():
    assert occupancy(FRONT, 4).tolist() == [[2, 2, 0, 3], [1, 2, 2, 2]]


def test_sparsest_moves_by_delay_until_the_bound_and_then_by_area():
    parts = set_up("sparsest", steps=(0.1, 0.1, 0.1, 0.03))
    assert moves(*parts).tolist() == [[0, 0], [0, 0], [0.1, 0.1], [0, 0]]
    parts[1][2].place(2.5, 0.7)
    assert moves(*parts).tolist() == [[-0.1, -0.1], [0, 0], [0, 0], [0, 0]]


def test_random_scheduler_covers_each_band():
    scheduler, tasks, rng = set_up("random")
    seen = []
    for _ in range(200):
        scheduler.adjust(tasks, FRONT, 0.0, rng)
        seen.append(places(tasks))
    bands = np.array([(task.weight_band, task.band_ns) for task in tasks])
    shares = (np.array(seen) - bands[..., 0]) / np.ptp(bands, axis=-1)
    assert np.allclose(np.quantile(shares, [0, 0.5, 1], axis=0).T, [0, 0.5, 1], atol=0.12)
    assert 0 <= shares.min() <= shares.max() <= 1


def play(name, reward, rounds):
    """Each round's directions, when a move from the middle of the bands gains `reward` of it."""
    scheduler, tasks, rng = set_up(name, steps=(0.01,) * 4)
    start, hypervolume, directions = places(tasks), 0.0, []
    for _ in range(rounds):
        moved = moves(scheduler, tasks, rng, hypervolume=hypervolume)
        directions.append(np.sign(moved[:, 0]))
        assert (moved == np.outer(directions[-1], [0.05, 0.01])).all()
        hypervolume += reward(directions[-1]) + rng.normal(0, 0.1)
        for task, place in zip(tasks, start, strict=True):
            task.place(*place)
    return np.array(directions)


@pytest.mark.parametrize(
    ("name", "best", "moved", "chance"),
    [("meta", [0, 0, -1, 0], {0, 1}, 1 / 12), ("meta-factored", [1, -1, -1, 1], {4}, 1 / 16)],
)
def test_meta_agent_learns_the_best_move_and_its_control_does_not(name, best, moved, chance):
    learnt, control = (play(n, lambda move: move @ best, 250) for n in (name, f"{name}-random"))
    assert set(np.abs(control).sum(axis=1)) == moved
    assert (learnt[-50:] == best).all(axis=1).mean() > 0.9
    assert (control == best).all(axis=1).mean() == pytest.approx(chance, abs=0.05)


def test_meta_agent_with_two_actions_always_moves_one_task():
    scheduler, tasks, rng = set_up("meta-random", steps=(0.001,) * 4, meta_actions=2)
    seen = set()
    for _ in range(60):
        tasks = set_up("meta-random", steps=(0.001,) * 4)[1]
        moved = np.sign(moves(scheduler, tasks, rng)[:, 0])
        assert np.abs(moved).sum() == 1
        seen.add(tuple(moved))
    assert len(seen) == 8
    assert list(scheduler.statistics.values()) == [0, *[1 / 8] * 8]


@pytest.mark.parametrize("scheduler", ["random", "sparsest", "meta-factored"])
@pytest.mark.parametrize(("moving", "changed"), [("targets", [0, 1]), ("weights", [1, 0])])
def test_weights_or_targets_can_be_frozen(assembled, scheduler, moving, changed):
    search = assembled(MultiTask(scheduler=scheduler, schedule_moves=moving, **SMALL))
    moved = [moves(search.scheduler, search.tasks, search.rng) for _ in range(4)]
    assert np.any(moved, axis=(0, 1)).tolist() == changed
