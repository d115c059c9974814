"""Rendering a page that needs no other file."""

import base64
import math
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from paretolab.io.files import write_text


def write_page(path: Path, template: str, **content: Any) -> None:
    environment = Environment(
        loader=PackageLoader("paretolab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    write_text(path, environment.get_template(template).render(content))


def embedded(image: Path) -> str:
    """A PNG, or a GIF, which the page plays."""
    return f"data:image/{image.suffix[1:]};base64,{base64.b64encode(image.read_bytes()).decode()}"


def number(value: float) -> str:
    """Four significant digits, and whole numbers in full up to a billion."""
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0:.4g}"
