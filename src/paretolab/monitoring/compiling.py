"""The decorator of this package's kernels."""

from paretolab.study.compiling import Compiler

compiled = Compiler(fastmath=True)
