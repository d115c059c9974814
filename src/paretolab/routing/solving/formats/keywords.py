"""The layout of TSPLIB's files: `KEY : value` lines, and sections of numbers."""

import re
from array import array
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.numbers import Numbers
from paretolab.io.text import quoted, read_lines

BUDGETS = ("COST_LIMIT", "DISTANCE", "VEHICLES_MAX_DURATION", "TMAX")
_LAYOUT = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")
_KEYS = (*_LAYOUT, *BUDGETS, "VEHICLES", "CAPACITY", "SERVICE_TIME")
_SECTION = re.compile(r"(\w+_SECTION|FIXED_EDGES)\b\s*:?(.*)", re.IGNORECASE)
_KEY = re.compile(r"([A-Z]\w*)\s*([:=]?)(.*)", re.IGNORECASE)
SEPARATOR = re.compile(r",?[\s;]+")


@dataclass
class Section:
    """A stream of numbers that remembers its lines."""

    name: str
    line: int
    values: "array[float]" = field(default_factory=lambda: array("d"))
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    ends: "array[int]" = field(default_factory=lambda: array("q"))
    """How many values there are up to the end of each of `lines`."""

    def line_of(self, index: int) -> int:
        return self.lines[bisect_right(self.ends, index)]


@dataclass
class KeywordFile:
    path: Path
    keys: dict[str, tuple[str, int]] = field(default_factory=dict)
    """The first word of each value that matters, in capitals, and its line."""
    sections: dict[str, Section] = field(default_factory=dict)
    others: dict[str, int] = field(default_factory=dict)
    """The line of each other key."""

    def at(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def word(self, key: str) -> tuple[str, str]:
        """A key's value, and the start of a message about it."""
        if key not in self.keys:
            raise InputError(f"{self.path}: there is no {key}. Add a line '{key} : ...'.")
        value, line = self.keys[key]
        return value, self.at(line)

    def number(self, key: str) -> tuple[float, str]:
        value, place = self.word(key)
        reader = Numbers(self.path)
        (number,) = reader.read([value], self.keys[key][1], key)
        reader.finish()
        return number, place

    def section(self, name: str) -> Section:
        if name not in self.sections:
            raise InputError(f"{self.path}: there is no {name}. Add it above its numbers.")
        return self.sections[name]


def read_keyword_file(path: Path) -> KeywordFile:
    file, numbers = KeywordFile(path), Numbers(path)
    section: Section | None = None
    for line, raw in enumerate(read_lines(path), 1):
        text = raw.partition("#")[0].strip().strip("\x1a")
        if text.upper() == "EOF":
            break
        if heading := _SECTION.match(text):
            name = heading[1].upper().removesuffix("_SECTION") + "_SECTION"
            if name in file.sections:
                raise InputError(f"{file.at(line)}: this is a second {name}. Keep one.")
            section = file.sections[name] = Section(name, line)
            text = heading[2]
        elif (key := _KEY.match(text)) and (key[2] or key[1].upper() in (*_KEYS, "COMMENT")):
            _set_key(file, key[1].upper(), key[3], line)
            continue
        if section and (cells := list(filter(None, SEPARATOR.split(text)))):
            section.values.extend(numbers.read(cells, line, f"a value in {section.name}"))
            section.lines.append(line)
            section.ends.append(len(section.values))
    numbers.finish()
    return file


def _set_key(file: KeywordFile, key: str, text: str, line: int) -> None:
    if key not in _KEYS:
        file.others.setdefault(key, line)
    else:
        words = text.upper().split() or [""]
        # Words may follow a type, but 1 000 is not 1.
        value = words[0] if key.endswith(("TYPE", "FORMAT")) else " ".join(words)
        earlier, earlier_line = file.keys.setdefault(key, (value, line))
        if earlier != value:
            raise InputError(
                f"{file.at(line)}: {key} is {quoted(value)}, but line {earlier_line} gave "
                f"{quoted(earlier)}. Keep one."
            )
