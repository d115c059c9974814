"""Units in headings and cells. Nothing is converted: units that disagree are refused."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from paretolab.errors import InputError
from paretolab.io.text import quoted

_LENGTHS = {
    "mm": "millimet(?:er|re)s?",
    "cm": "centimet(?:er|re)s?",
    "m": "met(?:er|re)s?",
    "km": "kilomet(?:er|re)s?",
    "in": "inch(?:es)?",
    "ft": "f(?:oo|ee)t",
    "yd": "yards?",
    "mi": "miles?",
    "nm": "nmi|nautical miles?",
    "px": "pixels?",
    "°": r"deg(?:rees?)?|dd|decimal degrees|° ?[ne]",
    "rad": "radians?",
}
_OTHERS = {
    "ms": "milliseconds?",
    "s": "sec(?:ond)?s?",
    "min": "min(?:ute)?s",
    "h": "h(?:ou)?rs?",
    "°c": "deg ?c",
    "°f": "deg ?f",
    "€": "eur",
    "$": "usd",
    "£": "gbp",
}
_BRACKETS = re.compile(r"[(\[\uff08]([^()\[\]]*)[)\]\uff09][\s:*]*$")

IN_A_CELL = re.compile(
    r"(?<!\d)[$€£¥]|[$€£¥](?!\d)"
    r"|(?<=[\d\s])(?:%|°[CF]?|[mck]?m|ft|mi|m?s|min|h|kg|k?Wh|kW|bar|EUR|USD|GBP)$"
)
"""Not any word, since the k of 5k and the S of 33.9 S change the number."""


class Measure(NamedTuple):
    """A unit, and where it was given."""

    place: str
    heading: str
    unit: str


def without_unit(heading: str) -> str:
    return _BRACKETS.sub("", heading)


def heading_unit(heading: str) -> str:
    """The unit in brackets, as in `x (km)`, or a length at the end, as in `east_km`."""
    if brackets := _BRACKETS.search(heading):
        return standard(brackets[1])
    suffix = re.search(r"[\s_/]([a-z]+)$", heading.strip().lower())
    unit = standard(suffix[1]) if suffix else ""
    return unit if unit in _LENGTHS and unit != "in" else ""


def standard(unit: str) -> str:
    """One spelling for each unit, and none for a dash."""
    text = unicodedata.normalize("NFKC", unit).strip(" ()[]-").lower().removeprefix("in ")
    spellings = (_LENGTHS | _OTHERS).items()
    return next((name for name, others in spellings if re.fullmatch(others, text)), text)


def is_known(unit: str) -> bool:
    return unit in _LENGTHS or unit in _OTHERS


def check_same_unit(measures: Iterable[Measure]) -> None:
    """A column that names no unit agrees with any."""
    named = [measure for measure in measures if measure.unit]
    for other in named[1:]:
        if other.unit != (first := named[0]).unit:
            elsewhere = f" ({first.place})" if first.place != other.place else ""
            raise InputError(
                f"{other.place}: {quoted(other.heading)} is in {other.unit}, but "
                f"{quoted(first.heading)}{elsewhere} is in {first.unit}. Convert one, so that "
                "both have the same unit."
            )


def check_same_length(measures: Iterable[Measure]) -> None:
    """For coordinates, whose brackets may also hold a remark, as in `x (east)`."""
    check_same_unit(measure for measure in measures if measure.unit in _LENGTHS)
