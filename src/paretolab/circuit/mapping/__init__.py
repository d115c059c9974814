"""Technology mapping: from a tree to a netlist of library cells."""
