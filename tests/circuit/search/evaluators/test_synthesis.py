import re

import numpy as np
import pytest
from circuits import random_walk
from liberty import GATES, liberty

from paretolab.circuit.arithmetic.tree import dadda, wallace
from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.netlist.netlist import graph_of
from paretolab.circuit.problem import Multiplier, VectorAdder
from paretolab.circuit.search.evaluators.cache import Cache
from paretolab.circuit.search.evaluators.synthesis import SynthesisEvaluator
from paretolab.circuit.settings.evaluation import Synthesis
from paretolab.circuit.timing.summary import timing_of
from paretolab.circuit.verification.checks import Checker
from paretolab.errors import InputError


@pytest.fixture
def evaluator_of(open_bench, tmp_path):
    return lambda problem, **settings: SynthesisEvaluator(
        open_bench(problem), Synthesis(kind="synthesis", **settings), Cache(tmp_path)
    )


def checked(evaluator, targets_ns):
    """The timings of an edited tree's netlists, which must be right and have their cells' area."""
    bench = evaluator.bench
    rtl = tree_verilog(bench.problem, bench.heap, random_walk(bench.heap.heights, 20)[-1])
    timings = []
    for netlist, verilog in evaluator.synthesise(rtl, targets_ns):
        Checker(bench.problem, bench.mapping_files).check(verilog)
        timings.append(timing_of(graph_of(netlist, bench.technology, bench.boundary)))
        if evaluator.settings.recipe != "hierarchical":
            areas = {cell.name: cell.area for cell in bench.technology.library.cells}
            words = re.findall(r"^ +(\w+) ", verilog, re.MULTILINE)
            assert timings[-1].area == pytest.approx(sum(areas.get(word, 0) for word in words))
    return timings


@pytest.mark.parametrize("recipe", ["hierarchical", "flat", "flat-fast"])
def test_each_recipe_gives_right_netlists_that_trade_area_for_delay(evaluator_of, recipe):
    problem = Multiplier(bits=8, signed=True, encoding="booth", dont_use="TIE*")
    tight, loose = checked(evaluator_of(problem, recipe=recipe), [0.01, 10])
    assert tight.delay_ns < loose.delay_ns and tight.area > loose.area


def test_a_tree_with_no_adders(evaluator_of):
    (timing,) = checked(evaluator_of(VectorAdder(operands=2, bits=2, full_width=True)), [1])
    assert timing.within_limits


def test_split_files_other_units_and_shared_pin_groups_give_the_same_result(evaluator_of, tmp_path):
    more = {"NOR": ("A B", "!(A+B)", 3), "XOR": ("A B", "A^B", 5)}
    texts = {
        "whole": liberty(GATES | more),
        "first": re.sub(r"\(A\).*\s*pin \(B\)", "(A, B)", liberty(ns=1e-3, ff=1000)),
        "it's; more": liberty(more, ns=1e-3, ff=1000).replace("(planes)", "(more)"),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    paths = [str(tmp_path / name) for name in texts]
    (whole,), (split,) = (
        checked(evaluator_of(Multiplier(bits=4, library=files)), [0.5])
        for files in (paths[:1], paths[1:])
    )
    assert (split.area, split.delay_ns) == pytest.approx((whole.area, whole.delay_ns), rel=1e-4)


def test_tables_too_small_for_abc_are_explained(evaluator_of, tmp_path, monkeypatch):
    monkeypatch.setattr("liberty.LOADS_FF", (1, 10))
    (tmp_path / "small.lib").write_text(liberty())
    with pytest.raises(InputError, match="ABC cannot derive gate delays from planes"):
        checked(evaluator_of(Multiplier(bits=4, library=str(tmp_path / "small.lib"))), [1])


def test_only_the_same_design_library_constraints_and_recipe_hit_the_cache(evaluator_of):
    problem = Multiplier(bits=4)
    heights = evaluator_of(problem).bench.heap.heights
    measured = evaluator_of(problem).measure(dadda(heights), [0.1, 2])

    def from_cache(problem=problem, tree=dadda, targets_ns=(2, 0.1), **settings):
        return evaluator_of(problem, time_limit_s=1e-3, **settings).measure(
            tree(heights), targets_ns
        )

    assert np.array_equal(from_cache(), measured[::-1])
    for change in (
        {"tree": wallace},
        {"targets_ns": [0.2]},
        {"recipe": "flat"},
        {"problem": Multiplier(bits=4, dont_use="XOR*")},
        {"problem": Multiplier(bits=4, constraints={"load_ff": 3})},
        {"problem": Multiplier(bits=4, constraints={"arrival_ns": {"a": 1}})},
    ):
        with pytest.raises(InputError, match=r"Yosys ran for more .* Raise evaluator.time_limit_s"):
            from_cache(**change)
