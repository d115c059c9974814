"""Mistakes end in one message, and crashes are recorded without stopping the other runs."""

import pytest


def test_crashes_show_as_failed_and_other_runs_finish(tracked):
    troubles = ("exception", "segfault", "kill", "none")
    methods = [{"name": name, "algorithm": "walk", "trouble": name} for name in troubles]
    tracked.configure(methods, full=False, tracking="at_end")
    said = tracked.paretolab("run", "config.yaml", "-j2", status=1).stderr.splitlines()
    log = tracked.folder / "logs/train/toy/exception/seed-0.log"
    assert len(said) == 3
    assert said[0] == (
        f"train/toy/exception/seed-0 failed: RuntimeError: the walker tripped. See {log}."
    )
    assert "Traceback" in log.read_text()
    assert "evaluate/toy/none/seed-0" in tracked.manifests()

    runs = tracked.mlflow_runs()
    statuses = [runs[f"{name}/seed-0"].info.status for name in troubles]
    assert statuses == ["FAILED", "FAILED", "KILLED", "FINISHED"]
    crashed = runs["exception/seed-0"]
    assert crashed.data.tags["error"] == "train: RuntimeError: the walker tripped"
    assert len(tracked.client().get_metric_history(crashed.info.run_id, "error")) == 5


@pytest.mark.slow
def test_damaged_input_is_one_message_from_either_command(project):
    (project.folder / "numbers.txt").write_text("1 two 3")
    project.configure(["walk"], numbers="numbers.txt")
    message = "numbers.txt, line 1: this is not a number. Correct it.\n"
    assert project.paretolab("run", "config.yaml", status=2).stderr == message
    assert project.snakemake("-j1", status=1).stderr.count(message) == 1


def test_misspelt_setting_stops_either_command_before_any_job(project):
    project.configure(["stay", {"name": "walk", "learing_rate": 1}])
    message = (
        "config.yaml, studies[0].methods[1]: unknown setting 'learing_rate'. "
        "Did you mean 'learning_rate'?\n"
    )
    assert project.paretolab("run", "config.yaml", status=2).stderr == message
    assert project.snakemake("-j1", status=2).stderr.endswith(message)
    assert not (project.folder / "results").exists()


def test_snakemakes_linter_advises_only_conda_or_containers(project):
    project.configure(["stay"])
    done = project.snakemake("--lint", status=1)
    advice = {line.strip() for line in (done.stdout + done.stderr).splitlines() if " * " in line}
    assert advice == {"* Specify a conda environment or container for each rule.:"}
