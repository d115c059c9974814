"""Outside programs: Yosys, ABC and OpenSTA."""
