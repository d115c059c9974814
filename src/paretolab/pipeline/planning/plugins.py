"""Finding a domain or a method by its name, or as `module:Class`."""

import inspect
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from paretolab.errors import InputError, suggestion
from paretolab.study.domain import Domain
from paretolab.study.method import Method


def allow_imports_from(folders: Iterable[str]) -> None:
    """They go last, so that a user's file never hides an installed module."""
    sys.path.extend(folder for folder in folders if folder not in sys.path)


def registered_domains() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group="paretolab.domains")}


@cache
def domain_class(name: str) -> type[Domain]:
    if ":" not in name:
        known = registered_domains()
        if name not in known:
            raise InputError(f"unknown domain '{name}'. {suggestion(name, known)}")
        name = known[name]
    found: type[Domain] = _load(name, Domain)
    return found


def method_class(domain: type[Domain], algorithm: str) -> type[Method]:
    if ":" in algorithm:
        found: type[Method] = _load(algorithm, Method)
        return found
    if algorithm not in domain.algorithms:
        hint = suggestion(algorithm, domain.algorithms)
        raise InputError(f"unknown algorithm '{algorithm}'. {hint}")
    return domain.algorithms[algorithm]


def _load(name: str, base: type) -> Any:
    try:
        found = resolve_name(name)
    except Exception as error:  # a user's module can raise anything
        raise InputError(
            f"'{name}' cannot be loaded ({type(error).__name__}: {error}). Its module must be "
            "installed, or lie in the working directory or beside the config."
        ) from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"'{name}' must be a subclass of {base.__module__}.{base.__name__}.")
    if inspect.isabstract(found):
        lacking = ", ".join(sorted(found.__abstractmethods__))  # type: ignore[attr-defined]
        raise InputError(f"'{name}' must define: {lacking}.")
    return found
