"""How inner loops are compiled with Numba, and where the machine code is kept."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS: list[Any] = []
_WAIT_S = 120
"""For another process to compile a kernel. After that this one compiles its own."""


def compiled_afresh() -> bool:
    """Whether this process has had to compile a kernel that the cache lacked."""
    return any(kernel.stats.cache_misses for kernel in _KERNELS if hasattr(kernel, "stats"))


@dataclass(frozen=True)
class Compiler:
    """A decorator for kernels. A division by zero gives what NumPy's does."""

    fastmath: bool | tuple[str, ...] = False
    """LLVM's liberties with floating point: none, all, or those named."""
    allocates: bool = True
    """Kernels that make no arrays can skip reference counting on every call."""
    from_python: bool = True

    def inner(self) -> Self:
        """For kernels that only kernels call. Leaving out the wrapper halves the compile time."""
        return replace(self, from_python=False)

    def __call__(self, function: Function) -> Function:
        options: dict[str, Any] = {
            "cache": True,
            "error_model": "numpy",
            "fastmath": self.fastmath if isinstance(self.fastmath, bool) else set(self.fastmath),
            "nogil": self.from_python,
            "no_cpython_wrapper": not self.from_python,
            "no_cfunc_wrapper": True,
            "_nrt": self.allocates,
        }
        # Numba notices an edit only in a function's own file, so the folder's name covers the rest.
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("paretolab") / "numba")
        config: Any = numba.config
        configured = config.CACHE_DIR
        folder = root / _source_hash(function.__module__)[:16]
        config.CACHE_DIR = str(folder)
        try:
            kernel: Any = numba.njit(**options)(function)
        finally:
            config.CACHE_DIR = configured
        if hasattr(kernel, "compile"):
            lock = folder / f"{function.__name__}.lock"
            kernel.compile = partial(_in_turn, kernel.compile, lock)
        if not self.allocates and hasattr(kernel, "get_call_template"):
            # Otherwise each constant and each width of integer that is passed compiles a copy.
            resolve = kernel.get_call_template
            kernel.get_call_template = lambda args, kws: resolve(tuple(map(_widened, args)), kws)
        _KERNELS.append(kernel)
        return cast(Function, kernel)


def _in_turn(compile_kernel: Callable[[Any], Any], lock: Path, signature: Any) -> Any:
    """Of the jobs that need a kernel at once, one compiles it and the others load it."""
    # Numba's lock comes first, or two threads could each hold what the other waits for.
    with global_compiler_lock, ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # a timeout, or a folder that takes no locks
            held.enter_context(FileLock(lock, timeout=_WAIT_S, is_singleton=True))
        return compile_kernel(signature)


def _widened(kind: Any) -> Any:
    if isinstance(kind, numba.types.Integer):
        return numba.types.int64
    if isinstance(kind, numba.types.Float):
        return numba.types.float64
    return numba.types.unliteral(kind)


@cache
def _source_hash(module: str) -> str:
    """Covers a module and, in turn, the modules of its top package that it imports names from."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = [line.split()[1] for line in source.splitlines() if line.startswith("from ")]
    own = f"{module.partition('.')[0]}."
    hashes = [_source_hash(name) for name in imported if name.startswith(own)]
    return hashlib.sha256("".join([source, *hashes]).encode()).hexdigest()
