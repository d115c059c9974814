import gc
import os
import random
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import cluster
import pytest
from filelock import FileLock
from hypothesis import settings
from project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

gc.set_threshold(*gc.get_threshold()[:2], 100)  # fewer full collections, as in a job
# Tests run side by side, each on one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# They never write to a server that the developer has chosen.
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # some import mlflow themselves
# Nor do they reach a real cluster, which Snakemake's plugin would ask about as it loads.
os.environ.pop("SNAKEMAKE_PROFILE", None)
if not cluster.is_running():
    os.environ["SLURM_CONF"] = os.devnull


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no core is left alone with one at the end. Those that
    need no kernels follow, while the smoke test compiles them once for all."""
    longest = ("test_first_release.py", "test_smoke.py")
    without_kernels = {"workflow", "pipeline", "tracking", "storage", "report", "io"}

    def place(item):
        folder = item.path.relative_to(Path(__file__).parent).parts[0]
        return item.path.name not in longest, folder not in without_kernels

    items.sort(key=place)


def pytest_runtest_setup():
    """A test draws the same from the global generators, whichever tests came before it."""
    random.seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


def missing(reason):
    """Skip, except in CI, where nothing may be missing."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public files."""
    folder = os.environ.get("PARETOLAB_DATA")
    if not folder or not Path(folder).is_dir():
        optional = os.environ.get("PARETOLAB_DATA_OPTIONAL") == "true"
        (pytest.skip if optional else missing)("PARETOLAB_DATA names no folder of public files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Find an outside program by name."""
    return lambda name: shutil.which(name) or missing(f"{name} is not installed")


@pytest.fixture(scope="module")
def browser(program):
    """Headless Chromium, through Playwright."""
    from playwright.sync_api import sync_playwright

    quiet = "background-networking", "component-update", "sync", "quic"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"),
            args=[*(f"--disable-{feature}" for feature in quiet), "--no-first-run"],
        )


@pytest.fixture
def slurm():
    """Tests submit to no cluster but the one that is made for them."""
    if not cluster.is_running():
        missing("the test cluster is not running: .ci/slurm start")


@pytest.fixture
def project(tmp_path):
    """An empty working directory, with the toy domain beside its config."""
    return Project(tmp_path / "work")


def made_once(tmp_path_factory, name, fill):
    """A project that the first of the workers to ask for it fills."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(folder.with_suffix(".lock")):
        project = Project(folder / "é work's")
        if not (folder / "filled").exists():
            fill(project)
            (folder / "filled").touch()
    return project


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    return made_once(tmp_path_factory, "empty", Project.client).folder / "mlflow.db"


@pytest.fixture
def tracked(project, _empty_database):
    """The same with an empty MLflow database, whose making is most of a small study's time."""
    shutil.copy(_empty_database, project.folder)
    return project


@pytest.fixture(scope="session")
def _finished_once(tmp_path_factory):
    def fill(project):
        project.configure(["stay", "walk"], seeds=[0, 1], case='=<i>"a"</i>', tracking="live")
        project.snakemake("-j2")

    return made_once(tmp_path_factory, "finished", fill)


@pytest.fixture
def paretolab(monkeypatch, capsys):
    """The command, in this process."""
    from paretolab.cli.main import main

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["paretolab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed
        return printed

    return call


@pytest.fixture
def here(finished):
    """`finished`, as the working directory."""
    with chdir(finished.folder):
        yield finished


@pytest.fixture
def finished(_finished_once, tmp_path):
    """A copy of a working directory in which `snakemake -j2` has run the toy study."""
    shutil.copytree(_finished_once.folder, tmp_path / "copy of work")
    return Project(tmp_path / "copy of work")
