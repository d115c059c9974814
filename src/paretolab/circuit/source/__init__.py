"""From a user's Verilog to sums and gates."""
