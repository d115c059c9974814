"""A design's Verilog files, with those that they include."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paretolab.errors import InputError
from paretolab.io.sources import locate
from paretolab.io.text import check_file_size, read_text

MAX_BYTES = 10_000_000
_MAX_FILES = 1000
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*+", re.DOTALL)
_INCLUDE = re.compile(r'/\*.*?(?:\*/|\Z)|//[^\n]*+|`include\s*"([^"\n]*)"', re.DOTALL)


class VerilogFile(NamedTuple):
    path: str
    text: str
    """It includes the other files by their aliases."""
    included: bool = False

    @property
    def code(self) -> str:
        """Without its comments, on the same lines."""
        return _COMMENT.sub(lambda found: " " + "\n" * found[0].count("\n"), self.text)


def alias(position: int) -> str:
    """The name under which Yosys sees a file, so that no script quotes a user's path."""
    return f"source{position}.v"


def read_files(names: Sequence[str]) -> list[VerilogFile]:
    """An included file is looked for beside the file that names it, then beside the others."""
    paths = list(dict.fromkeys(locate(name) for name in names))
    given, files = len(paths), list[VerilogFile]()

    def renamed(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        places = (near.parent / found[1] for near in [paths[len(files)], *paths[:given]])
        if not (path := next(filter(Path.is_file, places), None)):
            return found[0]  # Yosys says so, unless it is under an `ifdef that does not hold
        known = next((i for i, other in enumerate(paths) if other.samefile(path)), len(paths))
        paths.extend([path] * (known == len(paths)))
        return f'`include "{alias(known)}"'

    while len(files) < len(paths):
        if len(paths) > _MAX_FILES:
            raise InputError(f"{names[0]}: a design may have up to {_MAX_FILES:,} files.")
        check_file_size(path := paths[len(files)], MAX_BYTES)
        text = _INCLUDE.sub(renamed, read_text(path, MAX_BYTES).rstrip("\x1a"))
        files.append(VerilogFile(str(path), text + "\n", len(files) >= given))
    return files


def with_paths(text: str, files: Sequence[VerilogFile]) -> str:
    """With the user's files and lines in place of Yosys's way to name them."""

    def place(found: re.Match[str]) -> str:
        path = files[min(int(found[1]), len(files) - 1)].path
        return f"{path}, line {found[2]}" if int(found[2] or 0) else path

    return re.sub(r"source(\d+)\.v(?::(\d+)(?:\.\d+-\d+\.\d+)?)?", place, text)
