"""Checking a netlist's Verilog as Yosys reads it, independently of the code that wrote it."""

import re
from collections.abc import Sequence
from pathlib import Path

from paretolab.circuit.problem import Datapath
from paretolab.circuit.problem.datapath import FINAL_ADDER
from paretolab.circuit.tools.programs import ToolError
from paretolab.circuit.tools.yosys import run_yosys, workspace
from paretolab.circuit.verification.vectors import vectors_for

_LIMIT_S = 1800
_SIMULATED_BYTES = 100_000_000


class WrongNetlist(RuntimeError):
    """A netlist does not compute what it should."""


class Checker:
    def __init__(self, problem: Datapath, libraries: Sequence[Path]) -> None:
        self.problem, self.libraries = problem, libraries
        self.vectors = vectors_for(problem)

    def check(self, verilog: str) -> None:
        """Simulate the whole design and prove its final adder, or raise `WrongNetlist`."""
        top = self.problem.name
        proof = _adder_proof(verilog, f"{top}_{FINAL_ADDER}")
        with workspace(self.libraries) as (folder, names):
            (folder / "design.v").write_text(verilog + proof)
            commands = [f"read_liberty -ignore_miss_func {name}" for name in names]
            commands += ["read_verilog design.v", "design -save read"]
            commands += [f"hierarchy -check -top {top}", "proc", "flatten -noscopeinfo"]
            commands += [
                "check -assert",
                "techmap",
                "aigmap",
                "write_aiger -ascii -symbols top.aag",
            ]
            if proof:
                commands += ["design -load read", f"hierarchy -top {top}_proof", "proc"]
                commands += ["flatten -noscopeinfo", "opt_expr", "opt_clean", "sat -prove holds 1"]
            try:
                log = run_yosys(commands, folder, _LIMIT_S)
            except ToolError as error:
                raise WrongNetlist(f"{top} could not be read back. {error}") from None
            self._simulate((folder / "top.aag").read_text().splitlines())
        if proof and "no model found: SUCCESS" not in log:
            raise WrongNetlist(f"the final adder of {top} does not add for every input.")

    def _simulate(self, aiger: list[str]) -> None:
        problem, vectors = self.problem, self.vectors
        variables, inputs, _, outputs, ands = map(int, aiger[0].split()[1:6])
        literals = [int(line) for line in aiger[1 : 1 + inputs + outputs]]
        gates = [tuple(map(int, line.split())) for line in aiger[1 + inputs + outputs :][:ands]]
        symbols = (
            re.fullmatch(r"([io])(\d+) (\S+)", line) for line in aiger[-inputs - outputs - 4 :]
        )
        ports = {s[3]: literals[int(s[2]) + inputs * (s[1] == "o")] for s in symbols if s}
        results = [f"{problem.output}[{bit}]" for bit in range(problem.width)]
        if odd := sorted(set(ports) ^ {*problem.input_bits, *results}):
            raise WrongNetlist(f"{problem.name} has the wrong ports: see {odd[0]}.")

        chunk = max(1024, 8 * _SIMULATED_BYTES // (2 * variables))
        for start in range(0, vectors.count, chunk):
            ones = (1 << min(chunk, vectors.count - start)) - 1
            values = [0, ones] * (variables + 1)
            for name, wave in zip(problem.input_bits, vectors.inputs, strict=True):
                values[ports[name]] = wave >> start & ones
                values[ports[name] + 1] = values[ports[name]] ^ ones
            for out, a, b in gates:
                values[out] = values[a] & values[b]
                values[out + 1] = values[out] ^ ones
            for name, wave in zip(results, vectors.outputs, strict=True):
                if wrong := values[ports[name]] ^ wave >> start & ones:
                    at = start + (wrong & -wrong).bit_length() - 1
                    given = sum((wave >> at & 1) << i for i, wave in enumerate(vectors.inputs))
                    raise WrongNetlist(
                        f"{name} of {problem.name} is wrong for the input {given:#x}."
                    )


def _adder_proof(verilog: str, module: str) -> str:
    """A module whose output says that the adder gives its rows' sum, plus what it gives for 0.

    That constant is small and the simulation checks it. A design whose tree leaves one bit in each
    column has no final adder.
    """
    header = re.search(rf"^module {module}\s*\(([^)]*)\)", verilog, re.MULTILINE)
    if not header:
        return ""
    bits = re.findall(r"\b(([xy])(\d+)(_n)?)\b", header[1])
    sums = re.findall(r"\bs(\d+)\b", header[1])
    top = len(sums) - 1
    rows = {row: ["1'b0"] * len(sums) for row in "xy"}
    for _, row, column, _ in bits:
        rows[row][top - int(column)] = f"{row}[{column}]"

    def instance(name: str, value: str) -> str:
        wiring = [f".{p}({'~' * bool(n)}{value.format(row, column)})" for p, row, column, n in bits]
        wiring += [f".s{column}({name}[{column}])" for column in sums]
        return f"  {module} adds_{name} ({', '.join(wiring)});"

    x, y = (", ".join(row) for row in rows.values())
    lines = [
        f"module {module.removesuffix(FINAL_ADDER)}proof (input [{top}:0] x, y, output holds);",
        f"  wire [{top}:0] total, base;",
        instance("total", "{}[{}]"),
        instance("base", "1'b0"),
        f"  assign holds = total == {{{x}}} + {{{y}}} + base;",
    ]
    return "\n".join(["", *lines, "endmodule", ""])
