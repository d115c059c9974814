"""A kind of problem that the package has never seen needs only its own class."""

import subprocess

import numpy as np
import pytest

from paretolab.circuit import pareto_test
from paretolab.circuit.arithmetic.heap import HeapBuilder
from paretolab.circuit.arithmetic.tree import tdm
from paretolab.circuit.problem import Operator
from paretolab.circuit.settings.evaluation import Direct, ParetoSettings
from paretolab.study.context import Context


class MultiplyAdd(Operator):
    """y = a * b + c, from operands of three widths."""

    addend_bits: int

    @property
    def inputs(self):
        return {"a": 5, "b": 3, "c": self.addend_bits}

    @property
    def output(self):
        return "y"

    @property
    def width(self):
        return max(8, self.addend_bits) + 1

    @property
    def default_name(self):
        return "mac"

    def describe(self):
        return "multiply-add"

    def heap(self):
        builder = HeapBuilder(self.operand_widths, self.width)
        a, b, c = builder.operands
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                negative = self.signed and (x == a[-1]) != (y == b[-1])
                builder.add(builder.any_of([x, y]), i + j, negative)
        builder.add_row(c, 0, self.signed)
        return builder.finish(inverted=True)

    def result(self, operands):
        a, b, c = operands
        return a * b + c

    def result_verilog(self, operands):
        return "{} * {} + {}".format(*operands)


@pytest.mark.parametrize(
    "problem",
    [
        MultiplyAdd(addend_bits=6),
        MultiplyAdd(addend_bits=13, signed=True),
        MultiplyAdd(addend_bits=2),
    ],
    ids=["exhaustive", "sampled", "constant top bit"],
)
def test_it_is_mapped_checked_and_exported(open_bench, program, tmp_path, monkeypatch, problem):
    bench = open_bench(problem)
    searched = 1, [(tdm(bench.heap.heights), 500, np.ones((1, 2)))]
    monkeypatch.setattr(pareto_test, "read_trees", lambda *_: searched)
    context = Context.standalone(tmp_path, datasets={"library": bench.timing_files[0].parent})
    fastest_only = ParetoSettings(designs=1, effort="none", max_delay_ns=0.01, sign_off=False)
    pareto_test.run_test(problem, Direct(), fastest_only, context)

    sources = ["testbench.v", "cells.v", "netlists/mac_00.v"]
    subprocess.run([program("iverilog"), "-o", "all", *sources], cwd=tmp_path, check=True)
    assert subprocess.check_output(["vvp", "all"], cwd=tmp_path, text=True).startswith("PASS")
