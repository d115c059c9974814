import numpy as np
import pytest

from paretolab.circuit.library import logic
from paretolab.circuit.problem import Multiplier


@pytest.fixture(scope="module")
def library(open_bench):
    return open_bench(Multiplier(bits=4)).technology.library


def test_it_has_adders_and_ties(library):
    assert library.matches([logic.XOR3, logic.MAJORITY], 3)
    assert library.matches([logic.XOR, logic.TRUE ^ logic.NAND], 2)
    assert library.matches([0], 0) and library.matches([logic.TRUE], 0)


def test_every_way_that_an_input_can_switch_an_output_has_an_arc(library):
    for cell in library.cells:
        for output in cell.outputs:
            possible = {
                (pin, row >> pin & 1, output.function >> row & 1)
                for pin in range(len(cell.inputs))
                for row in range(64)
                if (output.function >> row ^ output.function >> (row ^ 1 << pin)) & 1
            }
            assert possible <= {(a.pin, a.from_edge, a.to_edge) for a in output.arcs}, cell.name


def test_delays_and_slews_grow_with_slew_and_load(library):
    for arc in (arc for cell in library.cells for o in cell.outputs for arc in o.arcs):
        for table in (arc.delay_ns.values, arc.slew_ns.values):
            assert (np.diff(table, axis=0) > 0).all() and (np.diff(table, axis=1) > 0).all()


def test_a_larger_inverter_is_faster_and_heavier(library):
    cells = [library.cells[i] for i in library.inverters]
    assert len(cells) == 5
    assert (np.diff([c.outputs[0].arcs[0].delay_ns.at(0.02, 30) for c in cells]) < 0).all()
    assert (np.diff([c.inputs[0].capacitance_ff[0] for c in cells]) > 0).all()


def test_its_proportions_are_within_a_factor_of_two_of_nangate45(library, open_bench):
    nangate = open_bench(Multiplier(bits=4, library="nangate45")).technology.library

    def figures(library, functions, inputs):
        cell = library.cells[library.matches(functions, inputs)[0].cell]
        delay = max(arc.delay_ns.at(0.02, 4) for output in cell.outputs for arc in output.arcs)
        return np.array([cell.area, cell.inputs[0].capacitance_ff[0], delay])

    for kind in [([logic.NAND], 2), ([logic.XOR], 2), ([logic.XOR3, logic.MAJORITY], 3)]:
        assert np.abs(np.log2(figures(library, *kind) / figures(nangate, *kind))).max() < 1
