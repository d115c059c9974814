"""Parting a module into its ports, its registers and the logic between them."""

import re
from typing import Any

from paretolab.circuit.source.flat import FlatModule, output_pins
from paretolab.circuit.source.module import CORE_INPUT, CORE_OUTPUT, Bit, Json, Port, Register


def cut_at_registers(
    module: FlatModule,
) -> tuple[tuple[Port, ...], tuple[Register, ...], FlatModule]:
    """The last is the core, as `Source` describes it. Undefined bits are 0 there."""
    held = sorted(
        (bit for bit in module.live if isinstance(bit, int) and module.is_register(bit)),
        key=lambda bit: module.wires.get(bit, ("", bit)),
    )
    clock = _clock(module, held)
    ports = tuple(_port(module, name, name == clock) for name in module.ports)
    inputs = [x for p in ports if p.role == "input" for x in module.ports[p.name]["bits"]]
    known = {*inputs, *module.drivers, "1"}

    def defined(bits: list[Bit]) -> list[Bit]:
        return [x if x in known else "0" for x in bits]

    needed = {module.drivers[x][0] for x in module.live if x in module.drivers}
    cells = {
        name: cell | {"connections": {pin: defined(x) for pin, x in cell["connections"].items()}}
        for name, cell in module.cells.items()
        if name in needed and output_pins(cell) == ["Y"]
    }
    fresh = max(x for x in known if isinstance(x, int)) + 1
    registers: list[Register] = []
    names, data, resets = set(module.ports), list[Bit](), list[Bit]()
    for bit in held:
        name, i = module.drivers[bit]
        pins, options = module.cells[name]["connections"], module.cells[name]["parameters"]
        data += defined([pins["D"][i]])
        value = _bit(options["ARST_VALUE"], i) if "ARST" in pins else None
        if value is not None and options["ARST_POLARITY"]:
            resets += defined(pins["ARST"])
        elif value is not None:
            cells[f"$reset{bit}"] = operation("$not", False, A=defined(pins["ARST"]), Y=[fresh])
            resets.append(fresh)
            fresh += 1
        word, position = module.wires.get(bit, ("state", i))
        instance = f"{re.sub(r'[^A-Za-z0-9]+', '_', word)}_reg_{position}"
        while instance in names:
            instance += "_"
        names.add(instance)
        registers.append(Register(instance, word, value))
    outputs = [*defined(module.port_bits("output")), *data, *resets]
    ends = {
        CORE_INPUT: {"direction": "input", "bits": [*inputs, *held]},
        CORE_OUTPUT: {"direction": "output", "bits": outputs},
    }
    core = {"attributes": module.json["attributes"], "ports": ends, "cells": cells, "netnames": {}}
    return ports, tuple(registers), FlatModule(core, module.files)


def operation(kind: str, signed: bool, **pins: list[Bit]) -> Json:
    """A cell of Yosys, with the output `Y`."""
    parameters = {f"{pin}_WIDTH": len(bits) for pin, bits in pins.items()}
    return {
        "type": kind,
        "parameters": parameters | {f"{pin}_SIGNED": int(signed) for pin in pins if pin != "Y"},
        "port_directions": {pin: "output" if pin == "Y" else "input" for pin in pins},
        "connections": pins,
    }


def _bit(constant: Any, position: int) -> int:
    """Yosys writes a number, or binary digits."""
    if isinstance(constant, int):
        return constant >> position & 1
    return int(constant[::-1][position : position + 1] == "1")


def _port(module: FlatModule, name: str, is_clock: bool) -> Port:
    port, wire = module.ports[name], module.json["netnames"][name]
    width, lowest = len(port["bits"]), port.get("offset", 0)
    ranged = width > 1 or lowest or "single_bit_vector" in wire["attributes"]
    role: Any = "clock" if is_clock else port["direction"]
    signed, ascending = bool(port.get("signed")), bool(port.get("upto"))
    return Port(name, role, width, signed, lowest if ranged else None, ascending)


def _clock(module: FlatModule, held: list[int]) -> str | None:
    """The port that clocks every register."""
    single = {
        port["bits"][0]: name
        for name, port in module.ports.items()
        if port["direction"] == "input" and len(port["bits"]) == 1
    }
    initial = {
        bit: wire
        for wire in module.json["netnames"].values()
        if (value := wire["attributes"].get("init")) is not None
        for i, bit in enumerate(wire["bits"])
        if isinstance(value, int) or value[::-1][i : i + 1] in ("0", "1")
    }
    clock = None
    for bit in held:
        cell, name = module.cells[module.drivers[bit][0]], module.named([bit])
        (own,) = cell["connections"]["CLK"]
        if own not in single:
            problem = (
                f"the clock of {name} is not a one-bit input. Use an enable, not a gated clock."
            )
            raise module.error(problem, cell)
        if clock not in (None, own):
            clocks = " and ".join(sorted(single[x] for x in (clock, own)))
            raise module.error(f"the module has several clocks, {clocks}. It may have one.", cell)
        if not cell["parameters"]["CLK_POLARITY"]:
            raise module.error(f"{name} is clocked on the falling edge. Use posedge.", cell)
        if bit in initial:
            problem = (
                f"{name} has an initial value, which a chip's flip-flop cannot have. Remove it."
            )
            raise module.error(problem, initial[bit], cell)
        clock = own
    if clock in module.live:
        wire = module.json["netnames"][single[clock]]
        raise module.error(f"the clock {single[clock]} is also used as data.", wire)
    return single.get(clock)
