"""The base of every settings model."""

import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from operator import attrgetter
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]
IdleRule = tuple[object, str, str]

AFTER_DUMP: ContextVar[Callable[[Any, Any], Any] | None] = ContextVar("after_dump", default=None)
"""By this the planner marks, in any dump of settings, those that no fingerprint is to hold."""


class Settings(BaseModel):
    """Frozen and checked. The docstring under a field is its entry in the settings reference."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def model_dump(self, **options: Any) -> dict[str, Any]:
        dumped = super().model_dump(**options)
        return mark(self, dumped) if (mark := AFTER_DUMP.get()) else dumped

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def idle_notes(settings: Settings, *rules: IdleRule) -> list[str]:
    """A sentence for each setting that was changed from its default and has no effect.

    A rule is whether it holds, the names of the settings that it then idles, and the reason, as in
    `(not self.cyclic, "cycles model.depth", "without 'cyclic'")`. The first reason is given.
    """
    defaults = type(settings).model_construct()
    notes: dict[str, str] = {}
    for holds, names, reason in rules:
        for name in names.split() if holds else ():
            if attrgetter(name)(settings) != attrgetter(name)(defaults):
                notes.setdefault(name, f"The setting '{name}' has no effect {reason}.")
    return list(notes.values())


def dotted(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under keys such as `model.layers`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            dotted(value, f"{prefix}{key}.")
            if isinstance(value, Mapping)
            else {prefix + key: value}
        )
    return flat


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """The same, as text."""
    flat = dotted(settings, prefix).items()
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in flat}
