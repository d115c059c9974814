"""A mapped netlist as structural Verilog, and simulation models of its cells."""

from collections.abc import Iterable, Mapping

from paretolab.circuit.export.rtl import adder_port, module_header, top_header
from paretolab.circuit.library.cells import Cell
from paretolab.circuit.library.technology import Technology
from paretolab.circuit.netlist.graph import NONE
from paretolab.circuit.netlist.netlist import BIT_COLUMN, Netlist
from paretolab.circuit.problem import Datapath
from paretolab.circuit.problem.datapath import FINAL_ADDER


def netlist_verilog(problem: Datapath, technology: Technology, netlist: Netlist) -> str:
    """The final adder is a module of its own, so that it can be proved on its own."""
    final = sorted(netlist.final_bits.tolist(), key=lambda bit: bit[BIT_COLUMN])
    low = final[0][BIT_COLUMN] if final else problem.width
    ports = {
        net: adder_port(int(i > 0 and final[i - 1][BIT_COLUMN] == column), column - low, inverted)
        for i, (net, column, inverted, _) in enumerate(final)
    }
    inside, adder_gates, other_gates = set(ports), [], []
    for gate, (ins, outs) in enumerate(
        zip(netlist.ins.tolist(), netlist.outs.tolist(), strict=True)
    ):
        if inside.isdisjoint(ins):
            other_gates.append(gate)
        else:
            adder_gates.append(gate)
            inside.update(set(outs) - {NONE})

    outputs = netlist.outputs.tolist()
    bits = [f"{problem.output}[{column}]" for column in range(problem.width)]
    names = dict(enumerate(problem.input_bits))
    lines = [f"// {problem.describe()} on {technology.library.name!a}", *top_header(problem)]
    lines += _body(
        technology, netlist, other_gates, names, dict(zip(bits[:low], outputs, strict=False))
    )
    if final:
        sums = {f"s{i}": net for i, net in enumerate(outputs[low:])}
        wiring = [f".{port}({names[net]})" for net, port in ports.items()]
        wiring += [f".{port}({bit})" for port, bit in zip(sums, bits[low:], strict=True)]
        module = f"{problem.name}_{FINAL_ADDER}"
        lines += [f"  {module} {FINAL_ADDER} ({', '.join(wiring)});", "endmodule", ""]
        lines += module_header(module, list(ports.values()), list(sums))
        lines += _body(technology, netlist, adder_gates, ports, sums)
    return "\n".join([*lines, "endmodule", ""])


def _body(
    technology: Technology,
    netlist: Netlist,
    gates: list[int],
    names: dict[int, str],
    outputs: Mapping[str, int],
) -> list[str]:
    """`names` comes with the module's inputs, and gains every other net."""
    assignments = [
        f"  assign {port} = {names[net]};"
        for port, net in outputs.items()
        if names.setdefault(net, port) != port
    ]
    wires = [
        net for gate in gates for net in netlist.outs[gate] if net != NONE and net not in names
    ]
    names.update({net: f"n{net}" for net in wires})
    lines = [f"  wire {names[net]};" for net in wires]
    for gate in gates:
        cell = technology.cell(netlist.cells[gate])
        pins = [pin.name for pin in cell.inputs] + [output.name for output in cell.outputs]
        nets = [*netlist.ins[gate, : len(cell.inputs)], *netlist.outs[gate]]
        wiring = ", ".join(f".{pin}({names[net]})" for pin, net in zip(pins, nets, strict=False))
        lines.append(f"  {cell.name} g{gate} ({wiring});")
    return lines + assignments


def cell_models(cells: Iterable[Cell]) -> str:
    """Each cell's function as a table, without delays."""
    lines = ["// Functional models, for simulating netlists without the library's own."]
    for cell in cells:
        inputs = [pin.name for pin in cell.inputs]
        lines += ["", *module_header(cell.name, inputs, [output.name for output in cell.outputs])]
        rows = 1 << len(inputs)
        for output in cell.outputs:
            table = f"{rows}'h{output.function % (1 << rows):x}"
            value = f"{table} >> {{{', '.join(inputs[::-1])}}}" if inputs else table
            lines.append(f"  assign {output.name} = {value};")
        lines.append("endmodule")
    return "\n".join([*lines, ""])
