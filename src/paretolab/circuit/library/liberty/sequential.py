"""Reading a library's flip-flops."""

from dataclasses import replace

from paretolab.circuit.library.cells import Capture, Cell, FlipFlop
from paretolab.circuit.library.liberty.file import EDGES, LibertyFile
from paretolab.circuit.library.liberty.selection import flip_flop_pins, pins
from paretolab.circuit.library.liberty.syntax import Group
from paretolab.circuit.library.logic import BUFFER, INVERTER, TRUE, compose


def read_flip_flop(file: LibertyFile, group: Group) -> FlipFlop | None:
    """None without an area, a setup time or a delay from the clock."""
    roles, inputs = flip_flop_pins(group), dict(pins(group, "input"))
    if not roles:
        return None
    clock, (data, state_inverted) = roles["clocked_on"][0], roles["next_state"]

    def capture(name: str, check: str) -> Capture:
        timings = [t for t in inputs[name].children("timing") if t.get("timing_type") == check]
        setups = tuple(
            tuple(
                file.table(t, file.ns) for own in timings for t in own.children(f"{e}_constraint")
            )
            for e, _ in EDGES
        )
        return Capture(file.input(name, inputs[name]), setups)

    variables = [name.strip() for name in next(group.children("ff")).name.split(",")]
    state = INVERTER if state_inverted else BUFFER
    outputs = []
    for name, pin in pins(group, "output"):
        output = file.output(name, pin, variables, {clock: 0})
        if len({arc.to_edge for arc in output.arcs}) == 2:
            outputs.append(
                replace(output, function=compose(output.function, [state, TRUE ^ state]))
            )
    controls = tuple(
        replace(
            capture(roles[role][0], "recovery_rising"),
            active_low=roles[role][1],
            forces=value ^ state_inverted,
        )
        for value, role in enumerate(("clear", "preset"))
        if role in roles
    )
    area, stored = file.number(group, "area", 0), capture(data, "setup_rising")
    if area <= 0 or not outputs or not all(stored.setups):
        return None
    clock_pin = file.input(clock, inputs[clock])
    cell = Cell(group.name, area, file.leakage_mw(group), (clock_pin,), tuple(outputs))
    return FlipFlop(cell, stored, controls, state_inverted)
