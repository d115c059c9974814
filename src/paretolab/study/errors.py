"""The errors, under the path that release 3925ed1 documented."""

from paretolab.errors import InputError, WorkflowFailed, suggestion

__all__ = ["InputError", "WorkflowFailed", "suggestion"]
