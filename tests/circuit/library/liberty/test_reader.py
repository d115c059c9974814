import gzip
import math
import re

import numpy as np
import pytest
from liberty import ENERGY_FJ, GATES, LEAKAGE_NW, PIN_FF, delay_ns, liberty, slew_ns

from paretolab.circuit.library import logic
from paretolab.circuit.library.cells import FALL, RISE
from paretolab.circuit.library.liberty.reader import read_library
from paretolab.circuit.problem import Multiplier
from paretolab.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read_texts(*texts, dont_use=()):
        paths = [tmp_path / f"{i}.lib" for i in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return read_library(paths, dont_use)

    return read_texts


def names(library):
    return [cell.name for cell in library.cells]


def assert_planes(cell):
    """Inside the tables, and beyond both of their ends."""
    slews, loads = np.array([[0.0], [0.03], [0.3], [2.0]]), np.array([0.1, 4, 80])
    (output,) = cell.outputs
    assert len(output.arcs) == 2 * len(cell.inputs)
    for arc in output.arcs:
        edge = "rise" if arc.to_edge == RISE else "fall"
        assert arc.delay_ns.at(slews, loads) == pytest.approx(delay_ns(edge, slews, loads))
        assert arc.slew_ns.at(0.2, loads) == pytest.approx(slew_ns(loads))
    assert cell.inputs[0].capacitance_ff == pytest.approx((PIN_FF, PIN_FF))
    assert output.energy_fj[0][0].at(0.2, 5) == pytest.approx(ENERGY_FJ)
    assert cell.leakage_mw == pytest.approx(LEAKAGE_NW * 1e-6)


@pytest.mark.parametrize("form", [{}, {"ns": 1e-3}, {"ns": 0.1, "ff": 1000}, {"load_first": True}])
def test_any_units_and_order_of_axes_give_ns_and_ff(read, form):
    library = read(liberty(**form))
    assert names(library) == ["INV", "BUF", "NAND"]
    for cell in library.cells:
        assert_planes(cell)


def test_several_files_each_keep_their_own_units(read):
    library = read(liberty(), liberty({"NOR": ("A B", "!(A+B)", 2.5)}, ns=1e-3, ff=1000))
    assert names(library) == ["INV", "BUF", "NOR", "NAND"]
    assert_planes(library.cells[2])
    with pytest.raises(InputError, match=r"1\.lib, line 9: cell INV is defined twice"):
        read(liberty(), liberty())


def test_cells_are_found_by_function_under_any_order_of_pins(read):
    library = read(liberty({**GATES, "INV9": ("P Q R", "!(P + Q R)", 9)}))
    (match,) = library.matches([logic.AOI21], 3)
    assert library.cells[match.cell].name == "INV9"
    assert match.arguments[0] == 2
    assert library.inverters == [0]
    assert not library.matches([logic.OAI21], 3)


def test_unstated_timing_sense_comes_from_the_function(read):
    library = read(liberty({**GATES, "XOR": ("A B", "A^B", 4)}))
    inverter, buffer, _, xor = (
        {(arc.from_edge, arc.to_edge) for arc in cell.outputs[0].arcs} for cell in library.cells
    )
    assert inverter == {(RISE, FALL), (FALL, RISE)}
    assert buffer == {(RISE, RISE), (FALL, FALL)}
    assert xor == inverter | buffer


def test_a_pins_limit_overrides_the_librarys(read):
    text = liberty(ns=1e-3, header="default_max_transition : 400; default_max_fanout : 9;")
    own = 'function : "A"; max_transition : 250; max_capacitance : 30;'
    inverter, buffer, _ = (c.outputs[0] for c in read(text.replace('function : "A";', own)).cells)
    assert (inverter.max_slew_ns, inverter.max_load_ff) == (pytest.approx(0.4), math.inf)
    assert (buffer.max_slew_ns, buffer.max_load_ff) == pytest.approx((0.25, 30))
    assert buffer.max_fanout == 9


def test_wire_load_interpolates_and_then_follows_its_slope(read):
    model = "capacitance : 0.002; slope : 5; fanout_length (3, 8); fanout_length (1, 2);"
    wire = read(liberty(ff=1000, header=f"wire_load (w) {{ {model} }}")).wire_loads["w"]
    assert wire.length(np.arange(6)).tolist() == [0, 2, 5, 8, 13, 18]
    assert wire.capacitance_ff == pytest.approx(2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("area : 7;", "area : 7; dont_use : true;"),
        ("area : 7;", 'area : 7; is_isolation_cell : "true";'),
        ("area : 7;", "area : 7; is_level_shifter : true;"),
        ("area : 7;", 'area : 7; ff (IQ, IQN) { next_state : "A"; }'),
        ('"A^B";', '"A^B"; three_state : "A";'),
        ("(EXTRA)", "(CLKXOR)"),
        ("area : 7;", ""),
        ('"A^B";', '"A^n"; } pin (n) { direction : internal;'),
        ("(EXTRA)", '("X[1]")'),
        ("area : 7;", "area : 7; pin (IO) { direction : inout; }"),
    ],
)
def test_special_cells_are_left_out(read, old, new):
    text = liberty({**GATES, "EXTRA": ("A B", "A^B", 7)})
    assert "EXTRA" in names(read(text))
    assert names(read(text.replace(old, new))) == list(GATES)


