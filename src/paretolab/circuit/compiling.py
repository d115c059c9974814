"""The decorators of this package's kernels: `entry` for those that Python calls."""

from paretolab.compiling import Compiler

entry = Compiler(fastmath=("arcp", "contract", "nsz"), allocates=False)
inner = entry.inner()
