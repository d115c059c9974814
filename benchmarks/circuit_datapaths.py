"""`paretolab design rtl` on Nangate45: what pipelines reach, and how its cost grows with size.

    python benchmarks/circuit_datapaths.py pipelines|sizes [--out build/datapaths]

Needs `sta` on the path, and an empty folder: a front that is already there takes no time.
"""

import argparse
import resource
from pathlib import Path

import pandas as pd
from circuit_speed import children_s

from paretolab.circuit.problem import Rtl
from paretolab.design.run import Effort, design


def designed(
    verilog: str, folder: Path, effort: Effort, latency: int = 0
) -> tuple[pd.DataFrame, float]:
    """The front, smallest first, and the processor minutes that it took."""
    folder.mkdir(parents=True)
    (source := folder / "source.v").write_text(verilog)
    before = children_s()
    problem = Rtl(file=str(source), library="nangate45", latency=latency)
    design(problem, folder, effort=effort, say=lambda line: None)
    return pd.read_csv(folder / "front.csv"), (children_s() - before) / 60


def ends(front: pd.DataFrame) -> str:
    return " | ".join(
        f"{r.area:,.0f} µm², {r.delay:.3f} ns" for r in front.iloc[[0, -1]].itertuples()
    )


def pipelines(out: Path) -> None:
    verilog = "module mul16 (input [15:0] a, b, output [31:0] p); assign p = a * b; endmodule\n"
    print("| latency | smallest | fastest | minutes |\n|---|---|---|---|")
    for latency in (0, 1, 3):
        front, minutes = designed(verilog, out / f"latency-{latency}", "normal", latency)
        print(f"| {latency} | {ends(front)} | {minutes:.1f} |", flush=True)


def sizes(out: Path) -> None:
    print("| terms | smallest | fastest | minutes | largest process (GB) |\n|---|---|---|---|---|")
    for terms in (8, 16, 32, 64):
        inputs = ", ".join(f"x{i}, w{i}" for i in range(terms))
        total = " + ".join(f"x{i} * w{i}" for i in range(terms))
        ports = f"input signed [7:0] {inputs}, output signed [{14 + terms.bit_length()}:0] y"
        verilog = f"module dot ({ports});\n  assign y = {total};\nendmodule\n"
        front, minutes = designed(verilog, out / f"terms-{terms}", "quick")
        peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        print(f"| {terms} | {ends(front)} | {minutes:.1f} | {peak_gb:.1f} |", flush=True)


def main() -> None:
    tables = {"pipelines": pipelines, "sizes": sizes}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("--out", type=Path, default=Path("build/datapaths"))
    args = parser.parse_args()
    tables[args.table](args.out)


if __name__ == "__main__":
    main()
