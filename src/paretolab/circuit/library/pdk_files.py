"""What a PDK ships beside its Liberty files: the cells to leave out, and their sizes."""

import re
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.text import check_file_size, quoted, read_lines

_MAX_LIST_BYTES, _MAX_LEF_BYTES = 1_000_000, 500_000_000
_COMMANDS = {"set_dont_use", "get_lib_cells", "get_lib_cell", "list", "true"}
_SIZE = re.compile(r"\s*SIZE\s+(\d*\.?\d+)\s+BY\s+(\d*\.?\d+)", re.IGNORECASE)


def read_dont_use(path: Path) -> list[str]:
    """Globs, with `#` before comments. `set_dont_use` commands and `library/` prefixes may stay."""
    check_file_size(path, _MAX_LIST_BYTES)
    globs = []
    for number, line in enumerate(read_lines(path), 1):
        words = re.findall(r"(?:[\w*?/.$-]|(?<=[\w*?])\[[\w!-]+\])+", line.partition("#")[0])
        if any(re.fullmatch(r"(?:un)?set(?:_\w+)?|false|\$.*", w) for w in set(words) - _COMMANDS):
            raise InputError(
                f"{path}, line {number}: {quoted(line)} is neither cells nor a plain set_dont_use."
            )
        names = (word.rpartition("/")[2] for word in words if word not in _COMMANDS)
        globs += [name for name in names if name[:1] not in ("", "-")]
    return globs


def read_lef_areas(path: Path) -> dict[str, float]:
    """Each macro's, in square micrometres."""
    check_file_size(path, _MAX_LEF_BYTES)
    areas, macro = {}, None
    for number, line in enumerate(read_lines(path), 1):
        keyword, *rest = line.partition("#")[0].split() or [""]
        if keyword.upper() == "MACRO" and rest:
            macro = rest[0]
        elif keyword.upper() == "END" and rest[:1] == [macro]:
            macro = None
        elif keyword.upper() == "SIZE" and macro:
            if not (size := _SIZE.match(line)):
                raise InputError(f"{path}, line {number}: {quoted(line)} is not 'SIZE w BY h'.")
            areas[macro] = float(size[1]) * float(size[2])
    return areas
