import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request

import pytest
from project import wait_for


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


def test_ui_serves_the_study(finished):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "Choose another" in finished.paretolab("ui", "--port", port, status=2).stderr
    address = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=toy"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def experiment():
        try:
            with opener.open(address) as response:
                return json.load(response)["experiment"]
        except OSError:
            return None

    with finished.start(finished.paretolab_command("ui", "--port", port)) as server:
        try:
            found = wait_for(experiment, server)
        finally:
            os.killpg(server.pid, signal.SIGINT)
    assert found["artifact_location"] == (finished.folder / "mlartifacts/toy").as_uri()
