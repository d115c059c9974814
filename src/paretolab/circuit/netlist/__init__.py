"""Gate-level netlists: at rest, and as the graph that compiled kernels edit in place."""
