"""The errors that users see without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """A mistake in a user's file, setting or command. The message says where, and what to do."""


class WorkflowFailed(Exception):
    """Some jobs failed, through no mistake of the user's. The message names them and their logs."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or lists them all when none is near."""
    choices = sorted(known)
    if near := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(choices)}."
