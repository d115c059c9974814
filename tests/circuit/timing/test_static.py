"""Static timing analysis against closed forms and against OpenSTA."""

import numpy as np
import pytest
from circuits import random_walk
from liberty import PIN_FF, delay_ns, liberty, nand_then_inverter, slew_ns
from scipy.integrate import solve_ivp

from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.library.waveform import behind_wire
from paretolab.circuit.netlist.netlist import graph_of
from paretolab.circuit.problem import Multiplier, VectorAdder
from paretolab.circuit.search.evaluators.cache import Cache
from paretolab.circuit.search.evaluators.synthesis import SynthesisEvaluator
from paretolab.circuit.settings.evaluation import Synthesis
from paretolab.circuit.timing.summary import timing_of
from paretolab.circuit.verification.opensta import sign_off

WIRE = "default_wire_load : w; wire_load (w) { capacitance : 0.5; fanout_length (1, 3); }"


@pytest.mark.parametrize(("header", "wire_ff"), [("", 0), (WIRE, 1.5)])
@pytest.mark.parametrize("late_ns", [0, 0.3])
def test_two_gates_take_their_closed_form_delay(header, wire_ff, late_ns):
    g, _ = nand_then_inverter(liberty(header=header), load_ff=7, arrivals_ns=[0, late_ns])
    inner_ff, slew = PIN_FF + wire_ff, slew_ns(PIN_FF + wire_ff)
    # A port's arrival includes its driver's delay without a load.
    driver = delay_ns("rise", 0, inner_ff) - delay_ns("rise", 0, 0)
    gates = delay_ns("fall", slew, inner_ff) + delay_ns("rise", slew, 7 + wire_ff)
    timing = timing_of(g)
    assert (timing.area, timing.delay_ns) == pytest.approx((4, late_ns + driver + gates), rel=1e-5)


@pytest.mark.parametrize(
    "limit", ["default_max_capacitance : 20;", f"default_max_transition : {slew_ns(20)};"]
)
def test_a_load_past_the_librarys_limit_is_noticed(limit):
    for load_ff, within in ((19, True), (21, False)):
        g, _ = nand_then_inverter(liberty(header=limit), load_ff)
        assert timing_of(g).within_limits == within


@pytest.mark.parametrize("ramp_ns", [0.3, 1, 6])
def test_waveform_agrees_with_integrating_the_circuit(ramp_ns):
    levels, pole_ns = (0.2, 0.5, 0.8), 0.4

    def crossings(pole_ns):
        solved = solve_ivp(
            lambda t, v: (min(t / ramp_ns, 1) - v) / pole_ns,
            (0, 10),
            [0.0],
            events=[lambda _, v, level=level: v[0] - level for level in levels],
            rtol=1e-10,
            atol=1e-12,
        )
        return np.concatenate(solved.t_events)

    low, middle, high = crossings(pole_ns)
    per_pole = (crossings(pole_ns + 1e-3) - crossings(pole_ns - 1e-3)) / 2e-3
    found = behind_wire(np.array(2 * (middle - low)), np.array(pole_ns), levels)
    assert found == pytest.approx((high - low, per_pole[1], per_pole[2] - per_pole[0]), abs=2e-3)


OTHER_CONSTRAINTS = {
    "generic45": {"driver": "BUF_X4", "wire_load": "none"},
    "nangate45": {"driver": "BUF_X4", "wire_load": "1K_hvratio_1_4"},
    "sky130hd": {"driver": "sky130_fd_sc_hd__buf_4", "wire_load": "Large"},
}


@pytest.mark.parametrize("library", OTHER_CONSTRAINTS)
@pytest.mark.parametrize("defaults", [True, False])
def test_within_two_percent_of_opensta(program, open_bench, tmp_path, library, defaults):
    program("sta")
    if defaults:
        problem, recipe = Multiplier(bits=12, library=library), "flat-fast"
    else:
        constraints = {**OTHER_CONSTRAINTS[library], "load_ff": 25, "arrival_ns": {"x[9:2]": 0.2}}
        problem = VectorAdder(operands=6, bits=8, library=library, constraints=constraints)
        recipe = "hierarchical"
    bench = open_bench(problem)
    evaluator = SynthesisEvaluator(
        bench, Synthesis(kind="synthesis", recipe=recipe), Cache(tmp_path)
    )
    rtl = tree_verilog(problem, bench.heap, random_walk(bench.heap.heights, 20)[-1])
    for netlist, verilog in evaluator.synthesise(rtl, [0.05, 50]):
        timing = timing_of(graph_of(netlist, bench.technology, bench.boundary))
        signed_off_ns, _ = sign_off(verilog, problem, bench.technology, bench.mapping_files)
        assert timing.delay_ns == pytest.approx(signed_off_ns, rel=0.02)
