"""The manual's commands, configs and Python, taken from its own text."""

import inspect
import re
import shlex
import shutil
import sys
from contextlib import chdir, suppress
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import Mock

import pytest
from manual import PAGES, code_lines, fenced, inline_code
from project import CHECKOUT
from typer.main import get_command

import paretolab.api.studies
import paretolab.design.run
import paretolab.pipeline.estimating.estimate
import paretolab.pipeline.run
import paretolab.pipeline.single_job
from paretolab.cli.main import app, main
from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import find_config
from paretolab.pipeline.planning.plan import make_plan
from paretolab.pipeline.run import run_workflow

LINES = sorted(
    {
        re.split(r"\s{3,}(?![-\s])|\s#", line)[0].strip()
        for page in PAGES
        for line in code_lines(page)
        if line.startswith("paretolab ")
    }
)
SYNOPSES = [line for line in LINES if re.search(r"\s(\[|[A-Z]+(\s|$))", line)]
COMMANDS = [line for line in LINES if line not in SYNOPSES and "/scratch/" not in line]
TRAINING = [line for line in COMMANDS if line.split()[1] in ("run", "design")]
QUICK = [line for line in COMMANDS if re.match(r"paretolab (init |\w+ data/)", line)]


class Planned(Exception):
    """Stands for the training that would have followed."""


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """A folder with the files that the manual names, in which workflows stop after planning."""
    for folder in ("data", "config", "examples"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    shutil.copy(CHECKOUT / "config/smoke.yaml", tmp_path / "my.yaml")
    (tmp_path / "cells.lib").write_text("library (cells) {}")
    (tmp_path / "inputs.csv").write_text("clear,en,x,w\n1,0,0,0\n0,1,3,4\n")
    (tmp_path / "mac.sdc").write_text("create_clock -period 1")
    (tmp_path / "mac.v").write_text(fenced(CHECKOUT / "docs/datapaths.md", "verilog")[0])
    (tmp_path / "my_rule.py").write_text(fenced(CHECKOUT / "docs/architecture.md", "python")[0])
    monkeypatch.chdir(tmp_path)
    signature = inspect.signature(paretolab.pipeline.run.run_workflow)

    def plan(*arguments, **keywords):
        given = signature.bind(*arguments, **keywords).arguments
        config, directory = given["config"].absolute(), given.get("directory", Path())
        directory.mkdir(exist_ok=True)
        with chdir(directory):
            assert make_plan(read_yaml(config), config).tasks
        raise Planned

    for module in (paretolab.pipeline.run, paretolab.design.run):
        monkeypatch.setattr(module, "run_workflow", plan)
    monkeypatch.setattr(paretolab.pipeline.estimating.estimate, "estimate", plan)
    monkeypatch.setattr(paretolab.pipeline.single_job, "_run", Mock(side_effect=Planned))


def test_every_kind_of_command_is_found():
    assert {line.split()[1] for line in QUICK} == {"init", "inspect", "convert", "ope", "solve"}
    assert {line.split()[1] for line in TRAINING} == {"run", "design"}


@pytest.mark.parametrize(
    "line", [pytest.param(line, marks=[pytest.mark.slow] * (" ope " in line)) for line in QUICK]
)
def test_quick_command_succeeds(line, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", words := shlex.split(line))
    with pytest.raises(SystemExit) as stopped:
        main()
    printed = capsys.readouterr()
    assert stopped.value.code == 0, printed.err
    assert printed.out
    assert all(Path(words[at + 1]).exists() for at, word in enumerate(words) if word == "--out")


@pytest.mark.parametrize("line", TRAINING)
def test_command_that_trains_is_planned(line, monkeypatch):
    monkeypatch.setattr(sys, "argv", shlex.split(line))
    with pytest.raises(Planned):
        main()


def test_every_command_and_option_exists():
    inline = [code for page in PAGES for code in inline_code(page) if code.startswith("paretolab ")]
    for line in [*LINES, *inline]:
        command, words = get_command(app), re.split(r"[\s\[]--(\s|$)", line)[0].split()[1:]
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {"--help", *(name for parameter in command.params for name in parameter.opts)}
        assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(words))) <= options, line
        if command.name == "run" and words and re.fullmatch(r"[a-z][a-z0-9/.-]+", words[0]):
            assert find_config(words[0]).is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_configs_are_planned_and_imports_exist(page):
    for text in fenced(page, "yaml"):
        if re.search(r"^studies:", text, re.MULTILINE):
            (config := Path("example.yaml")).write_text(text, encoding="utf-8")
            assert make_plan(read_yaml(config), config).tasks
    for text in fenced(page, "python"):
        exec("\n".join(re.findall(r"^(?:from|import) paretolab.*", text, re.MULTILINE)), {})


def test_import_paths_in_the_text_exist():
    entry_point_group = "paretolab.domains"
    for code in {code for page in PAGES for code in inline_code(page)} - {entry_point_group}:
        if re.fullmatch(r"paretolab(\.\w+)+", code):
            assert resolve_name(code), code


def test_api_examples_run(monkeypatch):
    """The smoke config and the design take minutes, so they are only planned. Others run them."""
    planning = paretolab.pipeline.run.run_workflow
    names = {}
    for example in fenced(CHECKOUT / "docs/api.md", "python"):
        chosen = planning if "smoke.yaml" in example else run_workflow
        monkeypatch.setattr(paretolab.api.studies, "run_workflow", chosen)
        with suppress(Planned):
            exec(example, names)
    assert names["by_discount"].index.tolist() == [0.8, 0.9]
    assert {"episodes", "action", "estimate", "stops", "points"} <= names.keys()
