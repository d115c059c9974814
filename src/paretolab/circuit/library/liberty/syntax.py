"""Liberty text to and from a tree of groups.

The parsers on PyPI are under the GPL or take minutes over a full library, hence this one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from paretolab.circuit.library.liberty.scanning import EXPRESSIONS, liberty_source
from paretolab.errors import InputError

MAX_DEPTH = 32

_COMMENT = re.compile(r'"[^"]*+"|/\*.*?(?:\*/|\Z)|//[^\n]*+', re.DOTALL)
_STATEMENT = re.compile(
    r"""[\s;\\]*+(?:
        (?P<close>\})
      | (?P<name>[\w.]++)[\s\\]*+(?:
            :[\s\\]*+(?P<value>"[^"]*+"|[^;"\n{}]++)
          | \((?P<arguments>(?:"[^"]*+"|[^()"{};]++)*+)\)[\s\\]*+(?P<open>\{)?
        )
    )""",
    re.VERBOSE,
)
_CONTINUATION = re.compile(r"\\\s*\n")


@dataclass
class Group:
    kind: str
    name: str = ""
    line: int = 0
    attributes: dict[str, str] = field(default_factory=dict)
    """`name : value`, with the value as written."""
    lists: list[tuple[str, str]] = field(default_factory=list)
    """`name (arguments)`, which may repeat."""
    groups: list["Group"] = field(default_factory=list)

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default).strip('"').strip()

    def flag(self, name: str) -> bool:
        return self.get(name).lower() == "true"

    def arguments(self, name: str) -> list[list[str]]:
        """The arguments of each list called `name`, with quoted rows split up too."""
        found = (text for key, text in self.lists if key == name)
        return [re.findall(r'[^\s,"\\]+', text) for text in found]

    def children(self, kind: str) -> Iterator["Group"]:
        return (group for group in self.groups if group.kind == kind)


def read_liberty(path: Path) -> Group:
    """The `library` group of a plain or gzipped file."""
    return parse_liberty(liberty_source(path).text, str(path))


def parse_liberty(text: str, source: str) -> Group:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else " " + "\n" * m[0].count("\n"), text)
    if not re.match(r"\s*library\s*\(", text):
        raise InputError(
            f"{source}: this is not a Liberty file: it does not start with 'library (name) {{'. "
            "Give a .lib or .lib.gz timing library."
        )
    stack = [Group("file")]
    position, counted, line = 0, 0, 1
    while found := _STATEMENT.match(text, position):
        if found["close"] and len(stack) == 1:
            break
        position = found.end()
        if found["close"]:
            stack.pop()
        elif found["value"]:
            stack[-1].attributes[found["name"]] = _CONTINUATION.sub("", found["value"]).strip()
        elif not found["open"]:
            stack[-1].lists.append((found["name"], found["arguments"]))
        else:
            line += text.count("\n", counted, found.start("name"))
            counted = found.start("name")
            group = Group(found["name"], found["arguments"].replace('"', "").strip(), line)
            if len(stack) == 1 and not group.name.isprintable():
                raise InputError(f"{source}, line {line}: a library's name must be one plain line.")
            stack[-1].groups.append(group)
            stack.append(group)
            if len(stack) > MAX_DEPTH:
                raise InputError(f"{source}, line {line}: groups nest deeper than {MAX_DEPTH}.")
    if rest := text[position:].lstrip(" \t\n;\\\x1a"):
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        excerpt = rest[:40].splitlines()[0]
        raise InputError(f"{source}, line {line}: {excerpt!r} is not a whole Liberty statement.")
    if len(stack) > 1:
        raise InputError(
            f"{source}: the file ends inside the '{stack[-1].kind}' group of line "
            f"{stack[-1].line}. It may have been cut short."
        )
    if len(stack[0].groups) != 1:
        raise InputError(f"{source}: it must hold exactly one 'library' group.")
    return stack[0].groups[0]


def liberty_text(group: Group, without: frozenset[str] = frozenset()) -> str:
    """Write `group`, leaving out the groups whose kind is in `without`."""
    name = ", ".join(f'"{part.strip()}"' for part in group.name.split(",") if part)
    lines = [f"{group.kind} ({name}) {{"]
    # A definition has to come before the attribute that it defines.
    lines += [f"{key} ({text});" for key, text in group.lists if key == "define"]
    # Yosys cuts an expression short unless it is in quotes.
    quoted = {key: f'"{group.get(key)}"' for key in EXPRESSIONS if key in group.attributes}
    lines += [f"{key} : {value};" for key, value in (group.attributes | quoted).items()]
    lines += [f"{key} ({text});" for key, text in group.lists if key != "define"]
    lines += [liberty_text(child, without) for child in group.groups if child.kind not in without]
    return "\n".join([*lines, "}"])
