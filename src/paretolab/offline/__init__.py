"""Policies learned from logged transitions."""
