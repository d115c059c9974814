"""Settings that a class gained after results were stored. At its default, one decides nothing.

The package's own classes are compared with released_settings.yaml. A user's class is compared with
what it had when it first ran in the working directory.
"""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from paretolab.storage.records import Record
from paretolab.study.settings import AFTER_DUMP


class Idle(str):
    """The key of an added setting at its default. It stays one when a domain merges its dicts."""


class ClassSettings(BaseModel):
    first: list[str]
    added: dict[str, Any] = {}
    """Each with the default that it came with, so that a change of default counts as a change."""


class KnownSettings(Record):
    classes: dict[str, ClassSettings] = {}  # noqa: RUF012 - pydantic copies it
    """Users' classes, as `module:Class`."""

    @contextmanager
    def marking(self) -> Iterator[None]:
        """Dumps of settings get `Idle` keys in the block, and users' new classes are noted."""
        token = AFTER_DUMP.set(self._marked)
        try:
            yield
        finally:
            AFTER_DUMP.reset(token)

    def _marked(self, value: Any, dumped: Any) -> Any:
        if isinstance(value, BaseModel) and isinstance(dumped, dict):
            idle = self._idle_values(type(value))
            return {
                Idle(key)
                if key in idle and to_jsonable_python(getattr(value, key)) == idle[key]
                else key: self._marked(getattr(value, key, None), item)
                for key, item in dumped.items()
            }
        if isinstance(value, Mapping) and isinstance(dumped, dict):
            return {key: self._marked(value.get(key), item) for key, item in dumped.items()}
        if isinstance(value, list | tuple) and type(dumped) in (list, tuple):
            same = len(value) == len(dumped)
            return type(dumped)(map(self._marked, value, dumped)) if same else dumped
        return dumped

    def _idle_values(self, model: type[BaseModel]) -> dict[str, Any]:
        idle = dict(_added_since_release(model))
        for name, own in _users_classes(model).items():
            known = self.classes.setdefault(name, ClassSettings(first=own))
            for key in own:
                idle.pop(key, None)
                if key not in known.first and key in _added_since_release(model):
                    idle[key] = known.added.setdefault(key, _added_since_release(model)[key])
        return idle


@cache
def _added_since_release(model: type[BaseModel]) -> dict[str, Any]:
    """With their defaults. A new class keeps its tag, such as `kind`, to tell it from others."""
    released = {key for base in model.__mro__ for key in _released().get(_short_name(base), ())}
    is_new = _short_name(model) not in _released()
    return {
        key: to_jsonable_python(field.get_default(call_default_factory=True, validated_data={}))
        for key, field in model.model_fields.items()
        if not (key in released or field.is_required() or (is_new and _is_tag(field.annotation)))
    }


def _is_tag(annotation: Any) -> bool:
    return get_origin(annotation) is Literal and len(get_args(annotation)) == 1


@cache
def _users_classes(model: type[BaseModel]) -> dict[str, list[str]]:
    """The settings that each declares, bases first."""
    return {
        f"{base.__module__}:{base.__qualname__}": [
            key for key in inspect.get_annotations(base) if key in model.model_fields
        ]
        for base in reversed(model.__mro__)
        if not _short_name(base) and base not in BaseModel.__mro__
    }


def _short_name(model: type) -> str:
    """Empty for a user's class."""
    top, _, rest = model.__module__.partition(".")
    return f"{rest.partition('.')[0]}.{model.__name__}" if top == "paretolab" else ""


@cache
def _released() -> dict[str, list[str]]:
    text = Path(__file__).with_name("released_settings.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))
