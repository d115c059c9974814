"""Compressor trees, at the path that users' own searches import them from."""

from paretolab.circuit.arithmetic.tree import Tree, TreeSpace, dadda, tdm, wallace

__all__ = ["Tree", "TreeSpace", "dadda", "tdm", "wallace"]
