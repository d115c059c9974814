"""Multiplier and vector-adder design."""
