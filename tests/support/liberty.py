"""A small Liberty library whose tables are planes, so that its results have closed forms."""

import numpy as np

from paretolab.circuit.library.liberty.reader import library_of
from paretolab.circuit.library.liberty.syntax import parse_liberty
from paretolab.circuit.library.tables import PINS
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.graph import NONE
from paretolab.circuit.netlist.netlist import Netlist, graph_of
from paretolab.circuit.problem import Constraints

SLEWS_NS, LOADS_FF = (0.01, 0.1, 0.5), (1, 5, 10)
PIN_FF, VOLTS, ENERGY_FJ, LEAKAGE_NW = 2, 1.2, 3, 50
GATES = {"INV": ("A", "!A", 1), "BUF": ("A", "A", 2), "NAND": ("A B", "!(A B)", 3)}


def delay_ns(edge, slew_ns, load_ff):
    return {"rise": 0.02, "fall": 0.01}[edge] + 0.25 * slew_ns + 0.004 * load_ff


def slew_ns(load_ff):
    return 0.01 + 0.008 * load_ff


def liberty(gates=GATES, *, ns=1, ff=1, load_first=False, header=""):
    """`gates` gives inputs, function and area by name. `ns` and `ff` are the file's units."""
    axes = [
        ("input_net_transition", [slew / ns for slew in SLEWS_NS]),
        ("total_output_net_capacitance", [load / ff for load in LOADS_FF]),
    ][:: -1 if load_first else 1]

    def table(kind, value):
        rows = [[value(slew, load) / ns for load in LOADS_FF] for slew in SLEWS_NS]
        rows = zip(*rows, strict=True) if load_first else rows
        return f"{kind} (grid) {{ values ({', '.join(map(_row, rows))}); }}"

    load_unit = f"{ff / 1000:g}, pf" if ff >= 1000 else f"{ff}, ff"
    lines = [
        "library (planes) {",
        f'  time_unit : "{ns * 1000:g}ps";',
        f"  capacitive_load_unit ({load_unit});",
        f"  nom_voltage : {VOLTS}; {header}",
        "  lu_table_template (grid) {",
        *(f"    variable_{i} : {v}; index_{i} ({_row(x)});" for i, (v, x) in enumerate(axes, 1)),
        "  }",
    ]
    for name, (inputs, function, area) in gates.items():
        lines += [f"  cell ({name}) {{", f"    area : {area}; cell_leakage_power : {LEAKAGE_NW};"]
        lines += [
            f"    pin ({pin}) {{ direction : input; capacitance : {PIN_FF / ff:g}; }}"
            for pin in inputs.split()
        ]
        lines += [
            f'    pin (Y) {{ direction : output; function : "{function}";',
            f'      timing () {{ related_pin : "{inputs}";',
        ]
        for edge in ("rise", "fall"):
            lines += [
                "        " + table(f"cell_{edge}", lambda s, c, e=edge: delay_ns(e, s, c)),
                "        " + table(f"{edge}_transition", lambda _, load: slew_ns(load)),
            ]
        lines += [
            "      }",
            f'      internal_power () {{ related_pin : "{inputs}";',
            f'        power (scalar) {{ values ("{ENERGY_FJ / ff:g}"); }}',
            "      }",
            "    }",
            "  }",
        ]
    return "\n".join([*lines, "}", ""])


def nand_then_inverter(text, load_ff, arrivals_ns=(0, 0)):
    """The graph of an AND of two inputs on the library `text`, and its technology."""
    library = library_of({"planes": parse_liberty(text, "planes")})
    technology = Technology(library, Constraints(load_ff=load_ff))
    ins, outs = np.full((2, PINS), NONE), np.full((2, 2), NONE)
    ins[0, :2], ins[1, 0], outs[:, 0] = (0, 1), 2, (2, 3)
    cells = technology.kernel_cell[[2, 0]]
    netlist = Netlist(cells, ins, outs, np.array([3]))
    boundary = technology.boundary(dict(zip("ab", arrivals_ns, strict=True)), ["y"])
    return graph_of(netlist, technology, boundary), technology


def _row(numbers):
    return '"' + ", ".join(f"{number:g}" for number in numbers) + '"'
