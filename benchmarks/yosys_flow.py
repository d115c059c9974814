"""The usual open flow on Nangate45, as programs: Yosys with ABC, then OpenSTA."""

import gzip
import re
import subprocess
from pathlib import Path

from paretolab.circuit.export.sdc import sdc_text
from paretolab.circuit.library.bench import Bench, write_library
from paretolab.circuit.problem import Datapath
from paretolab.io.sources import locate

ABC = "-D {ps} -constr abc.constr -liberty cells.lib"
RECIPES = {
    "hierarchical": f"synth -top {{top}}; abc {ABC}; flatten",
    "flat, abc -fast": f"synth -top {{top}}; flatten; opt; abc -fast {ABC}",
}


def prepare(problem: Datapath, folder: Path) -> Bench:
    library = locate("nangate45")
    write_library(problem, [library], folder)
    (folder / "cells.lib").write_bytes(gzip.decompress(library.read_bytes()))
    (folder / "abc.constr").write_text("set_driving_cell BUF_X1\nset_load 10\n")
    return Bench.open(problem, folder)


def area_and_delay(
    bench: Bench, verilog: str, recipe: str, target_ns: float, folder: Path
) -> tuple[float, float]:
    """`folder` is the one that `prepare` filled."""
    top = bench.problem.name
    (folder / "tree.v").write_text(verilog)
    synthesis = [
        "read_liberty -lib cells.lib; read_verilog tree.v",
        RECIPES[recipe].format(top=top, ps=round(1000 * target_ns)),
        "splitnets; opt_clean -purge; stat -liberty cells.lib",
        "write_verilog -noattr -noexpr -simple-lhs mapped.v",
    ]
    timing = f"read_liberty cells.lib\nread_verilog mapped.v\nlink_design {top}\n"
    timing += sdc_text(bench.problem, bench.technology) + "report_checks -digits 4\nexit\n"
    (folder / "timing.tcl").write_text(timing)
    mapped, timed = (
        subprocess.check_output(command, cwd=folder, text=True)
        for command in (["yosys", "-p", "; ".join(synthesis)], ["sta", "-no_splash", "timing.tcl"])
    )
    arrival = re.search(r"([\d.]+)\s+data arrival time", timed)
    if not arrival or "Error" in timed:
        raise SystemExit(f"OpenSTA could not time {top}:\n{timed}")
    return float(re.findall(r"Chip area for .*: ([\d.]+)", mapped)[-1]), float(arrival[1])
