"""The types of the settings that describe a user's tables: `columns` and `time_format`."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator

from paretolab.io.tables.roles import Form, checked_columns, checked_time_format

Headings = dict[str, str | list[str]]
TimeFormat = Annotated[str | None, BeforeValidator(checked_time_format)]


def headings_of(forms: Sequence[Form]) -> BeforeValidator:
    """Checks `Headings` against the roles of a domain's tables."""
    return BeforeValidator(lambda given: checked_columns(given, forms))
