"""Bit heaps, and the compressor trees that add them up."""
