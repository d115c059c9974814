"""A Liberty file's text with the files that it includes. Planning needs this much, unparsed."""

import re
from pathlib import Path
from typing import NamedTuple

from paretolab.errors import InputError
from paretolab.io.text import check_file_size, read_text

MAX_BYTES = 500_000_000
EXPRESSIONS = ("function", "next_state", "clocked_on", "clear", "preset", "three_state", "when")

_MAX_INCLUDES = 10_000
_INCLUDE = re.compile(
    r"""/\*.*?(?:\*/|\Z)|//[^\n]*+|include_file\s*\(\s*"?([^"()\n]*?)"?\s*\)\s*?;?|"[^"]*+["]""",
    re.DOTALL,
)
_UNQUOTED = re.compile(r'function\s*:\s*+(?!"|\w+\s*;)')


class LibertySource(NamedTuple):
    text: str
    included: list[Path]

    @property
    def has_bare_expressions(self) -> bool:
        return bool(_UNQUOTED.search(self.text))


def liberty_source(path: Path) -> LibertySource:
    """Lines are then counted as if each included file stood where it is named."""
    included: list[Path] = []
    size = 0

    def text_of(file: Path, within: tuple[Path, ...]) -> str:
        nonlocal size
        check_file_size(file, MAX_BYTES)
        text = read_text(file, MAX_BYTES)
        if (size := size + len(text)) > MAX_BYTES or len(included) > _MAX_INCLUDES:
            raise InputError(
                f"{path}: a library may include {_MAX_INCLUDES:,} files, and hold "
                f"{MAX_BYTES:,} bytes in all."
            )

        def replaced(found: re.Match[str]) -> str:
            if found[1] is None:
                return found[0]
            named = file.parent / found[1].strip()
            if not named.is_file() or named.resolve() in within:
                why = "includes itself" if named.is_file() else "does not exist"
                line = text.count("\n", 0, found.start()) + 1
                raise InputError(f"{file}, line {line}: the include_file {named} {why}.")
            included.append(named)
            return text_of(named, (*within, file.resolve()))

        return _INCLUDE.sub(replaced, text) if "include_file" in text else text

    return LibertySource(text_of(path, ()), included)
