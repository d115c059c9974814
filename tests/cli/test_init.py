import re
import shutil
from pathlib import Path

import pytest
from project import CHECKOUT

from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.planning.plan import make_plan
from paretolab.pipeline.planning.plugins import registered_domains


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fingerprints(path):
    return {key: task.fingerprint for key, task in make_plan(read_yaml(path), path).tasks.items()}


@pytest.mark.parametrize("domain", [*registered_domains(), "beam:Beam"])
def test_config_is_valid_and_its_commented_settings_are_the_defaults(domain, paretolab):
    shutil.copy(CHECKOUT / "examples/domain/beam.py", ".")
    paretolab("init", "my é", "--domain", domain)
    path = Path("my é/config.yaml")
    as_written = fingerprints(path)
    default = r"(?m)^( *)# (?!  problem: )(?= *[a-z_0-9]+:( |$))"
    text, count = re.subn(default, r"\1", path.read_text())
    path.write_text(text)
    assert count > 5
    assert fingerprints(path) == as_written


def test_without_a_domain_there_is_a_study_of_each(paretolab):
    paretolab("init", ".")
    path = Path("config.yaml")
    studies = make_plan(read_yaml(path), path).config.studies.values()
    assert {study.domain for study in studies} == set(registered_domains())
    assert all(study["seeds"] == [0, 1, 2] for study in read_yaml(path)["studies"])


def test_mistakes_write_nothing(paretolab):
    assert "Did you mean 'circuit'?" in paretolab("init", "new", "--domain=circut", status=2).err
    assert not Path("new").exists()
    Path("config.yaml").write_text("mine")
    assert "it exists" in paretolab("init", ".", status=2).err
    assert "cannot make this folder" in paretolab("init", "config.yaml", status=2).err
    assert Path("config.yaml").read_text() == "mine"
