"""A netlist's power, from the library's tables and a simulation without delays."""

import random

import numpy as np

from paretolab.circuit.library.cells import Table
from paretolab.circuit.library.logic import compose
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.graph import NONE, Graph
from paretolab.circuit.problem.datapath import MAX_LATENCY

FREQUENCY_MHZ = 200
_CYCLES = 8192


def power_mw(g: Graph, technology: Technology) -> float:
    """Switching, internal and leakage power of a timed graph. Glitches are not counted.

    Every cycle brings new random inputs, so each input makes 0.5 transitions a cycle.
    """
    nets = g.nets[: g.nets_used]
    load_ff = nets["load"].mean(axis=1) + technology.wire_ff(nets["fanout"])
    slew_ns = nets["slew"].mean(axis=1)
    gates = g.gates[g.order[: g.ordered]]
    registers = _registers(gates, technology)
    waves = _simulate(gates, len(nets), registers, technology)

    energy_fj = leakage_mw = 0.0
    for launch, data in registers:
        use = technology.flip_flops[technology.cells["flip_flop"][launch["cell"]]]
        clock, none = use.launch.inputs[0], np.zeros(1)
        waves[launch["ins"][0]] = 0  # the clock is counted here, with both its edges
        energy_fj += clock.capacitance_ff[0] * technology.library.voltage**2
        energy_fj += 2 * _mean(clock.energy_fj, slew_ns[launch["ins"][:1]], none)[0]
        energy_fj += _rate([waves[data]]) @ _mean(
            use.captures[0].pin.energy_fj, slew_ns[[data]], none
        )
    gates = gates[(gates["port"] == NONE) | (technology.cells["flip_flop"][gates["cell"]] != NONE)]
    for index in np.unique(gates["cell"]):
        cell, chosen = technology.cell(index), gates[gates["cell"] == index]
        ins, outs = chosen["ins"].T, chosen["outs"].T
        leakage_mw += cell.leakage_mw * len(chosen)
        for pin, net in zip(cell.inputs, ins, strict=False):
            alone = [waves[i] & ~waves[o] for i, o in zip(net, outs[0], strict=True)]
            energy_fj += _rate(alone) @ _mean(pin.energy_fj, slew_ns[net], np.zeros(len(net)))
        for output, net in zip(cell.outputs, outs, strict=False):
            inside = [
                _mean(tables, slew_ns[source], load_ff[net])
                for tables, source in zip(output.energy_fj[: len(cell.inputs)], ins, strict=False)
                if tables
            ]
            each_fj = 0.5 * technology.library.voltage**2 * load_ff[net]
            energy_fj += _rate([waves[o] for o in net]) @ (
                each_fj + np.mean(inside or [0 * each_fj], axis=0)
            )
    return float(energy_fj * FREQUENCY_MHZ * 1e-6 + leakage_mw)


def _registers(gates: np.ndarray, technology: Technology) -> list[tuple[np.void, int]]:
    """Each flip-flop's launching gate, and the net on its data pin."""
    ports = gates[gates["port"] != NONE]
    ports = ports[np.argsort(ports["port"], kind="stable")]
    uses = technology.cells["flip_flop"][ports["cell"]]
    data_pins = [technology.captures([use])[0] for use in set(uses.tolist()) - {NONE}]
    data = ports["ins"][np.isin(ports["cell"], data_pins), 0].tolist()
    return list(zip(ports[uses != NONE], data, strict=True))


def _simulate(
    gates: np.ndarray, nets: int, registers: list[tuple[np.void, int]], technology: Technology
) -> list[int]:
    """For each net, the set of cycles in which it switches.

    Registers start with random values, and each pass carries the inputs one cycle further.
    """
    ones = (1 << _CYCLES + 1) - 1
    values, logic = [0] * nets, []
    for index, port, ins, outs in gates[["cell", "port", "ins", "outs"]].tolist():
        if port == NONE:
            cell = technology.cell(index)
            logic.append((ins[: len(cell.inputs)].tolist(), outs.tolist(), cell.functions))
        elif outs[0] != NONE:
            values[outs[0]] = random.Random(port).getrandbits(_CYCLES + 1)
    for remaining in range(MAX_LATENCY, -1, -1):
        for ins, outs, functions in logic:
            arguments = [values[net] for net in ins]
            for net, function in zip(outs, functions, strict=False):
                values[net] = compose(function, arguments, ones)
        following = {
            launch["outs"][0]: compose(
                technology.cell(launch["cell"]).functions[0], [values[data] << 1 & ones], ones
            )
            for launch, data in registers
        }
        if not remaining or all(values[net] == value for net, value in following.items()):
            break
        for net, value in following.items():
            values[net] = value
    return [(value ^ value >> 1) & ones >> 1 for value in values]


def _rate(waves: list[int]) -> np.ndarray:
    return np.array([wave.bit_count() / _CYCLES for wave in waves])


def _mean(tables: tuple[Table, ...], slew_ns: np.ndarray, load_ff: np.ndarray) -> np.ndarray:
    return np.asarray(np.mean([t.at(slew_ns, load_ff) for t in tables] or [0 * slew_ns], axis=0))
