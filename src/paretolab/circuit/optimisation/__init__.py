"""Refining mapped netlists by simulated annealing."""
