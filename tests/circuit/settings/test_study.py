"""Mistakes in a circuit study each give one message."""

import re

import pytest

from paretolab.circuit.problem import Multiplier
from paretolab.errors import InputError
from paretolab.pipeline.planning.plan import make_plan


def config(problem=None, **settings):
    problem = {"kind": "multiplier", "bits": 8, **(problem or {})}
    study = {"name": "c", "domain": "circuit", "problem": problem, "methods": ["dadda"]}
    return {"studies": [study | settings]}


MISTAKES = [
    (config({"bits": 3}), ".problem.bits: it should be greater than or equal to 4"),
    (config({"bit": 3}), ".problem: unknown setting 'bit'. Did you mean 'bits'?"),
    (
        config({"kind": "multipler"}),
        ".problem: unknown kind 'multipler'. Did you mean 'multiplier'",
    ),
    (config({"kind": "adder"}), ".problem: the setting 'operands' is missing."),
    (config({"encoding": "both"}), ".problem.encoding: "),
    (config({"module": "wire"}), ".problem.module: 'wire' is a Verilog keyword."),
    (config({"module": "a; b"}), ".problem.module: 'a; b' cannot name a Verilog module."),
    (config({"library": "absent.lib"}), ": absent.lib: no such file"),
    (config({"library": ["generic45", "sky130hd"]}), ".problem: generic45 cannot be combined"),
    (config({"constraints": {"load": 1}}), ".problem.constraints: unknown setting 'load'. Did"),
    (config(evaluator="synthesys"), ".evaluator"),
    (config(evaluator={"kind": "synthesis", "recipe": "fast"}), ".evaluator.recipe: "),
    (config(evaluator="synthesis", test={"effort": "high"}), ": test.effort applies only to"),
    (config(test={"targets": 3}), ": test.targets applies only to the 'synthesis' evaluator"),
    (config(evaluator="synthesis", test={"targets": 0}), ".test.targets: give 1 to 1,000"),
    (
        config({"kind": "adder", "operands": 3}, test={"encodings": ["booth"]}),
        ": test.encodings applies only to multipliers",
    ),
    (config(methods=[{"name": "toy:Stay"}]), ".methods[0]"),
]


@pytest.mark.parametrize(("data", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_mistake_in_the_config_names_its_place(tmp_path, data, message):
    with pytest.raises(InputError, match=re.escape(f"c.yaml, studies[0]{message}")):
        make_plan(data, tmp_path / "c.yaml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dont_use": "BUF*"}, "generic45: the library has no usable buffer."),
        (
            {"constraints": {"driver": "BUF_X3"}},
            "'BUF_X3' is not a buffer or an inverter of generic45.",
        ),
        ({"constraints": {"wire_load": "locl"}}, "model 'locl'. Did you mean 'local'?"),
    ],
)
def test_mistake_that_only_the_library_shows(open_bench, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_bench(Multiplier(bits=4, **settings))
