"""The circuits that the manual measures, on Nangate45."""

from pathlib import Path
from typing import NamedTuple

from paretolab.circuit.problem import Datapath, Multiplier, Rtl, VectorAdder

# By name: the inputs, the outputs, the function, and the corner of the hypervolume.
DATAPATHS = {
    "mac16": ("[15:0] a, b; [31:0] c", "[31:0] p", "p = c + a * b", (3000, 1.8)),
    "dot4x8s": (
        "signed [7:0] a, b, c, d, e, f, g, h",
        "signed [17:0] p",
        "p = " + " + ".join(map(" * ".join, ("ab", "cd", "ef", "gh"))),
        (3200, 1.9),
    ),
    "mac8s": (
        "[7:0] x; signed [7:0] w; signed [23:0] sum",
        "signed [23:0] y",
        "y = sum + $signed({1'b0, x}) * w",
        (1200, 1.5),
    ),
    "fir5": (
        "signed [11:0] x0, x1, x2, x3, x4",
        "signed [11:0] y",
        "y = (128 + 117 * x2 + 53 * (x1 + x3) - 9 * (x0 + x4)) >>> 8",
        (3000, 2.2),
    ),
    "complex8": (
        "signed [7:0] ar, ai, br, bi",
        "signed [16:0] re, im",
        "re = ar * br - ai * bi, im = ai * br + ar * bi",
        (3200, 1.9),
    ),
}


class Case(NamedTuple):
    title: str
    problem: Datapath
    corner: tuple[float, float]
    verilog: str


def cases(folder: Path) -> list[Case]:
    """The datapaths' sources are written into `folder`."""
    operators = (
        ("8-bit multiplier", Multiplier(bits=8, library="nangate45"), (700, 1.2)),
        ("16-bit multiplier", Multiplier(bits=16, library="nangate45"), (2600, 1.8)),
        ("32-bit multiplier", Multiplier(bits=32, library="nangate45"), (10_000, 3)),
        (
            "16 operands of 16 bits",
            VectorAdder(operands=16, bits=16, library="nangate45"),
            (2200, 1.4),
        ),
    )
    found = [Case(*row, row[1].verilog()) for row in operators]
    folder.mkdir(parents=True, exist_ok=True)
    for name, (inputs, outputs, function, corner) in DATAPATHS.items():
        ports = ", ".join([*(f"input {port}" for port in inputs.split("; ")), f"output {outputs}"])
        verilog = f"module {name} ({ports});\n  assign {function};\nendmodule\n"
        (path := folder / f"{name}.v").write_text(verilog)
        found.append(Case(name, Rtl(file=str(path), library="nangate45"), corner, verilog))
    return found
