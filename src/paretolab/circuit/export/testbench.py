"""A self-checking Verilog testbench for any design of a problem."""

from paretolab.circuit.problem import Multiplier, Problem

_EXHAUSTIVE_BITS = 16
_VECTORS = 20_000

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
    operand = operands[index * {bits} +: {bits}];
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


def testbench_verilog(problem: Problem) -> str:
    bits, total = problem.bits, problem.operands * problem.bits
    exhaustive = total <= _EXHAUSTIVE_BITS
    each = f"for (i = 0; i < {problem.operands}; i = i + 1)"
    if isinstance(problem, Multiplier):
        ports = f".a(operands[{bits - 1}:0]), .b(operands[{total - 1}:{bits}])"
        compute = "expected = operand(0) * operand(1);"
    else:
        ports = ".x(operands)"
        so_far = "$signed(expected)" if problem.signed else "expected"
        compute = f"expected = 0;\n      {each} expected = {so_far} + operand(i);"
    draw = f"{each} next[i * {bits} +: {bits}] = draw($random(seed));"
    return _TEMPLATE.format(
        name=problem.name,
        description=problem.describe(),
        how="every input" if exhaustive else "corner and random inputs",
        top_input=total - 1,
        top_output=problem.width - 1,
        top_bit=bits - 1,
        bits=bits,
        ports=ports,
        output=problem.output,
        sign="signed " if problem.signed else "",
        vectors=1 << total if exhaustive else _VECTORS,
        choose="next = vector;" if exhaustive else draw,
        compute=compute,
    )
