"""A config to start from, with each setting's own documentation as its comment."""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from paretolab.errors import InputError
from paretolab.io.files import make_folder, write_text
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.planning.config import ConfigKeys, MethodKeys, StudyKeys, check_config
from paretolab.pipeline.planning.plan import make_plan
from paretolab.pipeline.planning.plugins import allow_imports_from, domain_class, registered_domains

NAME = "config.yaml"
_STARTERS = Path(__file__).with_suffix(".yaml")
_WIDTH = 100
_HEADER = """\
# Run it in this folder:  paretolab run config.yaml
# Relative paths start at the folder where it runs, and only what you change runs again.
"""


def write_starter(folder: Path, domain: str | None = None) -> Path:
    """One study for each domain. For a single `domain`, every other setting is listed too."""
    allow_imports_from([str(Path.cwd()), str(folder.absolute())])
    lines = [_HEADER]
    if domain:
        lines.append("# A line like `# key: value` is a default. Remove its `# ` to change it.\n")
    else:
        lines.append("# `paretolab init DIR --domain NAME` lists every setting of one domain.\n")
    lines += [*_settings(ConfigKeys, {}, None, True, skip={"studies"}), "", "studies:"]
    beside: dict[str, str] = {}
    for name in [domain] if domain else sorted(registered_domains()):
        lines += _indented(_study(name, defaults=bool(domain)))
        beside |= {file.name: file.read_text("utf-8") for file in domain_class(name).example_files}
    texts = {folder / name: text for name, text in {NAME: "\n".join(lines), **beside}.items()}
    for path, text in texts.items():
        is_copy = path.name in beside and path.is_file() and path.read_bytes() == text.encode()
        if (path.exists() or path.is_symlink()) and not is_copy:
            raise InputError(f"{path}: it exists, and is left as it is. Name another folder.")
    make_folder(folder)
    for path, text in texts.items():
        write_text(path, text)
    return folder / NAME


def _example(domain: str, keys: Mapping[str, Any]) -> dict[str, Any]:
    """A study with these keys. Unless they name methods, it has all that can run."""
    study = {"name": "example", "domain": domain, "seeds": [0, 1, 2], **keys}
    if "methods" in study:
        return study
    model = domain_class(domain)
    usable = [name for name in model.algorithms if _is_valid(study | {"methods": [name]})]
    return study | {"methods": usable or list(model.algorithms)}


def _is_valid(study: dict[str, Any]) -> bool:
    try:
        make_plan({"studies": [study]}, Path(NAME))
    except InputError:
        return False
    return True


def _study(domain: str, defaults: bool) -> Iterator[str]:
    model, name = domain_class(domain), re.sub(r"[^a-z0-9]", "", domain.rpartition(":")[2].lower())
    starter = read_yaml(_STARTERS).get(domain, {})
    study = _example(domain, model.example or starter.get("study", {}))
    study |= {"name": f"my-{name}", "domain": domain}
    try:
        spec = check_config({"studies": [study]}, NAME).studies[study["name"]]
    except InputError:  # it has settings that only the user can give
        spec = None
    lines = [f"name: {study['name']}", f"domain: {_value(domain)}"]
    lines += _comment("Each method runs at each seed. A verdict on which is better takes five.")
    lines += [f"seeds: {_value(study['seeds'])}"]
    lines += _settings(model, study, spec and spec.load_domain(), defaults)
    lines += _settings(StudyKeys, study, None, False, skip={"name", "domain", "seeds", "methods"})
    lines += [*_comment(f"The algorithms are: {', '.join(model.algorithms)}."), "methods:"]
    for entry in study["methods"]:
        entry = {"name": entry} if isinstance(entry, str) else entry
        method = model.algorithms[entry.get("algorithm", entry["name"])]
        loaded = spec.load_method(entry["name"]) if spec and entry["name"] in spec.methods else None
        own = [f"{key}: {_value(entry[key])}" for key in MethodKeys.model_fields if key in entry]
        own += _settings(method, entry, loaded, defaults)
        lines += _indented([*_comment(_summary(method)), *_item(own)])
    about = [f"# {line}" for line in starter.get("about", "").splitlines()]
    yield from [*(about or _comment(_summary(model))), *_item(lines), ""]


def _settings(
    model: type[BaseModel],
    given: Mapping[str, Any],
    loaded: BaseModel | None,
    defaults: bool,
    skip: Iterable[str] = (),
) -> Iterator[str]:
    """Those that are `given` or required, and then the others as comments if `defaults`."""
    fields = {key: field for key, field in model.model_fields.items() if key not in skip}
    for key in dict.fromkeys([*(key for key in given if key in fields), *fields]):
        field = fields[key]
        if key in given or field.is_required() or defaults:
            yield from _comment(field.description or "")
        inner = getattr(loaded, key, None)
        if isinstance(given.get(key), Mapping) and given[key] and isinstance(inner, BaseModel):
            yield f"{key}:"
            yield from _indented(_settings(type(inner), given[key], inner, defaults))
        elif key in given:
            yield f"{key}: {_value(given[key])}"
        elif field.is_required():
            yield f"{key}: FILL IN"
        elif defaults:
            default = field.get_default(call_default_factory=True) if loaded is None else inner
            yield from (f"# {line}" for line in _default(key, to_jsonable_python(default)))


def _default(key: str, value: Any) -> list[str]:
    """A mapping that is too wide gets a line for each of its keys."""
    line = f"{key}: {_value(value)}"
    if len(line) <= _WIDTH - 12 or not isinstance(value, dict):
        return [line]
    return [f"{key}:", *_indented(part for item in value.items() for part in _default(*item))]


def _value(value: Any) -> str:
    """On one line."""
    text = yaml.safe_dump([value], default_flow_style=True, width=2**30, sort_keys=False)
    return text.strip()[1:-1] if text.count("\n") == 1 else json.dumps(value)


def _summary(model: type) -> str:
    return inspect.cleandoc(model.__dict__.get("__doc__") or "").partition("\n\n")[0]


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(" ".join(text.split()), _WIDTH - 12)]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in lines]


def _item(lines: list[str]) -> list[str]:
    return [f"- {lines[0]}", *_indented(lines[1:])]
