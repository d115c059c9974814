"""A self-checking Verilog testbench for any design of a problem."""

from itertools import accumulate

from paretolab.circuit.problem import Datapath

_EXHAUSTIVE_BITS = 16
_VECTORS = 20_000
_NEXT_LINE = "\n      "

_TEMPLATE = """\
// Checks {name} ({description}) on {how}.
// Prints PASS, or stops at the first wrong result.
module {name}_testbench;
  reg [{top_input}:0] operands, next;
  reg [{top_output}:0] expected;
  wire [{top_output}:0] result;
  integer vector, i, seed;

  {name} design_under_test ({ports}, .{output}(result));

  function [{top_bit}:0] draw(input integer kind);
    reg [{top_bit}:0] one_bit;
    begin
      one_bit = {bits}'b1 << ({{$random(seed)}} % {bits});
      case (kind & 15)
        0: draw = 0;
        1: draw = -1;
        2: draw = one_bit;
        3: draw = one_bit - 1;
        4: draw = ~one_bit;
        default: draw = {{$random(seed), $random(seed)}};
      endcase
    end
  endfunction

  function {sign}[{top_bit}:0] operand(input integer index);
    {select}
  endfunction

  initial begin
    seed = 1;
    for (vector = 0; vector < {vectors}; vector = vector + 1) begin
      {choose}
      operands = next;
      {compute}
      #1000;
      if (result !== expected)
        $fatal(1, "FAIL: operands %h gave %h, not %h", operands, result, expected);
    end
    $display("PASS: %0d vectors", vector);
    $finish;
  end
endmodule
"""


def testbench_verilog(problem: Datapath) -> str:
    total, bits = len(problem.input_bits), max(problem.operand_widths)
    exhaustive = total <= _EXHAUSTIVE_BITS
    select, draw = _operands(problem)
    return _TEMPLATE.format(
        name=problem.name,
        description=problem.describe(),
        how="every input" if exhaustive else "corner and random inputs",
        top_input=total - 1,
        top_output=problem.width - 1,
        top_bit=bits - 1,
        bits=bits,
        ports=_ports(problem.inputs),
        select=select,
        output=problem.output,
        sign="signed " if problem.signed else "",
        vectors=1 << total if exhaustive else _VECTORS,
        choose="next = vector;" if exhaustive else draw,
        compute=_NEXT_LINE.join(problem.result_verilog()),
    )


def _ports(inputs: dict[str, int]) -> str:
    if len(inputs) == 1:
        return f".{next(iter(inputs))}(operands)"
    ends = zip(inputs.items(), accumulate(inputs.values()), strict=True)
    return ", ".join(f".{port}(operands[{end - 1}:{end - bits}])" for (port, bits), end in ends)


def _operands(problem: Datapath) -> tuple[str, str]:
    """The statements that read one operand, and that draw them all."""
    widths, drawn = problem.operand_widths, "draw($random(seed));"
    if len(set(widths)) == 1:
        bits = widths[0]
        return (
            f"operand = operands[index * {bits} +: {bits}];",
            f"for (i = 0; i < {len(widths)}; i = i + 1) next[i * {bits} +: {bits}] = {drawn}",
        )
    parts = [f"[{end - 1}:{end - n}]" for n, end in zip(widths, accumulate(widths), strict=True)]
    cast = "$signed" if problem.signed else "$unsigned"
    cases = [f"{i}: operand = {cast}(operands{part});" for i, part in enumerate(parts)]
    return (
        _NEXT_LINE.join(["case (index)", *cases]) + "\n    endcase",
        _NEXT_LINE.join(f"next{part} = {drawn}" for part in parts),
    )
