"""The delivered constraints, as OpenSTA reads them with the user's own library."""

import gzip
import re
import subprocess

import pytest
from netlists import mapped, timing

from paretolab.circuit.export.sdc import sdc_text
from paretolab.circuit.export.verilog import netlist_verilog
from paretolab.circuit.problem import Multiplier
from paretolab.circuit.verification.opensta import sign_off
from paretolab.errors import InputError
from paretolab.io.sources import locate


@pytest.fixture
def design(open_bench, program):
    program("sta")

    def made(**constraints):
        bench = open_bench(Multiplier(bits=5, library="nangate45", constraints=constraints))
        netlist, _ = mapped(bench)
        return bench, netlist, netlist_verilog(bench.problem, bench.technology, netlist)

    return made


@pytest.mark.parametrize("wire_load", [None, "none", "1K_hvratio_1_4"])
def test_the_original_library_gives_the_same_delay_against_the_limit(design, tmp_path, wire_load):
    bench, netlist, verilog = design(wire_load=wire_load)
    (tmp_path / "cells.lib").write_bytes(gzip.decompress(locate("nangate45").read_bytes()))
    (tmp_path / "design.v").write_text(verilog)
    script = "read_liberty cells.lib\nread_verilog design.v\nlink_design mul5\n"
    script += sdc_text(bench.problem, bench.technology, period_ns=2)
    (tmp_path / "run.tcl").write_text(script + "report_worst_slack -digits 5\nexit\n")
    printed = subprocess.check_output(["sta", "-no_splash", "run.tcl"], cwd=tmp_path, text=True)
    slack_ns = float(re.search(r"worst slack (\S+)", printed)[1])
    assert 2 - slack_ns == pytest.approx(timing(bench, netlist).delay_ns, rel=0.01)


def test_sign_off_finds_a_slew_past_the_limit(design):
    light, _, verilog = design()
    heavy, _, _ = design(load_ff=300)
    found = [sign_off(verilog, b.problem, b.technology, b.mapping_files) for b in (light, heavy)]
    assert [each.meets_slew_limits for each in found] == [True, False]


def test_a_design_cannot_have_a_cells_name(open_bench):
    with pytest.raises(InputError, match="'FA_X1' would have the name of a cell of generic45"):
        open_bench(Multiplier(bits=4, module="FA_X1", dont_use=["XOR2_X2"]))
