"""A self-checking Verilog testbench for any design of a problem."""

import re
from itertools import accumulate

from paretolab.circuit.problem import Datapath
from paretolab.circuit.source.module import Port

_EXHAUSTIVE_BITS = 16
_VECTORS = 20_000
_WARM_UP = 200

_TEMPLATE = """\
// Checks {name} on {how}, against the model at the end of this file.
// Prints PASS, or stops at the first wrong result. -DDESIGN=NAME tests a module of another name.
`ifndef DESIGN
`define DESIGN {name}
`endif
module {name}_testbench;
  parameter VECTORS = {vectors};
  reg clock = 0;
  reg [{top_input}:0] inputs, next;
  reg [{top_word}:0] word;
  wire [{top_output}:0] result, modelled;
  reg [{top_output}:0] due [0:{latency}];
  integer vector, i, seed, mood, compared;

  `DESIGN design_under_test ({design_ports});
  {name}_reference reference ({model_ports});

  // A random word or a corner. Single bits are mostly 0 or mostly 1 for a while, as resets are.
  task draw(input integer width, input integer position);
    begin
      word = 1;
      word = word << ({{$random(seed)}} % width);
      if (width == 1) word = ({{$random(seed)}} % 16 == 0) ^ mood[position % 32];
      else case ($random(seed) & 15)
        0: word = 0;
        1: word = -1;
        2: ;
        3: word = word - 1;
        4: word = ~word;
        default: for (i = 0; i < width; i = i + 32) word[i +: 32] = $random(seed);
      endcase
    end
  endtask

  initial begin
    seed = 1;
    compared = 0;
    for (vector = 0; vector < VECTORS + {latency}; vector = vector + 1) begin
      if (vector % {spell} == 0) mood = $random(seed);
      {choose}
      inputs = next;
      #1000;
      for (i = {latency}; i > 0; i = i - 1) due[i] = due[i - 1];
      due[0] = modelled;
      // Bits that the model does not know are free, and registers may be unknown at first.
      if (result !== due[{latency}])
        for (i = 0; i <= {top_output}; i = i + 1)
          if (due[{latency}][i] !== 1'bx && result[i] !== due[{latency}][i]
              && (result[i] !== 1'bx || vector >= {warm_up}))
            $fatal(1, "FAIL: vector %0d, inputs %h, gave %h, not %h",
                   vector, inputs, result, due[{latency}]);
      if (due[{latency}] !== {{{outputs}{{1'bx}}}}) compared = compared + 1;
      clock = 1;
      #1000 clock = 0;
    end
    if (compared == 0)
      $fatal(1, "INCONCLUSIVE: without a reset, the model's outputs are never known.");
    $display("PASS: %0d vectors", compared);
    $finish;
  end
endmodule

"""


def testbench_verilog(problem: Datapath) -> str:
    total, widths = len(problem.input_bits), problem.operand_widths
    exhaustive = total <= _EXHAUSTIVE_BITS and not problem.registers
    draws = [
        f"draw({width}, {i}); next[{end - 1}:{end - width}] = word;"
        for i, (width, end) in enumerate(zip(widths, accumulate(widths), strict=True))
    ]
    model = re.sub(r"^/\*.*?\*/\s*", "", problem.source.model)
    return _TEMPLATE.format(
        name=problem.name,
        how="every input" if exhaustive else "corner and random inputs",
        vectors=1 << total if exhaustive else _VECTORS,
        top_input=max(total, 1) - 1,
        top_word=32 * (max(widths, default=1) // 32 + 1) - 1,
        top_output=len(problem.output_bits) - 1,
        outputs=len(problem.output_bits),
        latency=problem.latency,
        design_ports=_wiring(problem.ports, "result"),
        model_ports=_wiring(problem.own_ports, "modelled"),
        spell=20 if problem.registers else 1,
        choose="next = vector;" if exhaustive else "\n      ".join(draws),
        warm_up=_WARM_UP if problem.registers else 0,
    ) + model.replace("module reference", f"module {problem.name}_reference", 1)


def _wiring(ports: tuple[Port, ...], outputs: str) -> str:
    vectors, used, wiring = {"input": "inputs", "output": outputs}, {"input": 0, "output": 0}, []
    for port in ports:
        net = "clock"
        if port.role != "clock":
            net = f"{vectors[port.role]}[{used[port.role] + port.width - 1}:{used[port.role]}]"
            used[port.role] += port.width
        wiring.append(f".{port.name}({net})")
    return ", ".join(wiring)
