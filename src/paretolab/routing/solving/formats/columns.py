"""The columns of a table of sites: their headings, and cells that are not plain numbers."""

import math
import re
from collections.abc import Sequence

from paretolab.errors import InputError
from paretolab.io.numbers import flag_value, in_ascii
from paretolab.io.tables.header import words_of
from paretolab.io.tables.roles import Role
from paretolab.io.tables.units import heading_unit, standard
from paretolab.io.text import quoted
from paretolab.routing.solving.plan import MINUTES

_TIME_UNITS = ("", "_min", "_mins", "_minutes", "_s", "_sec", "_seconds", "_h", "_hours")


def _timed(name: str, *others: str) -> Role:
    also = [heading + unit for heading in (name, *others) for unit in _TIME_UNITS]
    return Role(name, also=also, required=False, may_be_empty=True, missing=("-",))


PLANAR = [
    Role(axis, also=(f"{axis}_coord", f"{axis}coord", f"{axis}_coordinate", f"pos_{axis}", other))
    for axis, other in (("x", "easting"), ("y", "northing"))
]
GEOGRAPHIC = [Role("latitude", also=("lat",)), Role("longitude", also=("lon", "lng", "long"))]
ID = Role("id", "id", ("node", "node_id", "name", "city", "label"), required=False)
PRIZE = Role(
    "prize", also=("prizes", "score", "profit", "reward"), required=False, may_be_empty=True
)
TIMES = (
    _timed("service", "service_time", "service_duration", "dwell", "dwell_time"),
    _timed("opens", "open", "opening_time", "ready_time", "earliest", "tw_start", "window_start"),
    _timed("closes", "close", "closing_time", "due_time", "latest", "tw_end", "window_end"),
)
RULES = (
    *TIMES,
    Role("demand", also=("demands", "demand_kg"), required=False, may_be_empty=True),
    Role("required", "flag", ("mandatory", "must_visit"), required=False),
)
JUNCTION = Role("junction", "id", required=False)
IGNORE = Role("ignore", required=False, stem="ignore", name_is_usual=False)
"""Columns that a mapping declares to be no rules."""

LIKELY_IDS = tuple(
    name + end
    for end in ("", "_id", "_name")
    for name in ("site", "stop", "place", "location", "customer")
)
LIKELY_PRIZES = ("priority", "value")

_TIME = r"(times?|duration|mins?|minutes|s|secs?|seconds|h|hrs?|hours?)"
_LIKE = {
    "service": rf"(service|svc|dwell|stop|stay|visit|work|job|task|on_?site|handling|inspection"
    rf"|(un)?load(ing)?)_?{_TIME}(_{_TIME})?|service|dwell|duration(_{_TIME})?|minutes|mins"
    rf"|{_TIME}_((on|at|per)_(site|stop|visit)|needed|allowed)"
    rf"|(est|estimated|planned|expected)_{_TIME}(_{_TIME})?|(job|visit)_length(_{_TIME})?",
    "opens": rf"(open(s|ing)?|earliest|ready|not_before|release|available_from)"
    rf"(_?({_TIME}|at|from|start|arrival))*|(time_?)?(tw|window)_?(start|begin|opens?|from|early|min)"
    rf"|(start|from)_?time|start|from",
    "closes": rf"(clos(es?|ing)|latest|due|deadline|not_after|until|(open|available)_(until|to))"
    rf"(_?({_TIME}|at|by|date|start|arrival))*|(time_?)?(tw|window)_?(end|closes?|to|late|max)"
    rf"|(end|to)_?time|end|to",
    "demand": r"demand(_\w+)?|pick_?ups?|delivery|deliveries",
    "required": r"(is_)?(required|mandatory|compulsory|obligatory|optional)|must(_\w+)?",
    "": r"(\w+_)?(hours|(time_?)?windows?|tw|slot|appointment)|(time_)?budget|capacity|vehicles?"
    r"|vehicle_id|(is_)?depot|(required_)?skills?|(must_)?(precedes?|before|after)|predecessor"
    r"|skip|(in|ex)cluded?",
}
_LIKE_ON_A_CLOCK = {
    "opens": r"\w+_(from|after|start)|not?_earlier_than",
    "closes": r"\w+_(by|before|until|till|to|end)|not?_later_than|shuts",
    "": r"(appt|appointment|booked|booking|slot|delivery)(_time|_at)?",
}
"""Headings such as `Arrive by`, which are rules only above clock times without a date."""
_NEARLY = re.compile(
    r"(\w+_)?(service|dwell|duration|window|deadline|opening|closing|opens|closes|earliest|latest"
    r"|required|mandatory|demand|minutes)(_\w+)?|time|\w+_time_min"
)
_DESCRIBES = re.compile(
    r"(\w+_)?(id|no|number|code|name|type|class|area|zone|region|level|year|date|last|interval"
    r"|count|price|cost|balance|reading)(_\w+)?"
)
_AMOUNT = re.compile(r"\d[\d.,:]*( ?[a-z]+)?")
_CLOCK = re.compile(
    r"(?:(?P<date>\d{4}-\d\d-\d\d)[ t])?(?P<h>\d{1,3})"
    r"(?:[:h](?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?|(?=\s*[ap]))\s*(?:(?P<half>[ap])\.?m\.?)?"
)
_OTHER_TIME_UNIT = re.compile(r"ms|millis|d|days?|wks?|weeks?")
_MARKS = {"": 0.0, "-": 0.0, "n": 0.0, "y": 1.0, "x": 1.0}


