import pytest
from sources import ACCUMULATOR, module, rtl

from paretolab.circuit.problem import Rtl
from paretolab.errors import InputError

PORTS = "input clk, other, en, input [3:0] a, b, input [119:0] u, v, output reg [7:0] y"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("always @* if (en) y = a;", "'y' would be a latch"),
        (
            "reg r; always @(posedge clk) r <= en; always @(posedge other) y <= r;",
            "several clocks, clk and other",
        ),
        ("always @(posedge (clk & en)) y <= a;", "the clock of 'y' is not a one-bit input"),
        ("always @(negedge clk) y <= a;", "falling edge"),
        ("reg [7:0] r = 1; always @(posedge clk) {y, r} <= {r, a, b};", "initial value"),
        ("always @(posedge clk or posedge en) if (en) y <= a; else y <= b;", "asynchronous reset"),
        (
            "reg [7:0] ram [0:15]; always @(posedge clk) begin ram[a] <= b; y <= ram[b]; end",
            "'ram' is a memory",
        ),
        ("wire [3:0] t = t + a; always @* y = t;", "depends on itself"),
        ("wire [7:0] t; vendor part (a, t); always @* y = t;", "'vendor' is a black box"),
        ("wire [3:0] t; assign t = a, t = b; always @* y = t;", "'t' has more than one driver"),
        ("wire [3:0] t; always @* y = a + t;", "'t' is used, but nothing drives"),
        ("always @* y = en ? a : 8'bz;", "three-state"),
        ("always @* y = a ** b;", "the only powers"),
        ("typedef logic signed [1:0] t; t [1:0] w; always @* y = w[0];", "as unsigned"),
        ("always @* y = a +;", "syntax error"),
        ("always @* y = {200{a}} / b;", "the limit of about 60,000 gates"),
        ("always @* y = {100{a}} * {100{b}} >> 300;", "the limit is 256"),
        ("always @* y = {120'b0, u} * v >> 230;", "the limit of 12,288 bits"),
    ],
)
def test_what_is_not_supported_is_refused_with_its_line(tmp_path, body, message):
    with pytest.raises(InputError) as refused:
        module(tmp_path, PORTS, body).heap()
    assert str(refused.value).startswith(f"{tmp_path}/my design.v, line 2: ")
    assert message in str(refused.value)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("// nothing", {}, "holds no Verilog module"),
        (ACCUMULATOR, {"top": "ac"}, "Did you mean 'acc'?"),
        (ACCUMULATOR, {"parameters": {"M": 3}}, "acc has no parameter 'M'"),
        (ACCUMULATOR, {"latency": 1}, "a latency can only be added to a combinational module"),
        (ACCUMULATOR, {"constraints": {"arrival_ns": {"c": 1}}}, "'c' names no input"),
        (ACCUMULATOR + "module two; endmodule", {}, "the top module could be acc or two"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_settings_that_do_not_fit_the_source_are_refused(tmp_path, text, settings, message):
    with pytest.raises(InputError, match=r"my design\.v") as refused:
        rtl(tmp_path, text, **settings).checked()
    assert message in str(refused.value)


def test_a_parameter_stays_signed(tmp_path):
    text = """module m #(parameter K = 1) (input signed [1:0] a, output [7:0] y);
              assign y = K * a; endmodule"""
    for factor in (3, -5):
        waves = rtl(tmp_path, text, parameters={"K": factor}).vectors().outputs
        found = [sum((wave >> a & 1) << i for i, wave in enumerate(waves)) for a in range(4)]
        assert found == [factor * a % 256 for a in (0, 1, -2, -1)]


def test_files_includes_and_hierarchy_make_one_module(tmp_path):
    (tmp_path / "widths.vh").write_text("`define TOP 2 // Müller\r\n", encoding="utf-16")
    (tmp_path / "part.v").write_text("module part (input a, output y); assign y = !a; endmodule")
    text = """`include "widths.vh"
        module whole (input signed [0:`TOP] bit, output [4:4] y); part u (^bit, y); endmodule"""
    problem = Rtl(file=[*rtl(tmp_path, text).file, str(tmp_path / "part.v")])
    assert problem.name == "whole"
    assert (problem.input_bits, problem.output_bits) == (["bit[2]", "bit[1]", "bit[0]"], ["y[4]"])
    assert [port.signed for port in problem.ports] == [True, False]
    assert problem.vectors().outputs == [0b01101001]
    assert problem.source_needs()[1][-1] == str(tmp_path / "widths.vh")


def test_registers_keep_their_names_and_resets(tmp_path):
    problem = rtl(tmp_path, ACCUMULATOR)
    resets = {register.name: register.reset_value for register in problem.registers}
    assert resets == {"seen_reg_0": 0, "seen_reg_1": 1} | {
        f"total_reg_{i}": None for i in range(12)
    }
    assert problem.clock == "clk"


def test_ports_of_named_types_keep_their_places_and_twin_registers_stay(tmp_path):
    text = """typedef logic [1:0] word;
        module m (input word a, input clk, output reg [1:0] y, z); always @(posedge clk) y <= a;
        always @(posedge clk) z <= a; endmodule"""
    problem = rtl(tmp_path, text)
    assert [port.name for port in problem.ports] == ["a", "clk", "y", "z"]
    assert len(problem.registers) == 4
