"""A tree as synthesisable Verilog, and the conventions that netlists share with it."""

from collections.abc import Iterator, Sequence

from paretolab.circuit.arithmetic.counts import FA, HA
from paretolab.circuit.arithmetic.heap import ONE, Heap
from paretolab.circuit.arithmetic.tree import Tree
from paretolab.circuit.problem import Datapath
from paretolab.circuit.problem.datapath import FINAL_ADDER

_CONSTANT = "1'b1"

_ADDERS = """
module {name}_fa (input a, input b, input c, output s, output co);
  assign s = a ^ b ^ c;
  assign co = a & b | c & (a | b);
endmodule

module {name}_ha (input a, input b, output s, output co);
  assign s = a ^ b;
  assign co = a & b;
endmodule
"""


def adder_port(row: int, column: int, inverted: bool = False) -> str:
    """An input of the final adder. The checks read a bit's weight and polarity from this name."""
    return f"{'xy'[row]}{column}{'_n' if inverted else ''}"


def module_header(name: str, inputs: Sequence[str], outputs: Sequence[str]) -> list[str]:
    """Ports are given as `a` or `[7:0] a`. Not every netlist reader knows the newer style."""
    names = ", ".join(port.split()[-1] for port in [*inputs, *outputs])
    declarations = [f"  input {port};" for port in inputs] + [f"  output {p};" for p in outputs]
    return [f"module {name} ({names});", *declarations]


def top_header(problem: Datapath) -> list[str]:
    inputs = [f"[{width - 1}:0] {port}" for port, width in problem.inputs.items()]
    return module_header(problem.name, inputs, [f"[{problem.width - 1}:0] {problem.output}"])


def tree_verilog(problem: Datapath, heap: Heap, tree: Tree) -> str:
    signals = [*problem.input_bits, *(f"g{i}" for i in range(len(heap.gates)))]
    lines = [f"// {problem.describe()}", *top_header(problem)]
    for signal, gate in zip(signals[heap.inputs :], heap.gates, strict=True):
        cubes = " | ".join(" & ".join(signals[x] for x in cube) for cube in gate)
        lines.append(f"  wire {signal} = ~({cubes});")

    rows = []
    carries: list[tuple[float, str]] = []
    for column, literals in enumerate(heap.columns):
        names = [_CONSTANT if x == ONE else "~" * (x & 1) + signals[x // 2] for x in literals]
        bits = [(0.0, name) for name in sorted(names, key=lambda name: name != _CONSTANT)]
        bits, carries = bits + carries, []
        for i, (kind, stage) in enumerate(_adders(tree, column)):
            bits.sort(key=lambda bit: bit[0])
            taken, bits = bits[: 3 - kind], bits[3 - kind :]
            lines += _adder(problem.name, f"{column}_{i}", [name for _, name in taken])
            ready = _in_xor_delays(taken) if tree.by_arrival else (stage + 1, stage + 1)
            bits.append((ready[0], f"s{column}_{i}"))
            carries.append((ready[1], f"c{column}_{i}"))
        rows.append([name for _, name in bits])

    ports = {
        adder_port(row, column): name
        for column, names in enumerate(rows)
        for row, name in enumerate(names)
        if name != _CONSTANT
    }
    sums = [f"s{column}" for column in range(problem.width)]
    wiring = [f".{port}({name})" for port, name in ports.items()]
    wiring += [f".{port}({problem.output}[{column}])" for column, port in enumerate(sums)]
    lines.append(f"  {problem.name}_{FINAL_ADDER} {FINAL_ADDER} ({', '.join(wiring)});")
    lines += ["endmodule", "", *module_header(f"{problem.name}_{FINAL_ADDER}", list(ports), sums)]
    x, y = (", ".join(_row(rows, row)[::-1]) for row in (0, 1))
    lines += [f"  assign {{{', '.join(sums[::-1])}}} =", f"    {{{x}}} +", f"    {{{y}}};"]
    return "\n".join([*lines, "endmodule", _ADDERS.format(name=problem.name)])


def _adder(top: str, label: str, bits: list[str]) -> list[str]:
    """An adder with a constant input is written out, as a module would need a tie cell for it."""
    total, carry = f"s{label}", f"c{label}"
    if _CONSTANT in bits:
        others = [bit for bit in bits if bit != _CONSTANT]
        return [
            f"  wire {total} = ~({' ^ '.join(others)});",
            f"  wire {carry} = {' | '.join(others)};",
        ]
    pins = ", ".join(f".{pin}({bit})" for pin, bit in zip("abc", bits, strict=False))
    module = f"{top}_{'fa' if len(bits) == 3 else 'ha'}"
    return [
        f"  wire {total}, {carry};",
        f"  {module} u{label} ({pins}, .s({total}), .co({carry}));",
    ]


def _adders(tree: Tree, column: int) -> Iterator[tuple[int, int]]:
    """The kind and stage of a column's adders, in the order in which they take their bits."""
    slots = [(kind, stage) for stage in range(tree.stages) for kind in (FA, HA)]
    if tree.by_arrival:
        slots.sort(key=lambda slot: slot[0] != HA)
    for kind, stage in slots:
        yield from [(kind, stage)] * tree.staged[kind, stage, column]


def _in_xor_delays(taken: list[tuple[float, str]]) -> tuple[float, float]:
    """When an adder's sum and carry are ready, given its inputs from earliest to latest."""
    latest = taken[-1][0]
    if len(taken) == 2:
        return latest + 1, latest + 0.5
    return max(taken[1][0] + 2, latest + 1), latest + 1


def _row(rows: list[list[str]], row: int) -> list[str]:
    return [
        "1'b0"
        if row >= len(names)
        else names[row]
        if names[row] == _CONSTANT
        else adder_port(row, i)
        for i, names in enumerate(rows)
    ]
