import numpy as np
import pytest
from circuits import adders, label, multipliers, random_walk
from hypothesis import given
from hypothesis import strategies as st
from liberty import GATES, liberty
from netlists import computes_its_problem, mapped, timing

from paretolab.circuit.arithmetic.tree import Tree, dadda, wallace
from paretolab.circuit.mapping.mapper import Style
from paretolab.circuit.problem import Constraints, Multiplier, VectorAdder
from paretolab.circuit.search.evaluators.direct import DirectEvaluator
from paretolab.errors import InputError


@pytest.mark.parametrize("problem", [*multipliers(7), *adders(2, 2), *adders(5, 6)], ids=label)
def test_any_tree_maps_to_a_right_netlist_at_any_delay_weight(open_bench, problem):
    bench = open_bench(problem)
    trees = random_walk(bench.heap.heights, 30)
    for tree, delay_weight in [
        (None, 0.04),
        (None, 12),
        (trees[0], 1),
        (trees[-1], 0.3),
        (trees[-1], 4),
    ]:
        netlist, _ = mapped(bench, delay_weight, tree)
        assert computes_its_problem(bench, netlist)


@given(
    arrivals=st.lists(st.floats(0, 1), min_size=12, max_size=12), delay_weight=st.floats(0.02, 20)
)
def test_final_adder_adds_whenever_its_columns_arrive(open_bench, arrivals, delay_weight):
    late = Constraints(arrival_ns={f"x[{i}]": time for i, time in enumerate(arrivals)})
    bench = open_bench(VectorAdder(operands=2, bits=12, full_width=True, constraints=late))
    netlist, _ = mapped(bench, delay_weight, style=Style(prefix_trials=300))
    assert computes_its_problem(bench, netlist)


@pytest.mark.parametrize("gate", [("A B", "!(A B)", 3), ("A B", "!(A+B)", 3)], ids=["nand", "nor"])
def test_one_gate_an_inverter_and_a_buffer_are_enough(open_bench, tmp_path, gate):
    path = tmp_path / "three cells.lib"
    path.write_text(liberty({**GATES, "NAND": gate}))
    bench = open_bench(Multiplier(bits=5, signed=True, encoding="radix4", library=str(path)))
    assert computes_its_problem(bench, mapped(bench)[0])


def test_a_higher_delay_weight_buys_speed_with_area(open_bench):
    bench = open_bench(Multiplier(bits=12))
    small, fast = (timing(bench, mapped(bench, delay_weight)[0]) for delay_weight in (0.02, 10))
    assert small.area < 0.85 * fast.area
    assert fast.delay_ns < 0.75 * small.delay_ns


def test_the_librarys_adder_cell_serves_where_there_is_no_hurry(open_bench):
    bench = open_bench(Multiplier(bits=8, library="nangate45"))

    def adder_cells(delay_weight):
        netlist, _ = mapped(bench, delay_weight, dadda(bench.heap.heights))
        return [bench.technology.cell(index).name for index in netlist.cells].count("FA_X1")

    # Of Dadda's 35 full adders, a few have inputs of mixed polarity and are smaller as gates.
    assert 30 <= adder_cells(0) <= 35
    assert adder_cells(10) < 0.75 * adder_cells(0)


def test_a_late_operand_enters_the_tree_last(open_bench):
    def delay_ns(greedy):
        late = Constraints(arrival_ns={"x[7:0]": 1.0})
        bench = open_bench(VectorAdder(operands=12, bits=8, constraints=late))
        return timing(bench, mapped(bench, 3, style=Style(greedy_wiring=greedy))[0]).delay_ns - 1

    assert 0 < delay_ns(greedy=True) < 0.75 * delay_ns(greedy=False)


def test_direct_evaluation_depends_on_the_tree_alone(open_bench):
    bench = open_bench(Multiplier(bits=6))
    trees, targets = random_walk(bench.heap.heights, 12), [0.3, 5]
    forward, backward = DirectEvaluator(bench), DirectEvaluator(bench)
    measured = [forward.measure(tree, targets) for tree in trees]
    again = [backward.measure(tree, targets) for tree in reversed(trees)]
    np.testing.assert_array_equal(measured, again[::-1])
    assert len(np.unique(measured, axis=0)) > 5
    (_, tight_ns), (_, loose_ns) = forward.measure(wallace(bench.heap.heights), targets)
    assert tight_ns < loose_ns


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda staged: staged[:, :-1], "leaves more than two bits in a column"),
        (lambda staged: staged + 1, "an adder for which its column has too few bits"),
        (lambda staged: staged[..., 1:], "has 11 columns, but the heap has 12"),
    ],
)
def test_a_tree_that_does_not_fit_its_heap_is_refused(open_bench, spoil, message):
    bench = open_bench(Multiplier(bits=6))
    with pytest.raises(InputError, match=message):
        mapped(bench, tree=Tree(spoil(dadda(bench.heap.heights).staged).copy()))
