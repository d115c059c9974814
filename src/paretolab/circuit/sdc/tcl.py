"""The part of Tcl that constraint files use: words, variables, arithmetic and lists.

Nothing here runs a program or opens a file. Python's own Tcl is missing from many installations.
"""

import ast
import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

Command = Callable[[list[str]], str]

_MAX_DEPTH, _MAX_STEPS, _MAX_LENGTH = 20, 500_000, 5_000_000
_BETWEEN_COMMANDS = re.compile(r"(?:[\s;]|\\\n|#(?:\\\n|[^\n])*)*")
_BETWEEN_WORDS = re.compile(r"(?:[^\S\n]|\\\n)*")
_SPECIAL = re.compile(r"\\.|\$\{[^}]*\}|\$[\w:]+(?:\([^)]*\))?|\[", re.DOTALL)
_SPACE = re.compile(r"\s*")
_ELEMENT = re.compile(r'"((?:\\.|[^"\\])*+)"|(?:\\.|\S)*')
_INDEX = re.compile(r"[\d*:]+")
_ASSIGNED = re.compile(r"\b(?:set|lappend|append|incr|lset)\s+([\w:()]+)")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a // b if type(a) is type(b) is int else a / b,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Invert: lambda a: int(not a),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "double": float,
    "int": int,
    "round": lambda x: int(x + math.copysign(0.5, x)),
    "min": min,
    "max": max,
}


class TclError(Exception):
    """The script is wrong. A second argument is the line."""


class Unsupported(Exception):
    """The script may be right, but it uses what the message names."""


def commands(script: str) -> Iterator[tuple[int, list[str]]]:
    """Each command's line, and its words as they are written."""
    at = counted = 0
    line = 1
    while (at := _skip(_BETWEEN_COMMANDS, script, at)) < len(script):
        line, counted = line + script.count("\n", counted, at), at
        words = []
        while at < len(script) and script[at] not in "\n;":
            try:
                end = _end_of_word(script, at)
            except TclError as error:
                raise TclError(*error.args, line) from None
            words.append(script[at:end])
            at = _skip(_BETWEEN_WORDS, script, end)
        yield line, words


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _end_of_word(text: str, start: int, whole: bool = True) -> int:
    """Unless `whole`, where the bracket at `start` is closed."""
    closers: list[str] = []
    at = start
    while at < len(text):
        character, inside = text[at], closers[-1] if closers else ""
        if not closers and (character.isspace() or character == ";" or text[at : at + 2] == "\\\n"):
            break
        if character == "\\":
            at += 1
        elif character == inside:
            closers.pop()
            if not (closers or whole):
                return at + 1
        elif character == "{" and (inside in ("}", "]") or at == start):
            closers.append("}")
        elif character == "[" and inside != "}":
            closers.append("]")
        elif character == '"' and at == start:
            closers.append('"')
        at += 1
    if closers:
        raise TclError(f"a closing {closers[-1]} is missing")
    return at


def items(text: str) -> list[str]:
    """The names in a list, however deeply it nests. Timing commands take their objects so."""
    return re.findall(r'[^\s{}"]+', _unescaped(text.replace("\\\n", " ")))


def _elements(text: str) -> list[str]:
    """Of a list. An inner list is one of them."""
    text, found, at = text.replace("\\\n", " "), [], 0
    while (start := _skip(_SPACE, text, at)) < len(text):
        if text[start] == "{":
            at = _end_of_word(text, start, whole=False)
            found.append(text[start + 1 : at - 1])
        elif word := _ELEMENT.match(text, start):
            at = word.end()
            found.append(_unescaped(word[0] if word[1] is None else word[1]))
    return found


def _list(elements: Iterable[str]) -> str:
    return " ".join(x if re.fullmatch(r'[^\s{}"\\]+', x) else f"{{{x}}}" for x in elements)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


