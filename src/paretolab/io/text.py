"""Opening a text file in whichever encoding it was saved."""

import codecs
from pathlib import Path
from typing import TextIO

from paretolab.io.files import first_bytes, reading


def encoding_of(start: bytes) -> str:
    """The encoding that a file's first bytes announce: UTF-16 or UTF-8, with or without a BOM."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(start) >= 4 and start[0] and start[2] and not start[1] and not start[3]:
        return "utf-16-le"
    if len(start) >= 4 and start[1] and start[3] and not start[0] and not start[2]:
        return "utf-16-be"
    return "utf-8-sig"


def open_text(path: Path) -> TextIO:
    """Open a user's file with universal newlines. Undecodable bytes become U+FFFD."""
    with reading(path):
        return path.open(encoding=encoding_of(first_bytes(path, 4)), errors="replace")
