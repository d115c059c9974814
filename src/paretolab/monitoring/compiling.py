"""The decorator of this package's kernels."""

from paretolab.compiling import Compiler

compiled = Compiler(fastmath=True)
