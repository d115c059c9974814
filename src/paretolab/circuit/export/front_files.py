"""What a Pareto test leaves for its user: netlists, their RTL, constraints and a testbench."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from paretolab.circuit.export.figure import draw_front
from paretolab.circuit.export.rtl import tree_verilog
from paretolab.circuit.export.sdc import sdc_text
from paretolab.circuit.export.testbench import testbench_verilog
from paretolab.circuit.export.verilog import cell_models
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.netlist.netlist import Netlist
from paretolab.circuit.optimisation.refinement import Start
from paretolab.circuit.settings.evaluation import ParetoSettings
from paretolab.circuit.stored import write_record
from paretolab.circuit.tools.yosys import yosys_version
from paretolab.io.files import write_text
from paretolab.study.context import Context
from paretolab.study.domain import Point

SIGN_OFF_FILE = "sign-off.json"


@dataclass(frozen=True)
class Candidate:
    start: Start
    netlist: Netlist
    verilog: Callable[[], str]
    area: float = 0.0
    delay_ns: float = 0.0
    power_mw: float = 0.0
    own_delay_ns: float = 0.0
    """By the built-in static timing analysis, even after sign-off."""
    within_limits: bool = True


def write_front(
    bench: Bench, front: list[Candidate], timed_by: str, settings: ParetoSettings, context: Context
) -> list[Point]:
    problem, folder = bench.problem, context.folder
    points, series, words = [], defaultdict(list), set()
    for i, candidate in enumerate(front):
        name, start, verilog = f"{problem.name}_{i:02}", candidate.start, candidate.verilog()
        write_text(folder / "netlists" / f"{name}.v", verilog)
        write_text(folder / "rtl" / f"{name}.v", tree_verilog(problem, start.heap, start.tree))
        values = {"area": candidate.area, "delay": candidate.delay_ns, "power": candidate.power_mw}
        points.append(Point("test", f"{name} ({start.variant.name})", values, f"netlists/{name}.v"))
        series[start.variant.legend].append((candidate.area, candidate.delay_ns))
        words.update(re.findall(r"^\s*(\w+)", verilog, re.MULTILINE))
    library = bench.technology.library
    write_text(folder / "cells.v", cell_models(c for c in library.cells if c.name in words))
    write_text(
        folder / "constraints.sdc", sdc_text(problem, bench.technology, settings.max_delay_ns)
    )
    write_text(folder / "testbench.v", testbench_verilog(problem))
    own_delays = {point.file: c.own_delay_ns for point, c in zip(points, front, strict=True)}
    tools = {"timer": timed_by, "checker": f"Yosys {yosys_version()}"}
    write_record(folder / SIGN_OFF_FILE, {**tools, "own_delays_ns": own_delays})
    draw_front(f"{problem.describe()} on {library.name}", series, folder / "front.png")
    return points