def test_globs_and_missing_delay_tables_leave_cells_out(read):
    text = liberty({**GATES, "EXTRA": ("P Q", "P^Q", 7)})
    assert names(read(text, dont_use=["ex*"])) == list(GATES)
    assert names(read(text.replace('related_pin : "P Q"', 'related_pin : "P"'))) == list(GATES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"1000ps"', '"1 tick"', ", line 1: time_unit is '1 tick', which is not a unit."),
        ("(planes)", '("a\nexit")', ", line 1: a library's name must be one plain line."),
        ("area : 2", "area : two", ", line 24: 'area' of this cell group is not numeric."),
        ("area : 2", "area : nan", ", line 24: 'area' of this cell group is not numeric."),
        ('"!A"', '"!B"', ", line 12: the function of pin Y cannot be read: 'B' is not an input"),
        ('"1, 5, 10"', '"1, 10, 5"', ", line 14: index_2 of this cell_rise table must rise."),
        ('"1, 5, 10"', '"1, 10"', ", line 14: this table has 9 values, but its template 'grid'"),
        ('"A";\n      timing', '"!A";\n      timing', ": the library has no usable buffer."),
        ("cell_fall", "ocv_fall", ": the library has no usable inverter and no buffer and no"),
    ],
)
def test_mistake_is_named_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=re.escape(f"0.lib{message}")):
        read(liberty().replace(old, new))


@pytest.mark.parametrize(
    ("name", "file", "adder", "unit_ff", "absent"),
    [
        ("nangate45", "nangate45_typ", "FA_X1", 1, "DFF|TBUF|CLK|FILL"),
        ("sky130hd", "sky130hd_tt", "sky130_fd_sc_hd__fa_1", 1000, "df|lpflow_iso|lsbuf|clk|dly"),
    ],
)
def test_public_library_has_the_numbers_in_its_text(
    open_bench, public_data, name, file, adder, unit_ff, absent
):
    library = open_bench(Multiplier(bits=4, library=name)).technology.library
    cell = library.cells[library.matches([logic.XOR3, logic.MAJORITY], 3)[0].cell]
    assert cell.name == adder
    assert not [name for name in names(library) if re.search(absent, name)]

    text = gzip.decompress((public_data / "liberty" / f"{file}.lib.gz").read_bytes()).decode()
    text = text[re.search(rf'cell \("?{adder}"?\)', text).start() :]

    def first(pattern):
        return float(re.search(rf"{pattern}([\d.]+)", text, re.DOTALL)[1])

    assert cell.area == first(r"area\s*: ")
    assert cell.inputs[0].capacitance_ff[RISE] == pytest.approx(
        unit_ff * first(r"rise_capacitance\s*: ")
    )
    arc = next(arc for arc in cell.outputs[0].arcs if arc.to_edge == FALL)
    assert arc.delay_ns.values[0, 0] == pytest.approx(first(r'cell_fall.*?values ?\("'))
