"""The slow checks, which `make acceptance` runs."""

import os
import shutil
from functools import partial
from pathlib import Path

import direct
import pytest
from legibility import watch_figures
from project import CHECKOUT, Project

_GALLERY = (
    "solve data/day_sites.csv --vehicles 2 --budget 300 --speed 45 --out day.html --out day.png",
    "solve data/survey_sites.csv --budget 100 --front --out front.html --out front.png",
    "design multiplier --bits 4 --effort quick --cores 1 --power --out power",
)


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


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """Every kind of report and map. figures.txt has the faults of each figure that was drawn."""
    project, hooks = (Project(tmp_path_factory.mktemp(name)) for name in ("gallery", "hooks"))
    shutil.copytree(CHECKOUT / "data", project.folder / "data")
    for module in ("control/heater.py", "offline/chiller.py", "../tests/support/arcade.py"):
        shutil.copy(CHECKOUT / "examples" / module, project.folder)
    shutil.copy(Path(__file__).with_name("gallery.yaml"), project.config)
    log = str(project.folder / "figures.txt")
    direct.run(project, prepare=partial(watch_figures, log))

    hook = f"""import sys
if "solve" in sys.orig_argv or "design" in sys.orig_argv:  # and not each call of Yosys
    import legibility
    legibility.watch_figures({log!r})
"""
    (hooks.folder / "sitecustomize.py").write_text(hook)
    with pytest.MonkeyPatch.context() as patch:
        for folder in (hooks.folder, CHECKOUT / "tests/support"):
            patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        for command in _GALLERY:
            project.paretolab(*command.split())
    return project
