"""A netlist's power, from the library's tables and a simulation without delays."""

import random

import numpy as np

from paretolab.circuit.library.cells import Table
from paretolab.circuit.library.logic import compose
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.graph import NONE, Graph

FREQUENCY_MHZ = 200
_CYCLES = 8192


def power_mw(g: Graph, technology: Technology) -> float:
    """Switching, internal and leakage power of a timed graph. Glitches are not counted.

    Every cycle brings new random inputs, so each input makes 0.5 transitions a cycle.
    """
    nets = g.nets[: g.nets_used]
    fanouts = np.minimum(nets["fanout"], len(technology.wires) - 1)
    load_ff = nets["load"].mean(axis=1) + technology.wires["capacitance"][fanouts]
    slew_ns = nets["slew"].mean(axis=1)
    gates = g.gates[g.order[: g.ordered]]
    waves = _simulate(gates, len(nets), technology)
    gates = gates[gates["port"] == NONE]

    energy_fj = leakage_mw = 0.0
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
                for tables, source in zip(output.energy_fj, ins, strict=False)
                if tables
            ]
            each_fj = 0.5 * technology.library.voltage**2 * load_ff[net]
            energy_fj += _rate([waves[o] for o in net]) @ (
                each_fj + np.mean(inside or [0 * each_fj], axis=0)
            )
    return float(energy_fj * FREQUENCY_MHZ * 1e-6 + leakage_mw)


def _simulate(gates: np.ndarray, nets: int, technology: Technology) -> list[int]:
    """For each net, the set of cycles in which it switches."""
    ones = (1 << _CYCLES + 1) - 1
    values = [0] * nets
    for index, port, ins, outs in gates[["cell", "port", "ins", "outs"]].tolist():
        if port == NONE:
            cell = technology.cell(index)
            arguments = [values[net] for net in ins[: len(cell.inputs)]]
            for net, function in zip(outs, cell.functions, strict=False):
                values[net] = compose(function, arguments, ones)
        elif index != technology.output_cell:
            values[outs[0]] = random.Random(port).getrandbits(_CYCLES + 1)
    return [(value ^ value >> 1) & ones >> 1 for value in values]


def _rate(waves: list[int]) -> np.ndarray:
    return np.array([wave.bit_count() / _CYCLES for wave in waves])


def _mean(tables: tuple[Table, ...], slew_ns: np.ndarray, load_ff: np.ndarray) -> np.ndarray:
    return np.asarray(np.mean([t.at(slew_ns, load_ff) for t in tables] or [0 * slew_ns], axis=0))
