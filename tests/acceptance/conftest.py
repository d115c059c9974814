"""The slow checks, which `make acceptance` runs."""

import os

import pytest
from project import Project


@pytest.fixture(scope="session")
def root():
    if os.geteuid():
        pytest.skip("it needs root")


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """An unbroken local run of the smoke config, to compare with."""
    project = Project(tmp_path_factory.mktemp("smoke"))
    project.paretolab("run", "smoke", "-j2")
    return project
