"""Long random stories: many without Snakemake, and some through the command itself."""

import os
import signal
import subprocess

import pytest
from mishaps import Story


def run_command(project):
    command = project.paretolab_command("run", "config.yaml")
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert "Traceback" not in done.stdout + done.stderr
    return done.returncode, done.stdout + done.stderr


def kill_command(project, rng):
    with project.start(project.paretolab_command("run", "config.yaml")) as process:
        lines = [process.stdout.readline() for _ in range(rng.randint(1, 6))]
        os.killpg(process.pid, signal.SIGKILL)
    return lines[-1]


@pytest.mark.parametrize("seed", range(2, 22))
def test_many_stories(seed, tmp_path, _empty_database):
    Story(seed, tmp_path, _empty_database).tell(8)


@pytest.mark.parametrize("seed", range(100, 102))
def test_stories_through_the_command(seed, tmp_path, _empty_database):
    Story(seed, tmp_path, _empty_database, run_command, kill_command).tell(8)
