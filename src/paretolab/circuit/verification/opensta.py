"""Sign-off timing with OpenSTA."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paretolab.circuit.export.sdc import POWER_PERIOD_NS, sdc_text
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.problem import Datapath
from paretolab.circuit.tools.programs import ToolError, run_program
from paretolab.circuit.tools.yosys import workspace

_LIMIT_S = 600
_SLEWS = "slew-violations"


class SignOff(NamedTuple):
    delay_ns: float | None
    """None if it sees no path, as when every output is a constant."""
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


def run_opensta(commands: Sequence[str], folder: Path) -> str:
    (folder / "run.tcl").write_text("\n".join([*commands, "exit", ""]))
    return run_program("OpenSTA", ["sta", "-no_init", "-no_splash", "run.tcl"], folder, _LIMIT_S)


def sign_off(
    verilog: str, problem: Datapath, technology: Technology, libraries: Sequence[Path]
) -> SignOff:
    """The delay is the shortest clock period."""
    unit_ns = technology.library.time_unit_ns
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
            "if {[catch {report_check_types -max_transition -all_violators -digits 5}]} "
            "{report_check_types -max_slew -violators -digits 5}",
        ]
        report = run_opensta(script, folder)
    slacks = re.findall(r"(-?[\d.]+)\s+slack", report)
    if not (slacks or "No paths" in report) or re.search(r"^Error|black box", report, re.MULTILINE):
        raise ToolError(f"OpenSTA could not time {problem.name}: {report.strip()[:600]}")
    delays_ns = (round(POWER_PERIOD_NS - float(slack) * unit_ns, 8) for slack in slacks)
    # OpenSTA takes the tighter of two limits, but the user's own replaces the library's.
    slews = re.findall(r"([\d.]+)\s+\S+\s+\(VIOLATED\)", report.rpartition(_SLEWS)[2])
    allowed = all(float(slew) * unit_ns <= (technology.overrides.slew_ns or 0) for slew in slews)
    return SignOff(max(delays_ns, default=None), allowed)
