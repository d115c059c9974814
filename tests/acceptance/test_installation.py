"""The product as it is installed, away from the checkout, and with no network."""

import subprocess
import sys
import zipfile

import pytest
from platformdirs import user_cache_path
from project import CHECKOUT, Project

from paretolab.io.yaml_file import read_yaml
from paretolab.pipeline.packaged import DEMO


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT]
    subprocess.run(command, cwd=folder, check=True)
    return next(folder.glob("*.whl"))


def test_wheel_carries_every_file_of_the_package_the_workflow_and_the_configs(wheel):
    listed = ["git", "ls-files", "src/paretolab", "workflow", "config"]
    tracked = subprocess.check_output(listed, cwd=CHECKOUT, text=True).splitlines()
    expected = {f"paretolab/{name.removeprefix('src/paretolab/')}" for name in tracked}
    assert expected <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_smoke_runs_in_a_new_environment(source, wheel, smoke, tmp_path, monkeypatch):
    """The git URL gives the last commit."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PARETOLAB_DATA", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    environment = tmp_path / "environnement été"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    install = [environment / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
    install += [f"--constraint={CHECKOUT / 'constraints.txt'}", CHECKOUT / "examples/domain"]
    subprocess.run(
        [*install, wheel if source == "wheel" else f"git+{CHECKOUT.as_uri()}"], check=True
    )

    project, command = Project(tmp_path / "mes études à l'œil"), environment / "bin/paretolab"
    project.call([command, "run", "smoke", "-j2"])
    assert project.scores() == smoke.scores()
    assert {made["provenance"]["commit"] for made in project.manifests().values()} == {None}
    for study in smoke.studies():
        assert {run.info.status for run in project.mlflow_runs(study).values()} == {"FINISHED"}

    project.call([command, "init", "new", "--domain", "beam"])
    planned = project.call([command, "run", "new/config.yaml", "-d", "new", "--", "-n"]).stdout
    assert "train/my-beam/climb/seed-2" in planned


def test_demo_runs_with_no_network(root, project, monkeypatch):
    monkeypatch.delenv("PARETOLAB_DATA", raising=False)
    # Compiled kernels are no download, so they may come from the usual cache.
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(user_cache_path("paretolab") / "numba"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.folder / "cache"))
    project.call(["unshare", "--net", *project.paretolab_command("run", "-j2")])
    studies = [study["name"] for study in read_yaml(DEMO)["studies"]]
    assert project.studies() == sorted(studies)
    for study in studies:
        assert {run.info.status for run in project.mlflow_runs(study).values()} == {"FINISHED"}
