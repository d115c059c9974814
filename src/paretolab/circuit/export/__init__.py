"""The files that a user takes away: Verilog, constraints and a testbench."""
