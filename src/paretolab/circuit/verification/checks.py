"""Checking a netlist's Verilog as Yosys reads it, independently of the code that wrote it."""

import random
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from paretolab.circuit.problem import Datapath
from paretolab.circuit.problem.datapath import FINAL_ADDER
from paretolab.circuit.simulation.aiger import LIMIT_S, WRITE, Aig, symbols
from paretolab.circuit.simulation.vectors import EXHAUSTIVE_BITS
from paretolab.circuit.tools.programs import ToolError
from paretolab.circuit.tools.yosys import run_yosys, workspace

# Every flip-flop becomes ports: its output Q, and its pins C, D, S and R, all active high.
_OPEN_FLIP_FLOPS = (
    "opt_clean; dfflegalize -cell $_DFFSR_PPP_ x; rename -enumerate -pattern state% t:$_DFFSR_PPP_",
    "flatten -noscopeinfo; check -assert; expose -evert t:$_DFFSR_PPP_",
)


class WrongNetlist(RuntimeError):
    """A netlist does not compute what it should."""


class Checker:
    def __init__(self, problem: Datapath, libraries: Sequence[Path]) -> None:
        self.problem, self.libraries = problem, libraries
        self.vectors = problem.vectors()

    def describe(self) -> str:
        problem, vectors = self.problem, self.vectors
        what = "input and state" if problem.registers else "input"
        every = len(vectors.inputs) <= EXHAUSTIVE_BITS
        how = f"every {what}" if every else f"{vectors.count:,} corner and random {what}s"
        text = f"Yosys read each netlist back, and it was simulated on {how}."
        if problem.latency:
            text += f" Every path passes exactly {problem.latency} flip-flops."
        if problem.has_adder_module:
            text += " A SAT solver proved its final adder."
        return text if every else f"{text} Simulation is no proof."

    def check(self, verilog: str, inverted: Collection[str] = ()) -> None:
        """Simulate the design and prove its final adder's module, or raise `WrongNetlist`.

        The `inverted` registers hold the complement of their values.
        """
        top = self.problem.name
        proof = _adder_proof(verilog, f"{top}_{FINAL_ADDER}")
        with workspace(self.libraries) as (folder, names):
            (folder / "design.v").write_text(verilog + proof)
            commands = [f"read_liberty -ignore_miss_func {name}" for name in names]
            commands += ["read_verilog design.v", "design -save read"]
            commands += [
                f"hierarchy -check -top {top}",
                "proc",
                "techmap",
                *_OPEN_FLIP_FLOPS,
                *WRITE,
            ]
            if proof:
                commands += ["design -load read", f"hierarchy -top {top}_proof", "proc"]
                commands += ["flatten -noscopeinfo", "opt_expr", "opt_clean", "sat -prove holds 1"]
            try:
                log = run_yosys(commands, folder, LIMIT_S)
            except ToolError as error:
                raise WrongNetlist(f"{top} could not be read back. {error}") from None
            self._simulate(Aig.read(folder), inverted)
        if proof and "no model found: SUCCESS" not in log:
            raise WrongNetlist(f"the final adder of {top} does not add for every input.")

    def _simulate(self, aig: Aig, inverted: Collection[str]) -> None:
        problem, vectors = self.problem, self.vectors
        inputs, outputs, clocks = (
            [bit for p in problem.ports if p.role == role for bit in symbols(p.name, p.width)]
            for role in ("input", "output", "clock")
        )
        ports = {name for name in aig.inputs | aig.outputs if "." not in name}
        if odd := sorted(ports ^ {*inputs, *outputs, *clocks}):
            raise WrongNetlist(f"{problem.name} has the wrong ports: see {odd[0]}.")
        states, results = iter(vectors.inputs), iter(vectors.outputs)
        given = dict(zip(inputs, states, strict=False))
        expected = dict(zip(outputs, results, strict=False))
        given |= dict.fromkeys(clocks, clock := random.Random(0).getrandbits(vectors.count))
        flip_flops = [name.removesuffix(".Q") for name in aig.inputs if name.endswith(".Q")]
        for name in flip_flops:
            expected |= {f"{name}.C": clock, f"{name}.S": 0, f"{name}.R": 0}

        if problem.latency:
            aig = self._unpipelined(aig, inputs, outputs, flip_flops)
        else:
            # Yosys may model a cell by a flip-flop for each of its outputs.
            by_instance = defaultdict(list)
            for name in flip_flops:
                by_instance[name.partition(".")[0]].append(name)
            if by_instance.keys() != {register.name for register in problem.registers}:
                raise WrongNetlist(f"{problem.name} does not have the registers of its source.")
            following = [next(results) for _ in problem.registers]
            for register, state, data in zip(problem.registers, states, following, strict=True):
                flipped, value = register.name in inverted, register.reset_value
                flip = ((1 << vectors.count) - 1) * flipped
                pins = {"D": data ^ flip}
                pins |= {} if value is None else {"RS"[value ^ flipped]: next(results)}
                for name in by_instance[register.name]:
                    given[f"{name}.Q"] = state ^ flip
                    expected |= {f"{name}.{pin}": wave for pin, wave in pins.items()}

        found = aig.simulate(given, list(expected), vectors.count)
        for (name, wave), got in zip(expected.items(), found, strict=True):
            if wrong := wave ^ got:
                at = (wrong & -wrong).bit_length() - 1
                value = sum((wave >> at & 1) << i for i, wave in enumerate(vectors.inputs))
                raise WrongNetlist(f"{name} of {problem.name} is wrong for the input {value:#x}.")

    def _unpipelined(
        self, aig: Aig, inputs: list[str], outputs: list[str], flip_flops: list[str]
    ) -> Aig:
        """With wires for flip-flops, if every path passes as many as the latency."""
        latency = self.problem.latency
        wires = [(aig.inputs[f"{name}.Q"], aig.outputs[f"{name}.D"], 1) for name in flip_flops]
        passed = [0] * (aig.variables + 1)  # bit n: some path from an input passes n flip-flops
        for name in inputs:
            passed[aig.inputs[name] // 2] = 1
        for _ in range(latency + 2):
            for out, a, b in aig.gates:
                passed[out // 2] = passed[a // 2] | passed[b // 2]
            for out, data, _ in wires:
                passed[out // 2] |= passed[data // 2] << 1
        ends = {passed[aig.outputs[name] // 2] for name in outputs}
        if max(passed) >> latency + 1 or not ends <= {0, 1 << latency}:
            raise WrongNetlist(f"a path of {self.problem.name} does not pass {latency} flip-flops.")
        return replace(aig, gates=sorted(wires + aig.gates, key=lambda gate: passed[gate[0] // 2]))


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
