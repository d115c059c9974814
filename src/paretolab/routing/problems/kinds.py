"""From the `kind` in a config to the problem's object."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from paretolab.errors import InputError, suggestion
from paretolab.routing.problems.orienteering import Orienteering
from paretolab.routing.problems.problem import RoutingProblem
from paretolab.routing.problems.tsp import Tsp
from paretolab.study.loading import load_class

KINDS: dict[str, type[RoutingProblem]] = {"tsp": Tsp, "op": Orienteering}


def _problem(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    kind = str(given.get("kind", "tsp"))
    if kind in KINDS:
        return KINDS[kind].model_validate(given)
    if ":" not in kind:
        hint = suggestion(kind, KINDS)
        raise ValueError(f"unknown kind '{kind}'. {hint} Your own is named as 'module:Class'")
    return _users_kind(kind).model_validate(given)


def _users_kind(kind: str) -> type[RoutingProblem]:
    found: type[RoutingProblem] = load_class(kind, RoutingProblem)
    if lacking := [key for key in ("name", "objective", "title") if not hasattr(found, key)]:
        raise InputError(f"'{kind}' must define: {', '.join(lacking)}.")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", found.name):
        raise InputError(f"'{kind}': its name must be a word of up to 32 letters, digits and '_'.")
    if found.objective.direction is None:
        raise InputError(f"'{kind}': its objective needs the direction 'min' or 'max'.")
    return found


AnyProblem = Annotated[SerializeAsAny[RoutingProblem], BeforeValidator(_problem)]
