"""Folders as users really have them: copied, read-only, and with their own files inside."""

import os
import shutil
import socket
import subprocess

import pytest
from project import Project, listening, wait_for


def test_copy_with_new_file_times_has_nothing_to_do(finished, tmp_path):
    copy = Project(tmp_path / "new")
    shown = (path for path in finished.folder.iterdir() if not path.name.startswith("."))
    subprocess.run(["cp", "-r", *shown, copy.folder], check=True)
    for age, manifest in enumerate(sorted(copy.folder.rglob("*.json"), reverse=True)):
        os.utime(manifest, (2e9 - 100 * age,) * 2)  # each run is newer than its evaluation
    assert "Nothing to be done" in copy.snakemake("-n").stdout


@pytest.mark.slow
def test_undone_rename_is_no_work_and_the_users_paper_stays(finished, tmp_path):
    """Also with the folder named from outside, as by `-d`."""
    before, outside = finished.ids(), Project(tmp_path)
    (paper := finished.folder / "results/toy/paper/main.tex").write_text("my paper")
    arguments = ("run", finished.config, "-d", finished.folder.name)
    finished.edit(methods=[{"name": "stroll", "algorithm": "walk"}], seeds=[0])
    planned = outside.paretolab(*arguments, "--", "-n").stdout
    assert "1 run(s) finished earlier" in planned
    assert [stage in planned for stage in (": train/", ": evaluate/", ": collect/")] == [0, 0, 1]
    assert finished.ids() == before

    said = outside.paretolab(*arguments).stdout
    assert [line.split()[1] for line in said.splitlines() if line[0] == "["][:2] == [
        "collect/toy",
        "pareto/toy",
    ]
    assert finished.ids()["train/toy/stroll/seed-0"] == before["train/toy/walk/seed-0"]
    assert paper.read_text() == "my paper"
    assert outside.paretolab("status", "-d", finished.folder).stdout.splitlines() == [
        "No workflow is running.",
        "toy: 1 of 1 runs finished. Its report is up to date.",
    ]

    finished.edit(methods=[{"name": "stroll", "algorithm": "walk", "steps": 6}])
    finished.snakemake("-j1", "--until=train")
    finished.edit(methods=[{"name": "stroll", "algorithm": "walk"}])
    assert "Everything is up to date." in outside.paretolab(*arguments).stdout
    assert finished.ids()["train/toy/stroll/seed-0"] == before["train/toy/walk/seed-0"]


@pytest.mark.slow
def test_snakemakes_own_report_shows_the_figures(finished):
    shutil.rmtree(finished.folder / "state/figures")
    finished.snakemake("--report=all.html")
    assert "front.png" in (finished.folder / "all.html").read_text()


@pytest.fixture
def read_only(finished):
    """What to put before a command, so that the permissions bind root too."""
    subprocess.run(["chmod", "-R", "a-w", finished.folder], check=True)
    yield ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    subprocess.run(["chmod", "-R", "u+w", finished.folder], check=True)


@pytest.mark.slow
def test_read_only_folder_can_be_looked_at_and_is_otherwise_one_message(finished, read_only):
    def call(*arguments, status=0):
        done = finished.call([*read_only, *finished.paretolab_command(*arguments)], status)
        return done.stdout + done.stderr

    assert "4 of 4 runs finished" in call("status")
    assert "nothing to remove" in call("clean", "-n")
    for arguments in (["run", "config.yaml"], ["sync"], ["clean", "--yes"]):
        assert call(*arguments, status=2).startswith(f"{finished.folder}: this folder is read-only")

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with finished.start([*read_only, *finished.paretolab_command("ui", f"--port={port}")]) as ui:
        try:
            wait_for(lambda: listening(port), ui)
            from mlflow import MlflowClient

            assert len(MlflowClient(f"http://127.0.0.1:{port}").search_runs(["1"])) == 4
        finally:
            os.killpg(ui.pid, 9)
        assert "as they were last synced" in ui.stdout.read()
