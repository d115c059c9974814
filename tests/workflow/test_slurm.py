"""One tiny study on a real Slurm. tests/acceptance/test_slurm.py has the rest."""

import shutil

import cluster
from project import Project, wait_for


def test_pre_empted_job_is_retried_with_more_resources_and_resumes(slurm, finished, tmp_path):
    project = Project(tmp_path / "é work's")
    walk = {"name": "walk", "trouble": "pause", "mem_mb": 700, "runtime": 7}
    project.configure([walk], full=False, checkpoint_interval_s=0)
    shutil.copytree(finished.folder / "results/toy/dataset", project.folder / "results/toy/dataset")

    profile = cluster.quick_profile("slurm-no-accounting", tmp_path)
    with project.start(project.paretolab_command("run", "config.yaml", profile)) as process:
        try:
            wait_for((project.folder / "state/cache/paused").exists, process)
            cluster.pre_empt(project.folder)
            said = process.communicate(timeout=600)[0]
        finally:
            process.terminate()
    assert process.returncode == 0, said

    first, second, evaluation, summaries = cluster.jobs(project.folder)
    assert (first["state"], first["memory"], first["time"]) == ("PREEMPTED", "700M", "7:00")
    assert (second["state"], second["memory"], second["time"]) == ("COMPLETED", "1400M", "14:00")
    assert evaluation["comment"].startswith("rule_evaluate")
    assert summaries["comment"].startswith("rule_summaries")
    assert int((project.folder / "state/cache/resumed").read_text()) >= 4
    key = "train/toy/walk/seed-0"
    assert project.manifests()[key]["files"] == finished.manifests()[key]["files"]
    assert not (project.folder / "state/workflow.json").exists()