class Interpreter:
    def __init__(self, queries: Mapping[str, Command]) -> None:
        self.ignored: dict[str, list[int]] = defaultdict(list)
        """The lines of each kind of command that was passed over."""
        self.line = 0
        self._variables: dict[str, str | None] = {}
        """None if the command that should have set it was passed over."""
        self._depth = self._steps = 0
        self.known: dict[str, Command] = {
            "set": self._set,
            "lappend": self._append,
            "lassign": lambda words: _list(self._assign(words[1:], _elements(words[0]))),
            "info": self._exists,
            "expr": lambda words: _arithmetic(self._substituted(" ".join(words))),
            "if": self._if,
            "foreach": self._foreach,
            "list": _list,
            "concat": " ".join,
            "llength": lambda words: str(len(_elements(words[0]))),
            "lsearch": _search,
            "lreplace": _replace,
            "lindex": _item,
            "delete_from_list": _without,
            "remove_from_collection": _without,
            **queries,
        }

    def script(self, text: str) -> str:
        """Run each command that can be run. Those of an inner script count at the outer's line."""
        for line, words in commands(text):
            self.line = self.line if self._depth else line
            try:
                self._run(words)
            except Unsupported as error:
                what = words[0][:40] + f" with {error}" * (str(error) != words[0])
                self.ignored[what].append(self.line)
                for name in _ASSIGNED.findall(" ".join(words)):
                    self._variables[name] = None
        return ""

    def _run(self, words: list[str]) -> str:
        if words[0] not in self.known:
            raise Unsupported(words[0])
        self._depth, self._steps = self._depth + 1, self._steps + 1
        try:
            if self._depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
                raise TclError(
                    f"commands nest deeper than {_MAX_DEPTH}, or number over {_MAX_STEPS:,}"
                )
            return self.known[words[0]]([x for word in words[1:] for x in self._expanded(word)])
        except (IndexError, ValueError):
            raise TclError(f"the arguments of {words[0]} are not understood") from None
        finally:
            self._depth -= 1

    def _if(self, words: list[str]) -> str:
        words = [word for word in words if word not in ("then", "elseif", "else")]
        for condition, body in zip(words[::2], words[1::2], strict=False):
            try:
                holds = float(_arithmetic(self._substituted(condition)))
            except TclError:
                raise Unsupported("this condition") from None
            if holds:
                return self.script(body)
        return self.script(words[-1]) if len(words) % 2 else ""

    def _foreach(self, words: list[str]) -> str:
        if len(words) != 3:
            raise Unsupported("several lists")
        names, values = _elements(words[0]), _elements(words[1])
        for start in range(0, len(values), len(names)):
            self._assign(names, values[start : start + len(names)])
            self.script(words[2])
        return ""

    def _assign(self, names: list[str], values: list[str]) -> list[str]:
        """Return the values that are left over."""
        self._variables.update(zip(names, values + [""] * len(names), strict=False))
        return values[len(names) :]

    def _append(self, words: list[str]) -> str:
        before = self._set(words[:1]) if words[0] in self._variables else ""
        return self._set([words[0], f"{before} {_list(words[1:])}".strip()])

    def _exists(self, words: list[str]) -> str:
        """The environment is not read, since results must not depend on it unseen."""
        if words[0] != "exists" or ("env(" in words[1] and words[1] not in self._variables):
            raise Unsupported(f"info {' '.join(words)[:40]}")
        return str(int(words[1] in self._variables))

    def _expanded(self, word: str) -> list[str]:
        if word.startswith("{*}") and word[3:]:
            return _elements(self._value(word[3:]))
        return [self._value(word)]

    def _value(self, word: str) -> str:
        if word[0] == "{":
            return word[1:-1]
        return self._substituted(word[1:-1] if word[0] == '"' else word)

    def _substituted(self, text: str) -> str:
        parts, at = [], 0
        while found := _SPECIAL.search(text, at):
            parts.append(text[at : found.start()])
            at = found.end()
            if found[0] == "[":
                at = _end_of_word(text, found.start(), whole=False)
                parts.append(self._nested(text[found.end() : at - 1]))
            else:
                parts.append(found[0][1] if found[0][0] == "\\" else self._set([found[0][1:]]))
        if sum(map(len, parts)) > _MAX_LENGTH:
            raise TclError(f"a value is longer than {_MAX_LENGTH:,} characters")
        return "".join([*parts, text[at:]])

    def _nested(self, script: str) -> str:
        if _INDEX.fullmatch(script):  # timing tools take a[3] for a bit of a bus
            return f"[{script}]"
        return ["", *(self._run(words) for _, words in commands(script))][-1]

    def _set(self, words: list[str]) -> str:
        name = words[0].strip("{}")
        if words[1:]:
            self._variables[name] = words[1]
        if name not in self._variables:
            raise TclError(
                f"the variable {name} is not set. Set it in this file, or write its value"
            )
        if (value := self._variables[name]) is None:
            raise Unsupported(f"${name}")
        return value


def _arithmetic(text: str) -> str:
    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float()):
                return node.value
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.UnaryOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](value(node.operand))
            case ast.Compare(ops=[test], comparators=[right]) if type(test) in _OPERATORS:
                return int(_OPERATORS[type(test)](value(node.left), value(right)))
            case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(value, node.args))
        raise SyntaxError

    try:
        return str(
            value(ast.parse(re.sub("!(?!=)", "~", " ".join(text.split())), mode="eval").body)
        )
    except (SyntaxError, ArithmeticError, TypeError, RecursionError, MemoryError):
        raise TclError(f"{text[:60]!r} is not plain arithmetic") from None


def _position(index: str, length: int) -> int:
    return length - 1 + int(index[3:] or 0) if index.startswith("end") else int(index)


def _item(words: list[str]) -> str:
    value = words[0]
    for index in items(" ".join(words[1:])):
        values = _elements(value)
        at = _position(index, len(values))
        value = values[at] if 0 <= at < len(values) else ""
    return value


def _search(words: list[str]) -> str:
    *options, values, pattern = words
    if not set(options) <= {"-inline", "-all", "-not", "-exact", "-glob"}:
        raise Unsupported(f"lsearch {' '.join(options)}")
    wanted, globs = {pattern, *items(pattern)}, "-exact" not in options
    found = [
        item if "-inline" in options else str(i)
        for i, item in enumerate(_elements(values))
        if (item in wanted or (globs and fnmatchcase(item, pattern))) != ("-not" in options)
    ]
    if "-all" in options:
        return _list(found)
    return next(iter(found), "" if "-inline" in options else "-1")


def _replace(words: list[str]) -> str:
    values = _elements(words[0])
    first, last = max(_position(words[1], len(values)), 0), _position(words[2], len(values))
    return _list([*values[:first], *words[3:], *values[max(last + 1, first) :]])


def _without(words: list[str]) -> str:
    if words[2:]:
        raise Unsupported("options for removing from a list")
    removed = set(items(words[1]))
    globs = [name.replace("[", "[[]") for name in removed if "*" in name or "?" in name]
    kept = (
        x
        for x in items(words[0])
        if removed.isdisjoint((x, x.partition("[")[0]))
        and not any(fnmatchcase(x, g) for g in globs)
    )
    return " ".join(kept)
