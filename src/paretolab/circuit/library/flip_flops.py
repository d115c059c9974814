"""Which of a library's flip-flops serves as each kind of register."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from paretolab.circuit.library.cells import Capture, Cell, FlipFlop, Library
from paretolab.circuit.library.logic import INVERTER

PLAIN, RESET_TO_0, RESET_TO_1, FAST = range(4)
"""The resets are asynchronous. `FAST` is a plain one, read at an output that is quicker."""


@dataclass(frozen=True)
class Use:
    """A flip-flop as a register. Control pins other than `reset` are tied off."""

    flip_flop: FlipFlop
    output: int
    reset: int | None
    stores_inverted: bool

    @property
    def inverts(self) -> bool:
        """Whether the output pin has the complement of the register's value."""
        return self.stores_inverted != (self.launch.functions == (INVERTER,))

    @property
    def state_inverted(self) -> bool:
        return self.stores_inverted != self.flip_flop.state_inverted

    @property
    def launch(self) -> Cell:
        cell = self.flip_flop.cell
        return replace(cell, outputs=(cell.outputs[self.output],))

    @property
    def captures(self) -> tuple[Capture, ...]:
        return self.flip_flop.data, *self.flip_flop.controls


def use_for(reset_value: int | None) -> int:
    return PLAIN if reset_value is None else RESET_TO_0 + reset_value


def choose_uses(library: Library, load_ff: float) -> dict[int, Use]:
    """The smallest for each kind that the library can serve, with its inverters counted."""
    inverter = library.cells[library.inverters[0]].area

    def area(use: Use) -> float:
        ties = len(use.flip_flop.controls) - (use.reset is not None)
        return use.launch.area + inverter * (use.inverts + use.stores_inverted + ties / 4)

    def delay_ns(use: Use) -> float:
        return max(float(arc.delay_ns.at(0, load_ff)) for arc in use.launch.outputs[0].arcs)

    uses = {
        use_for(value): min(found, key=area)
        for value in (None, 0, 1)
        if (found := list(_uses(library, value)))
    }
    if plain := uses.get(PLAIN):
        outputs = range(len(plain.flip_flop.cell.outputs))
        if (fast := min((replace(plain, output=o) for o in outputs), key=delay_ns)).inverts:
            uses |= {} if plain.inverts else {FAST: fast}
    return uses


def _uses(library: Library, reset_value: int | None) -> Iterator[Use]:
    for flip_flop in library.flip_flops:
        for output in range(len(flip_flop.cell.outputs)):
            if reset_value is None:
                yield Use(flip_flop, output, None, False)
                continue
            for i, control in enumerate(flip_flop.controls):
                yield Use(flip_flop, output, i, control.forces != reset_value)