def like_a_rule(heading: str, cells: Sequence[str]) -> str | None:
    """The role that an unused column may be meant for, or "" if it is a rule of some other kind."""
    words = words_of(heading)
    filled = [cell for cell in cells if cell]
    if not filled:
        return None
    likes = list(_LIKE.items())
    if any(_CLOCK.fullmatch(cell.lower()) and "-" not in cell for cell in filled):
        likes += _LIKE_ON_A_CLOCK.items()
    role = next((role for role, like in likes if re.fullmatch(like, words)), None)
    if role is None:
        amounts = all(_AMOUNT.fullmatch(cell) or flag_value(cell) is not None for cell in filled)
        return (
            "" if amounts and _NEARLY.fullmatch(words) and not _DESCRIBES.fullmatch(words) else None
        )
    if role in ("required", "") or all(flag_value(cell) is not None for cell in filled):
        return role
    return role if any(cell[0].isdigit() for cell in filled) else None


def time_unit(place: str, heading: str, stated: str) -> str:
    """`s`, `min` or `h`, as in `service (min)` or `time_s`, and otherwise empty."""
    # Minutes per day are not days.
    last_word = words_of(heading).removesuffix("_per_day").rpartition("_")[2]
    units = (stated, heading_unit(heading), standard(last_word))
    if known := [unit for unit in units if unit in MINUTES]:
        return known[0]
    if other := [unit for unit in units if _OTHER_TIME_UNIT.fullmatch(unit)]:
        raise InputError(
            f"{place}: {quoted(heading)} is in {other[0]}, but times must be in s, min or h. "
            "Convert the column, and name the new unit in its heading."
        )
    return ""


def are_clock_times(cells: Sequence[str]) -> bool:
    """One such cell decides, so that the others are refused if they are anything else."""
    return any(
        ":" in cell or re.fullmatch(r"0\d{3}", cell) or _CLOCK.fullmatch(cell.lower())
        for cell in cells
    )


def clock_time(cell: str, *, compact: bool) -> tuple[float, str] | None:
    """Minutes after midnight and the date, if any. A blank is NaN, and None is no time.

    With `compact`, 0830 is 08:30.
    """
    text = in_ascii(cell).lower()
    if text in ("", "-", "0"):
        return 0.0 if text == "0" else math.nan, ""
    if compact:
        text = re.sub(r"^(\d\d)(\d\d)$", r"\1:\2", text)
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hours = int(found["h"])
    if found["half"]:
        if not 1 <= hours <= 12:
            return None
        hours = hours % 12 + 12 * (found["half"] == "p")
    return 60 * hours + int(found["m"] or 0) + float(found["s"] or 0) / 60, found["date"] or ""


def mark(cell: str) -> float | None:
    """A flag, which in a list of sites may also be a cross or a blank."""
    return _MARKS.get(cell.lower(), flag_value(cell))
