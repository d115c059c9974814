"""Inner loops over netlists, compiled with Numba."""
