"""Small Verilog modules for tests."""

from paretolab.circuit.problem import Rtl

ACCUMULATOR = """
module acc #(parameter N = 4) (
  input clk, rst_n, clear, en,
  input signed [N-1:0] a, b,
  output reg signed [11:0] total,
  output reg [1:0] seen
);
  always @(posedge clk) if (clear) total <= 0; else if (en) total <= total + a * b;
  always @(posedge clk or negedge rst_n) if (!rst_n) seen <= 2'b10; else seen <= {seen[0], en};
endmodule
"""
MULTIPLY_ADD = """
module mac (input [7:0] x, input signed [7:0] w, input signed [19:0] c, output signed [19:0] y);
  assign y = $signed({1'b0, x}) * w + c;
endmodule
"""


def rtl(folder, text, **settings):
    (folder / "my design.v").write_text(text)
    return Rtl(file=str(folder / "my design.v"), **settings)


def module(folder, ports, *lines, **settings):
    """Its first statement is on line 2."""
    return rtl(folder, "\n".join([f"module m ({ports});", *lines, "endmodule"]), **settings)
