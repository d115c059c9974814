"""The constraints as SDC, and sign-off timing with OpenSTA."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paretolab.circuit.library.technology import Technology
from paretolab.circuit.problem import Problem
from paretolab.circuit.timing.power import FREQUENCY_MHZ
from paretolab.circuit.tools.programs import ToolError, run_program
from paretolab.circuit.tools.yosys import workspace

_LIMIT_S = 600
_SLEWS = "slew-violations"


class SignOff(NamedTuple):
    delay_ns: float
    meets_slew_limits: bool


def opensta_version() -> str | None:
    """None where OpenSTA is not installed."""
    if not shutil.which("sta"):
        return None
    try:
        printed = run_program("OpenSTA", ["sta", "-version"], Path.cwd(), 30).strip()
    except ToolError:
        return None
    return printed if re.fullmatch(r"\d+\.\d+\.\d+", printed) else None


def sdc_text(problem: Problem, technology: Technology, max_delay_ns: float | None = None) -> str:
    """The clock is the one at which power is reported, and `max_delay_ns` takes precedence."""
    library = technology.library
    driver = library.cells[technology.driver].name
    lines = [
        f"# {problem.describe()}, in the units of {library.name!a}",
        f"create_clock -name virtual -period {1000 / FREQUENCY_MHZ / library.time_unit_ns:g}",
        "set_input_delay 0 -clock virtual [all_inputs]",
        "set_output_delay 0 -clock virtual [all_outputs]",
        f"set_driving_cell -lib_cell {driver} [all_inputs]",
        f"set_load {technology.load_ff / library.load_unit_ff:g} [all_outputs]",
    ]
    lines += [
        f"set_input_delay {time_ns / library.time_unit_ns:g} -clock virtual [get_ports {{{bit}}}]"
        for bit, time_ns in zip(problem.input_bits, problem.arrivals_ns(), strict=True)
        if time_ns
    ]
    if max_delay_ns:
        limit = max_delay_ns / library.time_unit_ns
        lines.append(f"set_max_delay {limit:g} -from [all_inputs] -to [all_outputs]")
    if problem.constraints.wire_load == "none":
        lines.append("set_load 0 [get_nets -hierarchical *]")
    elif technology.wire_load and technology.wire_load.name != library.default_wire_load:
        name = re.sub(r"(\W)", r"\\\1", technology.wire_load.name)
        lines.append(f"set_wire_load_model -name {name}")
    return "\n".join(lines) + "\n"


def sign_off(
    verilog: str, problem: Problem, technology: Technology, libraries: Sequence[Path]
) -> SignOff:
    with workspace(libraries) as (folder, names):
        (folder / "design.v").write_text(verilog)
        (folder / "design.sdc").write_text(sdc_text(problem, technology))
        script = [
            *(f"read_liberty {name}" for name in names),
            "read_verilog design.v",
            f"link_design {problem.name}",
            "source design.sdc",
            "report_checks -digits 5",
            f"puts {_SLEWS}",
            # The flags were renamed after version 2.0.
            "if {[catch {report_check_types -max_transition -all_violators}]} "
            "{report_check_types -max_slew -violators}",
            "exit",
        ]
        (folder / "run.tcl").write_text("\n".join(script) + "\n")
        report = run_program(
            "OpenSTA", ["sta", "-no_init", "-no_splash", "run.tcl"], folder, _LIMIT_S
        )
    arrival = re.search(r"([\d.]+)\s+data arrival time", report)
    if not arrival or re.search(r"^Error|black box", report, re.MULTILINE):
        raise ToolError(f"OpenSTA could not time {problem.name}: {report.strip()[:600]}")
    slews = report.rpartition(_SLEWS)[2]
    return SignOff(float(arrival[1]) * technology.library.time_unit_ns, "VIOLATED" not in slews)
