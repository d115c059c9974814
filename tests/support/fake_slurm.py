"""Slurm's commands, for what one node cannot show. `install` puts them first on the path.

No job is run. Each gets the next of the states in script.json, or is refused.
"""

import json
import os
import sys
from pathlib import Path

LIVE = ("PENDING", "RUNNING", "SPECIAL_EXIT", "REQUEUE_HOLD")


def install(folder, monkeypatch, **script):
    """Return a function for the calls so far."""
    folder.mkdir()
    (folder / "script.json").write_text(json.dumps({"jobs": [], "states": [], **script}))
    for name in ("sbatch", "squeue", "sacct", "scancel", "sinfo", "scontrol", "sacctmgr", "srun"):
        (folder / name).write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" "$0" "$@"\n'
        )
        (folder / name).chmod(0o755)
    (folder / "calls").touch()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def calls(name):
        found = map(json.loads, (folder / "calls").read_text().splitlines())
        return [" ".join(call[1:]) for call in found if call[0] == name]

    return calls


def _option(words, name):
    words = [part for word in words for part in word.split("=", 1)]
    return words[words.index(name) + 1] if name in words else ""


def _main(command, *words):
    folder, name = Path(command).parent, Path(command).name
    with (folder / "calls").open("a") as calls:
        calls.write(json.dumps([name, *words]) + "\n")
    script = json.loads((folder / "script.json").read_text())
    cluster = _option(words, "--clusters")
    jobs = [job for job in script["jobs"] if cluster in (job["cluster"], "all")]
    if name == "sbatch":
        if "refusal" in script:
            sys.exit(f"sbatch: error: {script['refusal']}")
        number = str(len(script["jobs"]) + 1)
        state, job_name = script["states"].pop(0), _option(words, "--job-name")
        script["jobs"].append({"id": number, "state": state, "cluster": cluster, "name": job_name})
        print(number)
    elif name == "scancel":
        for job in jobs:
            job["state"] = "CANCELLED" if job["id"] in words else job["state"]
    elif name == "squeue" and "--states=all" not in words:
        print(*[f"CLUSTER: {cluster}"] * bool(cluster))
        print(*(f"{job['id']} {job['name']}" for job in jobs if job["state"] in LIVE), sep="\n")
    elif name in ("squeue", "sacct") and "--name" in words:
        print(*(f"{job['id']}|{job['state']}" for job in jobs), sep="\n")
    elif name == "sinfo":
        print("PARTITION\nmain*")
    elif name == "scontrol":
        print("MinJobAge = 600 sec\nMaxArraySize = 1001")
    if name in ("sbatch", "scancel"):
        (folder / "next.json").write_text(json.dumps(script))
        (folder / "next.json").replace(folder / "script.json")


if __name__ == "__main__":
    _main(*sys.argv[1:])
