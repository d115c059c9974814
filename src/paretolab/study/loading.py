"""Loading the code that a config names as `module:name`, and naming its faults."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pydantic

from paretolab.errors import InputError

WHERE = "Its module must be installed, or lie in the working directory or beside the config."
_LIBRARIES = (
    Path(pydantic.__file__).parents[1],
    Path(traceback.__file__).parent,
    Path(__file__).parents[1],
)


def load_class(name: str, base: type) -> Any:
    refuse_file_name(name)
    if name.startswith("__main__:"):
        raise InputError(
            f"'{name}' is in a script or a notebook, which jobs cannot import. Move it to a module."
        )
    with blaming(f"'{name}' cannot be loaded", WHERE):
        found = resolve_name(name)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"'{name}' must be a subclass of {base.__module__}.{base.__name__}.")
    if inspect.isabstract(found):
        lacking = ", ".join(sorted(found.__abstractmethods__))  # type: ignore[attr-defined]
        raise InputError(f"'{name}' must define: {lacking}.")
    return found


def refuse_file_name(name: str, advice: str = "") -> None:
    """Such as `plants/tank.py:Tank`, where `plants.tank:Tank` is meant."""
    module, _, last = name.rpartition(":")
    if module.endswith(".py") or "/" in module:
        dotted = module.removesuffix(".py").strip("./").replace("/", ".")
        raise InputError(
            f"'{name}' names a file. Name its module, as in '{dotted}:{last}'. {advice}".strip()
        )


@contextmanager
def blaming(what: str, remedy: str = "") -> Iterator[None]:
    """Whatever a user's code raises in the block is one message, with the line that raised it.

    `remedy` is for a fault that lies in no line of the user's.
    """
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        place, cause = _place(error), f"{type(error).__name__}: {error}".rstrip(". :")
        found = place or isinstance(error, SyntaxError)  # which names its own line
        raise InputError(f"{what} ({place}{cause}). {'' if found else remedy}".strip()) from None


def _place(error: BaseException) -> str:
    """The innermost line of the user's own."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not any(map(path.is_relative_to, _LIBRARIES)):
            return f"{path.name}, line {frame.lineno}: "
    return ""
