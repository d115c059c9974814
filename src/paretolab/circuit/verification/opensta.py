"""Sign-off timing with OpenSTA."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paretolab.circuit.export.sdc import sdc_text
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.problem import Datapath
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


def sign_off(
    verilog: str, problem: Datapath, technology: Technology, libraries: Sequence[Path]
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
