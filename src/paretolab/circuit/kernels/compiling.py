"""How kernels are compiled and cached."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "fastmath": {"arcp", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def entry(function: Function) -> Function:
    """A kernel that Python calls. It releases the GIL."""
    return _compiled(function, nogil=True)


def inner(function: Function) -> Function:
    """A kernel that only kernels may call. Leaving out its wrapper halves the compile time."""
    return _compiled(function, no_cpython_wrapper=True)


def _compiled(function: Function, **options: Any) -> Function:
    # Numba notices an edit only in a function's own file, so the cache folder's name covers the
    # rest. Kernels never allocate, which lets them skip reference counting on every call.
    config: Any = numba.config
    configured = config.CACHE_DIR
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("paretolab") / "numba")
    config.CACHE_DIR = str(root / _source_hash(function.__module__)[:16])
    try:
        kernel: Any = numba.njit(**_OPTIONS, **options)(function)
    finally:
        config.CACHE_DIR = configured
    if hasattr(kernel, "get_call_template"):
        # Otherwise each constant and each width of integer that is passed compiles another copy.
        resolve = kernel.get_call_template
        kernel.get_call_template = lambda args, kws: resolve(tuple(map(_widened, args)), kws)
    return cast(Function, kernel)


def _widened(kind: Any) -> Any:
    if isinstance(kind, numba.types.Integer):
        return numba.types.int64
    return (
        numba.types.float64 if isinstance(kind, numba.types.Float) else numba.types.unliteral(kind)
    )


@cache
def _source_hash(module: str) -> str:
    """Covers a module and, in turn, the modules of this package that it imports names from."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imported = [line.split()[1] for line in source.splitlines() if line.startswith("from ")]
    hashes = [_source_hash(name) for name in imported if name.startswith(f"{__package__}.")]
    return hashlib.sha256("".join([source, *hashes]).encode()).hexdigest()
