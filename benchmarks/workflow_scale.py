"""How planning and syncing grow with the number of runs: python benchmarks/workflow_scale.py

With a working directory as its argument, it times the check of that folder's results instead.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path

import yaml

from paretolab.pipeline.planning.provenance import provenance
from paretolab.pipeline.workdir.review import Review
from paretolab.pipeline.workdir.saved_plans import plans_by_study
from paretolab.storage.journal import open_journal
from paretolab.storage.layout import RESULTS, Job
from paretolab.storage.records import Start
from paretolab.storage.set_aside import size_of
from paretolab.tracking.store import ARTIFACTS
from paretolab.tracking.sync import sync

SIZES = (100, 1000)
DRY_SIZES = (1000, 10_000)
STEPS = 50


def dry_run_s(runs: int, *options: str) -> float:
    problem = {"kind": "multiplier", "bits": 8}
    study = {"name": "many", "domain": "circuit", "problem": problem, "methods": ["dqn"]}
    Path("config.yaml").write_text(
        yaml.safe_dump({"studies": [study | {"seeds": list(range(runs))}]})
    )
    command = [Path(sys.executable).with_name("paretolab"), "run", "config.yaml"]
    command += [*options, "--", "-n"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    planned = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert planned.count(": train/many/") == runs
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def write_journals(runs: int) -> None:
    made = provenance()
    settings = {"algorithm": "dqn", "study": {}, "method": {f"key{i}": i for i in range(20)}}
    for seed in range(runs):
        job = Job.of_run("many", "dqn", seed)
        start = Start(
            job=job.key,
            id=uuid.uuid4().hex,
            fingerprint="",
            settings=settings,
            input_files={},
            input_jobs={},
            provenance=made,
            started=datetime.now(UTC),
        )
        journal, _ = open_journal(job, start)
        for step in range(STEPS):
            journal.log(step, {"loss": 1 / (step + 1), "return": step})
        journal.end("killed")


def sync_s(expected: int) -> float:
    before = time.process_time()
    assert sync() == expected
    return time.process_time() - before


def checking(folder: str) -> None:
    """A rerun reviews the results once, and reading their content is most of that."""
    with chdir(folder):
        for plan in {id(plan): plan for plan in plans_by_study().values()}.values():
            before = time.perf_counter()
            settled = len(Review(plan).settled)
            size_mb = (size_of(RESULTS) + size_of(ARTIFACTS)) / 1e6
            seconds = time.perf_counter() - before
            print(f"{settled} finished jobs and {size_mb:.0f} MB are checked in {seconds:.2f} s")


def main() -> None:
    if sys.argv[1:]:
        checking(sys.argv[1])
        return
    with tempfile.TemporaryDirectory() as scratch:
        print("Processor seconds\n\n| runs | dry run | with the Slurm profile |\n|---|---|---|")
        with chdir(scratch):
            for runs in DRY_SIZES:
                local, cluster = dry_run_s(runs), dry_run_s(runs, "--profile=slurm")
                print(f"| {runs:,} | {local:.1f} | {cluster:.1f} |", flush=True)
            sync()  # importing MLflow and making its database cost the same for any number of runs
        print("\n| runs | first sync | sync with no change |\n|---|---|---|")
        for runs in SIZES:
            folder = Path(scratch, str(runs))
            folder.mkdir()
            shutil.copy(Path(scratch, "mlflow.db"), folder)
            with chdir(folder):
                write_journals(runs)
                print(f"| {runs:,} | {sync_s(runs):.1f} | {sync_s(0):.1f} |")


if __name__ == "__main__":
    main()
