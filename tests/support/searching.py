"""Searches on an evaluator whose values can be worked out by hand."""

from types import SimpleNamespace

import numpy as np

from paretolab.circuit.arithmetic.tree import Tree, wallace
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.search.archive import Archive
from paretolab.circuit.search.evaluators.baselines import Baselines
from paretolab.circuit.search.walk.spaces import Node

SMALL = {"width": 4, "blocks": 1, "batch_size": 4}
"""Settings of an agent that need not learn."""


class Counting:
    """Area counts the adders and delay the stages. A tighter target trades one for the other."""

    def __init__(self):
        self.calls = []

    def measure(self, tree, targets_ns):
        self.calls.append((tree.key, tuple(targets_ns)))
        full, half = tree.counts.sum(axis=1)
        return np.array([((4 * full + 3 * half) / t, tree.stages * t) for t in targets_ns])


def counting_archive(problem=None, helpers=0):
    """The study's one target is 1 ns, and the tasks' bands lie between 1 and 16 ns."""
    heap = (problem or Multiplier(bits=6)).heap()
    at_target = Counting().measure(wallace(heap.heights), [1.0]).tolist()
    baselines = Baselines([1.0, 16.0], [1.0], at_target, {"area": 500.0, "delay": 100.0})
    evaluators = [Counting() for _ in range(helpers)]
    return Archive(SimpleNamespace(heap=heap), Counting(), baselines, evaluators)


def node_at(position, allowed=(True, True)):
    """A stand-in whose state is a point on a line."""
    state = np.array([[[position]], [[0]]], np.uint8)
    return Node(Tree(state), state, np.array(allowed))


def curve(search, name):
    return [values[name] for _, values in search.context.recorder.rows if name in values]
