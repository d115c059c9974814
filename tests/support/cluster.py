"""The one-node Slurm cluster that `.ci/slurm` starts."""

import subprocess
from pathlib import Path

import yaml

from paretolab.pipeline.packaged import PROFILES

CONF = Path("/etc/slurm/slurm.conf")
CONTROLLER = Path("/var/lib/paretolab-test/slurmctld.process")


def is_running():
    if not (CONF.is_file() and "ClusterName=paretolab-test" in CONF.read_text().splitlines()):
        return False
    # A killed run of the tests leaves its files behind.
    pid = CONTROLLER.read_text().strip() if CONTROLLER.is_file() else "0"
    name = Path("/proc", pid, "comm")
    return name.is_file() and name.read_text() == "slurmctld\n"


def quick_profile(name, folder, **changes):
    """A copy of a packaged profile that looks at the queue sooner."""
    profile = yaml.safe_load((PROFILES / name / "config.yaml").read_text())
    profile |= {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1}
    path = folder / "profile.yaml"
    path.write_text(yaml.safe_dump(profile | changes))
    return f"--profile={path}"


def pre_empt(folder):
    """A more urgent job takes the whole node, for a moment."""
    command = ["sbatch", "--partition=urgent", "--cpus-per-task=2", "--mem=100", "--wrap=true"]
    subprocess.run([*command, "--output=/dev/null", f"--chdir={folder.parent}"], check=True)


def jobs(folder):
    """Slurm's record of each job that was submitted from `folder`, oldest first."""
    fields = {"id": "%i", "state": "%T", "comment": "%k", "memory": "%m", "time": "%l"}
    fields["folder"] = "%Z"
    command = ["squeue", "--noheader", "--states=all", f"--format={'|'.join(fields.values())}"]
    lines = subprocess.check_output([*command, "--sort=i"], text=True).splitlines()
    found = (dict(zip(fields, line.split("|"), strict=True)) for line in lines)
    return [job for job in found if job["folder"] == str(folder)]
