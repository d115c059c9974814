"""A user's SDC file as text, before its ports are known."""

import re

from paretolab.io.sources import locate
from paretolab.io.text import check_file_size, read_text

_MAX_BYTES = 5_000_000
_TAKES_APART = re.compile(r"\b(?:lindex|llength|lsearch|lreplace|lassign|foreach)\s")
_COMMAND = r"(?:if|foreach|set|set_(?:input|output|load|driv|max|clock|false|multicycle)\w*)\s"
_NESTS = re.compile(rf"\[\s*list\s|\blappend\s|\{{(?!\s*{_COMMAND})[^{{}}\[]*\{{")
"""A list is built, or a brace opens inside braces that hold no script."""


def sdc_text(source: str) -> str:
    check_file_size(path := locate(source), _MAX_BYTES)
    return read_text(path, _MAX_BYTES)


def may_use_nested_lists(text: str) -> bool:
    """Planning has no ports to run the script on. A doubt counts as yes, which costs a rerun."""
    return bool(_TAKES_APART.search(text) and _NESTS.search(text))
