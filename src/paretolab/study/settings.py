"""The base of every settings model."""

import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]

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


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Nested settings as text, under dotted keys."""
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, str) else json.dumps(value)
    return flat
