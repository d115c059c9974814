import numpy as np
import pytest
from circuits import random_walk
from searching import counting_archive

from paretolab.circuit.arithmetic.tree import dadda, wallace
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.search.archive import BudgetSpent, read_trees


def distinct_trees(archive, steps=40):
    return list({t.key: t for t in random_walk(archive.bench.heap.heights, steps)}.values())


def test_cost_is_relative_to_wallaces_at_the_same_targets():
    archive = counting_archive(Multiplier(bits=8))
    first, second = (make(archive.bench.heap.heights) for make in (wallace, dadda))
    area = (4 * 35 + 3 * 7) / (first.counts.sum(axis=1) @ [4, 3])
    assert archive.cost(first, 1) == pytest.approx(500)
    assert archive.cost(second, 4) == pytest.approx(100 * (4 * area + 4 / first.stages))
    assert archive.relative([(first, (2.0, 7.0))]).tolist() == [[100, 100]]


def test_budget_counts_distinct_trees_and_nothing_is_measured_twice():
    archive = counting_archive()
    a, b, c = distinct_trees(archive)[:3]
    archive.limit = 2
    with pytest.raises(BudgetSpent):
        archive.relative([(tree, (1.0,)) for tree in (a, a, b, c, b)])
    archive.measure(a)
    assert archive.evaluator.calls == [(a.key, (1.0,)), (b.key, (1.0,))]
    archive.relative([(b, (2.0,))])
    assert (len(archive), archive.measurements, c in archive) == (2, 3, False)


def test_front_is_that_of_brute_force_and_its_trees_are_stored(tmp_path):
    archive = counting_archive()
    for i, tree in enumerate(distinct_trees(archive)):
        archive.relative([(tree, (1.0 + i % 3,))])
        points = set(map(tuple, archive.points().tolist()))
        best = [p for p in points if not any(q != p and np.less_equal(q, p).all() for q in points)]
        assert list(map(tuple, archive.front().tolist())) == sorted(best)
    archive.write(tmp_path, 2.5)
    evaluations, stored = read_trees(tmp_path, 12)
    assert evaluations == len(archive)
    assert stored[0][1] == min(cost for _, cost, _ in stored)
    assert {tree.key for tree in archive.front_trees()} <= {tree.key for tree, _, _ in stored}


def test_helpers_share_the_work_and_keep_the_order():
    alone, helped = counting_archive(), counting_archive(helpers=2)
    requests = [(tree, (1.0,)) for tree in distinct_trees(alone)[:7]]
    assert (helped.relative(requests) == alone.relative(requests)).all()
    assert len(helped.evaluator.calls) == 3
