"""Loading a class that a config names as `module:Class`."""

import inspect
from pkgutil import resolve_name
from typing import Any

from paretolab.errors import InputError


def load_class(name: str, base: type) -> Any:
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
