"""A problem's constraints as SDC."""

import re

from paretolab.circuit.library.technology import Technology
from paretolab.circuit.problem import Datapath
from paretolab.circuit.timing.power import FREQUENCY_MHZ


def sdc_text(problem: Datapath, technology: Technology, max_delay_ns: float | None = None) -> str:
    """The clock is the one at which power is reported, and `max_delay_ns` takes precedence."""
    library = technology.library
    driver = library.cells[technology.driver].name
    lines = [
        f"# {problem.describe()}, in the units of {library.name!a}",
        f"create_clock -name virtual -period {1000 / FREQUENCY_MHZ / library.time_unit_ns:g}",
        "set_input_delay 0 -clock virtual [all_inputs]",
        "set_output_delay 0 -clock virtual [all_outputs]",
        f"set_driving_cell -lib_cell {driver} [all_inputs]",
        f"set_load {technology.load_ff / library.load_unit_ff:g} [all_outputs]",
    ]
    lines += [
        f"set_input_delay {time_ns / library.time_unit_ns:g} -clock virtual [get_ports {{{bit}}}]"
        for bit, time_ns in zip(problem.input_bits, problem.arrivals_ns(), strict=True)
        if time_ns
    ]
    if max_delay_ns:
        limit = max_delay_ns / library.time_unit_ns
        lines.append(f"set_max_delay {limit:g} -from [all_inputs] -to [all_outputs]")
    if problem.constraints.wire_load == "none":
        lines.append("set_load 0 [get_nets -hierarchical *]")
    elif technology.wire_load and technology.wire_load.name != library.default_wire_load:
        name = re.sub(r"(\W)", r"\\\1", technology.wire_load.name)
        lines.append(f"set_wire_load_model -name {name}")
    return "\n".join(lines) + "\n"
