import json
import subprocess
import sys

import pytest
from project import CHECKOUT

import paretolab


def test_import_loads_nothing_and_sets_no_variable():
    script = """
import json, os, sys
variables, modules = dict(os.environ), set(sys.modules)
import paretolab
new = [n for n in set(sys.modules) - modules if n.split(".")[0] not in sys.stdlib_module_names]
paretolab.Domain, paretolab.Method, paretolab.run_study, paretolab.load_results
print(json.dumps([new, variables == dict(os.environ), "torch" in sys.modules]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [
        ["paretolab"],
        True,
        False,
    ]


@pytest.mark.parametrize("name", paretolab.__all__)
def test_every_public_name_exists_and_is_in_the_manual(name):
    assert getattr(paretolab, name).__name__ == name
    assert f"`{name}" in (CHECKOUT / "docs/api.md").read_text()


def test_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="run_studies"):
        paretolab.run_studies  # noqa: B018
