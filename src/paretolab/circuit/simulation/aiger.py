"""And-inverter graphs, as Yosys writes them. A literal is `2 * variable + inverted`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from paretolab.circuit.source.module import CORE, Json
from paretolab.circuit.tools.yosys import run_yosys, workspace

WRITE = ("aigmap", "write_aiger -ascii -symbols top.aag")
LIMIT_S = 1800
_SIMULATED_BYTES = 100_000_000


def symbols(port: str, width: int) -> list[str]:
    """Of a port's bits, lowest first, whatever its range."""
    return [f"{port}[{i}]" for i in range(width)] if width > 1 else [port] * width


@dataclass(frozen=True)
class Aig:
    variables: int
    inputs: dict[str, int]
    outputs: dict[str, int]
    gates: list[tuple[int, ...]]
    """Each AND's own literal and then its two inputs, in order."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """What the commands `WRITE` left there."""
        header, *lines = (folder / "top.aag").read_text(errors="replace").splitlines()
        variables, inputs, _, outputs, ands = map(int, header.split()[1:6])
        ports = inputs + outputs
        named: dict[str, dict[str, int]] = {"i": {}, "o": {}}
        for line in lines[ports + ands :]:
            place, *names = line.split()
            if place == "c":
                break
            literal = int(lines[int(place[1:]) + inputs * (place[0] == "o")])
            named[place[0]].update(dict.fromkeys(names, literal))
        gates = [tuple(map(int, line.split())) for line in lines[ports : ports + ands]]
        return cls(variables, named["i"], named["o"], gates)

    @classmethod
    def of_core(cls, core: Json) -> Self:
        with workspace([]) as (folder, _):
            (folder / "core.json").write_text(json.dumps({"modules": {CORE: core}}))
            run_yosys(["read_json core.json", "techmap", "setundef -zero", *WRITE], folder, LIMIT_S)
            return cls.read(folder)

    def simulate(self, given: Mapping[str, int], wanted: Sequence[str], count: int) -> list[int]:
        waves = [0] * len(wanted)
        chunk = max(1024, 8 * _SIMULATED_BYTES // (2 * self.variables + 2))
        for start in range(0, count, chunk):
            ones = (1 << min(chunk, count - start)) - 1
            values = [0, ones] * (self.variables + 1)
            for name, wave in given.items():
                values[self.inputs[name]] = wave >> start & ones
                values[self.inputs[name] + 1] = values[self.inputs[name]] ^ ones
            for out, a, b in self.gates:
                values[out] = values[a] & values[b]
                values[out + 1] = values[out] ^ ones
            for i, name in enumerate(wanted):
                waves[i] |= values[self.outputs[name]] << start
        return waves
