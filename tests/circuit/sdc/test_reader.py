from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretolab.circuit.library.needs import library_needs
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.sdc.reader import Sdc, read_sdc
from paretolab.circuit.source.module import Port
from paretolab.errors import InputError

PORTS = Port("clk", "clock", lowest=None), Port("a", "input", 2), Port("y", "output", 2)
FLOW = r"""
# As a flow writes it; in ps.
current_design top
set period 800 ; set port [get_ports clk]
create_clock -name core -period $period $port
set at [lsearch [all_inputs] $port]
set data [lreplace [all_inputs] $at $at]
set_input_delay [expr {$period / 4}] -clock core $data
set_input_delay -min 5 -clock core $data
set_input_delay -max -50 -clock [get_clocks core] a[1]
set_output_delay [expr $period * 0.1] \
    -clock core [get_ports {y[*]}]
set_driving_cell -lib_cell INV -pin Y [lsearch -inline -all -not -exact [all_inputs] $port]
set_load 0.004 [all_outputs]
set_load 0.002 [get_ports y\[1\]]
set_clock_uncertainty 20 [all_clocks]
set_max_transition 750 [current_design]
set_max_fanout 10 [current_design]
set_false_path -from [get_ports a]
set_load 1 [get_nets n1]
set_load 1 [get_ports z*]
if {![info exists period]} {
  set_load 9 y
} else {
  foreach edge {rise fall} {set_input_delay -$edge 300 a[0]}
  exec rm everything
}
set_max_fanout 1 [all_inputs]
set period [format %d 3]
set_load $period y
"""


def read(text):
    return read_sdc(text, "flow/my.sdc", PORTS, ns=0.001, ff=1000)


def test_a_flows_file_is_read_and_the_rest_is_named():
    assert read(FLOW) == Sdc(
        period_ns=0.8,
        uncertainty_ns=0.02,
        arrivals_ns={"a[0]": 0.3, "a[1]": -0.05},
        output_delays_ns={"y[0]": 0.08, "y[1]": 0.08},
        driver="INV",
        input_slews_ns={"a[0]": 0, "a[1]": 0},
        load_ff=4,
        loads_ff={"y[1]": 2},
        max_slew_ns=0.75,
        max_fanout=10,
        input_limits=(None, 1, None),
        untimed=("a[0]", "a[1]"),
        notes=(
            "my.sdc, line 9: set_input_delay with -min is ignored.",
            "my.sdc, line 20: set_load with get_nets is ignored.",
            "my.sdc, line 22: exec is ignored.",
            "my.sdc, line 29: set with format is ignored.",
            "my.sdc, line 30: set_load with $period is ignored.",
            "my.sdc: no port matches 'z*'.",
        ),
    )


def test_a_later_value_counts_and_a_wires_load_adds_to_a_pins():
    text = "set_max_fanout 4; set_max_fanout 9; set_load -wire_load 0.05 y; set_load 0.02 y"
    assert (read(text).max_fanout, read(text).load_ff) == (9, 70)


def test_a_limit_on_ports_that_do_not_exist_limits_nothing():
    found = read("set_max_fanout 8; set_max_fanout 1 [get_ports reset]")
    assert (found.max_fanout, found.input_limits) == (8, (None, None, None))


def test_the_tighter_of_the_designs_and_the_clocks_limit_holds():
    text = "set_max_transition {} [current_design]; set_max_transition {} -data_path [all_clocks]"
    assert read(text.format(200, 500)).max_slew_ns == read(text.format(500, 200)).max_slew_ns == 0.2


@pytest.mark.parametrize(
    ("later", "arrival_ns"),
    [(["-rise 100"], 0.5), (["-rise 100", "-fall 200"], 0.2), (["-add_delay 100"], 0.5)],
)
def test_each_edge_keeps_its_last_delay(later, arrival_ns):
    text = "\n".join(f"set_input_delay {words} a" for words in ["500", *later])
    assert read(text).arrivals_ns["a[0]"] == arrival_ns


@pytest.mark.parametrize(
    "command",
    ["incr n", "set n [format %d 3]; lappend n 4", "set n [remove_from_collection 3 -intersect 4]"],
)
def test_a_value_that_is_not_followed_is_not_used(command):
    found = read(f"create_clock -period 5; set n 2; {command}; set_max_fanout $n")
    assert found.max_fanout is None
    assert "set_max_fanout with $n is ignored" in found.notes[-1]


def test_a_group_in_a_list_of_groups_is_taken_whole():
    found = read("set groups [list [get_ports a] clk]; set_input_delay 300 [lindex $groups 0]")
    assert found.arrivals_ns == {"a[0]": 0.3, "a[1]": 0.3}


def test_the_files_own_units_count():
    found = read("set_units -time ns -capacitance 10fF\ncreate_clock -period 2\nset_load 3 y")
    assert (found.period_ns, found.load_ff) == pytest.approx((2, 30))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("set_load 0,5 y", "'0,5' is not a number"),
        ("set_load nan y", "out of range"),
        ("set_load $::env(LOAD) y", "the variable ::env(LOAD) is not set"),
        ("set_load [expr 9**9**9] y", "not plain arithmetic"),
        ("set_load 1 [all_outputs", "a closing ] is missing"),
        ("create_clock -period 7", "a second clock"),
        ("create_clock -period 5 -waveform {2 4}", "rises at another time"),
        ("set_input_delay 1 -clock other a", "no clock is named 'other'"),
        ("set_load 1 y[0] y[1]", "not understood"),
        ("set_load " + "[list " * 50 + "]" * 50, "nest deeper"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, message):
    with pytest.raises(InputError, match=r"^flow/my\.sdc, line 2: ") as refused:
        read(f"create_clock -period 5\n{line}")
    assert message in str(refused.value)


@given(st.integers(0, len(FLOW)), st.integers(0, 30), st.text('[]{}"$\\ \n-*a1', max_size=3))
def test_a_damaged_file_is_read_or_refused(at, cut, added):
    with suppress(InputError):
        assert isinstance(read(FLOW[:at] + added + FLOW[at + cut :]), Sdc)


@pytest.mark.parametrize(
    ("text", "revision"),
    [
        (FLOW, 1),
        ("set_load 1 [list [get_ports a] [get_ports b]]", 1),
        ("foreach port {a b} {set_load 1 [get_ports {$port}]}", 1),
        ("set groups [list [all_inputs] [all_outputs]]\nset_load 1 [lindex $groups 1]", 3),
        ("foreach row {\n {a 1}\n {b 2}\n} {set_input_delay 1 [lindex $row 0]}", 3),
        ("set groups {setpoint {a b}}\nset_load 1 [lindex $groups 1]", 3),
        ("set groups {set_n {a b}}\nset_load 1 [lindex $groups 1]", 3),
        ("foreach delay {1 2} {set_input_delay $delay {a b}}", 1),
    ],
)
def test_stored_work_is_redone_only_if_flat_lists_could_misread_its_file(tmp_path, text, revision):
    (path := tmp_path / "top.sdc").write_text(text)
    assert library_needs(Multiplier(bits=4, constraints={"sdc": str(path)})).revision == revision
