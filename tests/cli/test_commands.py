import subprocess
import sys

import pytest


def test_help_imports_nothing_heavy():
    script = "import sys, paretolab.cli.main; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "typer" in modules
    assert not modules & {"numpy", "pydantic", "snakemake", "mlflow", "torch"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "smok"], "smok: no such file or packaged config. Did you mean 'smoke'?"),
        (["run", "absent.yaml"], "absent.yaml: no such file."),
        (["sync"], "there are no runs here."),
        (["sync", "--directory", "absent"], "absent: no such folder."),
    ],
)
def test_mistake_is_one_line(project, arguments, message):
    (line,) = project.paretolab(*arguments, status=2).stderr.splitlines()
    assert message in line


def test_arguments_after_the_dashes_reach_snakemake(project):
    project.configure(["stay"])
    planned = project.paretolab("run", "config.yaml", "--directory", "out", "--", "-n").stdout
    assert "train/toy/stay/seed-0" in planned
    assert not (project.folder / "out/results").exists()
