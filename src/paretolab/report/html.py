"""Rendering a page that needs no other file."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from paretolab.io.files import write_text
from paretolab.io.lists import abridged, counted
from paretolab.io.result_tables import Row


def write_page(path: Path, template: str, **content: Any) -> None:
    environment = Environment(
        loader=PackageLoader("paretolab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        f.__name__: f for f in (number, percent, counted, listed, abridged, median_steps)
    }
    write_text(path, environment.get_template(template).render(content))


def embedded(image: Path) -> str:
    """A PNG, or a GIF, which the page plays."""
    return f"data:image/{image.suffix[1:]};base64,{base64.b64encode(image.read_bytes()).decode()}"


def listed(names: Sequence[object], most: int = 6) -> str:
    """As in a sentence: `a, b and c`, or `a, b and 7 more`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def median_steps(row: Row) -> str:
    """Of a row of steps-to-threshold.csv."""
    reached = math.isfinite(row["median_steps"])
    return number(row["median_steps"]) if reached else f"over {number(row['last_step'])}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def number(value: float) -> str:
    """Four significant digits, and whole numbers in full up to a billion."""
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0:.4g}"
