"""Simulation models of a library's cells, without delays."""

from collections.abc import Collection, Sequence

from paretolab.circuit.export.rtl import module_header
from paretolab.circuit.library.cells import CONSTANTS, Cell, FlipFlop, Library


def cell_models(library: Library, names: Collection[str] | None = None) -> str:
    """Of the named cells, or of all. An output is known whenever the known inputs decide it."""
    lines = ["// Functional models, for simulating netlists without the library's own."]
    for cell in library.cells:
        if cell.name not in CONSTANTS and (names is None or cell.name in names):
            inputs = [pin.name for pin in cell.inputs]
            lines += _module(cell, inputs, inputs, [])
    for flip_flop in library.flip_flops:
        if names is None or flip_flop.cell.name in names:
            lines += _flip_flop(flip_flop)
    return "\n".join([*lines, ""])


def _module(cell: Cell, inputs: list[str], variables: list[str], body: list[str]) -> list[str]:
    header = module_header(cell.name, inputs, [output.name for output in cell.outputs])
    body = body + [f"  assign {o.name} = {_choices(o.function, variables)};" for o in cell.outputs]
    return ["", *header, *body, "endmodule"]


def _choices(table: int, variables: Sequence[str]) -> str:
    if not variables:
        return f"1'b{table & 1}"
    *others, last = variables
    low, high = (_choices(table >> half, others) for half in (0, 1 << len(others)))
    if (low, high) in (("1'b0", "1'b1"), ("1'b1", "1'b0")):
        return "~" * (low == "1'b1") + last
    return low if low == high else f"({last} ? {high} : {low})"


def _flip_flop(flip_flop: FlipFlop) -> list[str]:
    clock, data = flip_flop.cell.inputs[0].name, flip_flop.data.pin.name
    events, branches, inputs = [f"posedge {clock}"], "", [clock, data]
    for control in flip_flop.controls:
        inputs.append(name := control.pin.name)
        events.append(f"{'negedge' if control.active_low else 'posedge'} {name}")
        branches += f"if ({'!' * control.active_low}{name}) held$ <= 1'b{control.forces}; else "
    body = ["  reg held$;", f"  always @({' or '.join(events)}) {branches}held$ <= {data};"]
    return _module(flip_flop.cell, inputs, ["held$"], body)
