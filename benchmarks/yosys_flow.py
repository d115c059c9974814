"""The usual open flow on Nangate45, as programs: Yosys with ABC, then OpenSTA."""

import gzip
import re
import subprocess
from pathlib import Path

from paretolab.circuit.export.sdc import sdc_text
from paretolab.circuit.library.bench import Bench
from paretolab.circuit.library.preparing import write_library
from paretolab.circuit.problem import Datapath
from paretolab.io.sources import locate

ABC = "-D {ps} -constr abc.constr -liberty cells.lib"
RECIPES = {
    "hierarchical": f"synth -top {{top}}; abc {ABC}; flatten",
    "flat, abc -fast": f"synth -top {{top}}; flatten; opt; abc -fast {ABC}",
}
# Full adders become the library's cell: a tree's own, and those that Yosys finds in an operator.
_ADDERS = (
    "hierarchy -top {top}; techmap -map own_adders.v; synth -flatten -top {top} -noabc; opt -full; "
    "extract_fa -fa; techmap -map found_adders.v; techmap; opt -purge"
)
WITH_ADDER_CELLS = {
    "adder cells": f"{_ADDERS}; abc -script speed.abc {ABC}",
    "adder cells, for area": f"{_ADDERS}; abc -script area.abc {ABC}",
}
_FULL_ADDER = "FA_X1 adder (.A({}), .B({}), .CI({}), .S({}), .CO({})); endmodule\n"
_SIZING = "topo; buffer -p; upsize -D {ps}; dnsize -D {ps}\n"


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
    files = {
        "tree.v": verilog,
        "own_adders.v": f"module {top}_fa (input a, b, c, output s, co);"
        + _FULL_ADDER.format("a", "b", "c", "s", "co"),
        "found_adders.v": r"module \$fa #(parameter WIDTH = 1) (input A, B, C, output X, Y);"
        + _FULL_ADDER.format(*"ABCYX"),
        "speed.abc": "strash; dch; map -G 300; " + _SIZING.format(ps=1000 * target_ns),
        "area.abc": "strash; dc2; dch; amap; " + _SIZING.format(ps=1000 * target_ns),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    synthesis = [
        "read_liberty -lib cells.lib; read_verilog tree.v",
        (RECIPES | WITH_ADDER_CELLS)[recipe].format(top=top, ps=round(1000 * target_ns)),
        "splitnets; opt_clean -purge; stat -liberty cells.lib",
        "write_verilog -noattr -noexpr -simple-lhs mapped.v",
    ]
    timing = f"read_liberty cells.lib\nread_verilog unsigned.v\nlink_design {top}\n"
    timing += sdc_text(bench.problem, bench.technology) + "report_checks -digits 4\nexit\n"
    (folder / "timing.tcl").write_text(timing)
    mapped = subprocess.check_output(["yosys", "-p", "; ".join(synthesis)], cwd=folder, text=True)
    (folder / "unsigned.v").write_text((folder / "mapped.v").read_text().replace(" signed ", " "))
    timed = subprocess.check_output(["sta", "-no_splash", "timing.tcl"], cwd=folder, text=True)
    arrival = re.search(r"([\d.]+)\s+data arrival time", timed)
    if not arrival or "Error" in timed:
        raise SystemExit(f"OpenSTA could not time {top}:\n{timed}")
    return float(re.findall(r"Chip area for .*: ([\d.]+)", mapped)[-1]), float(arrival[1])
