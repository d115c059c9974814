"""Running outside programs, and Yosys with ABC among them."""
