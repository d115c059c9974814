import numpy as np
import pytest
from pydantic import ValidationError

from paretolab.circuit.arithmetic.tree import wallace
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.search.evaluators import spread
from paretolab.circuit.search.evaluators.baselines import Baselines
from paretolab.circuit.search.evaluators.choice import build_baselines, evaluator_for
from paretolab.circuit.search.evaluators.spread import for_abc, measure_spread
from paretolab.circuit.settings.evaluation import Synthesis
from paretolab.study.context import Context

IDLE = (0.8, 1.2, 1.99)


class Stairs:
    """The netlist changes only where the target passes 0.1, 0.2 and 0.4."""

    def measure(self, tree, targets_ns):
        stairs = np.searchsorted([0.1, 0.2, 0.4], targets_ns)
        return np.c_[100 - stairs, 1 + stairs / 4]


def test_each_listed_target_gets_a_netlist_of_its_own():
    table = measure_spread(Stairs(), None, (5, 6, 70, 800))
    given = [for_abc(table, target) for target in (1, 5, 6, 70, 800, 9000)]
    assert Stairs().measure(None, given)[:, 0].tolist() == [100, 100, 99, 98, 97, 97]


def test_without_a_list_a_target_is_the_delay_that_it_gives():
    table, delays = measure_spread(Stairs(), None), [1, 1.25, 1.5, 1.75]
    assert Stairs().measure(None, [for_abc(table, d) for d in delays])[:, 1].tolist() == delays


@pytest.mark.parametrize("given", [[1], [2, 1], [1, 1]])
def test_list_must_rise(given):
    with pytest.raises(ValidationError, match="rising order"):
        Synthesis(kind="synthesis", spread_targets=given)


@pytest.mark.parametrize("spread_out", [False, True])
def test_targets_that_abc_ignores_get_a_note_and_act_once_spread(
    open_bench, tmp_path, monkeypatch, spread_out
):
    monkeypatch.setattr(spread, "_RUNGS", 6)
    bench, context = open_bench(Multiplier(bits=6)), Context.standalone(tmp_path / "baselines")
    settings = Synthesis(
        kind="synthesis",
        recipe="hierarchical",
        targets_ns=IDLE,
        spread_targets=spread_out and IDLE,
        reference=(2600, 1.8),
    )
    build_baselines(bench, settings, context).write(context.folder)
    baselines = Baselines.read(context.folder)
    assert (baselines.reference["area"], baselines.reference["delay"]) == (2600, 1.8)
    evaluator = evaluator_for(bench, settings, context.cache, baselines.spread)
    delays = evaluator.measure(wallace(bench.heap.heights), IDLE)[:, 1].tolist()
    if spread_out:
        assert delays[0] < delays[1] < delays[2] and not context.recorder.notes
        assert baselines.delay_range_ns == [0.8, 1.99]
    else:
        assert len(set(delays)) == 1
        assert "0.8, 1.2, 1.99 ns give Wallace's tree the same" in context.recorder.notes[0]
