"""The one-node Slurm cluster that `.ci/slurm` starts."""

import subprocess
from pathlib import Path

CONF = Path("/etc/slurm/slurm.conf")


def is_running():
    return CONF.is_file() and "ClusterName=paretolab-test" in CONF.read_text().splitlines()


def jobs(folder):
    """Slurm's record of each job that was submitted from `folder`, oldest first."""
    fields = {"id": "%i", "state": "%T", "comment": "%k", "memory": "%m", "time": "%l"}
    fields["folder"] = "%Z"
    command = ["squeue", "--noheader", "--states=all", f"--format={'|'.join(fields.values())}"]
    lines = subprocess.check_output([*command, "--sort=i"], text=True).splitlines()
    found = (dict(zip(fields, line.split("|"), strict=True)) for line in lines)
    return [job for job in found if job["folder"] == str(folder)]
