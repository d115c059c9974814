"""Policies, and the files that hold them."""
