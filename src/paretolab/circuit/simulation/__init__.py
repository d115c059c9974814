"""Simulating many vectors at once. A wave is an integer with a bit for each vector."""
