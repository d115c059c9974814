"""How planning and syncing grow with the number of runs: python benchmarks/workflow_scale.py"""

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
from paretolab.storage.journal import open_journal
from paretolab.storage.layout import Job
from paretolab.storage.records import Start
from paretolab.tracking.sync import sync

SIZES = (100, 1000)
STEPS = 50


def dry_run_s(runs: int) -> float:
    problem = {"kind": "multiplier", "bits": 8}
    study = {"name": "many", "domain": "circuit", "problem": problem, "methods": ["dqn"]}
    Path("config.yaml").write_text(
        yaml.safe_dump({"studies": [study | {"seeds": list(range(runs))}]})
    )
    command = [Path(sys.executable).with_name("paretolab"), "run", "config.yaml", "--", "-n"]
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
        journal.end("finished")


def sync_s(expected: int) -> float:
    before = time.process_time()
    assert sync() == expected
    return time.process_time() - before


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # Importing MLflow and making its database cost the same for any number of runs.
        with chdir(scratch):
            sync()
        print("Processor seconds\n\n| runs | dry run | first sync | sync with no change |")
        print("|---|---|---|---|")
        for runs in SIZES:
            folder = Path(scratch, str(runs))
            folder.mkdir()
            shutil.copy(Path(scratch, "mlflow.db"), folder)
            with chdir(folder):
                planning = dry_run_s(runs)
                write_journals(runs)
                print(f"| {runs:,} | {planning:.1f} | {sync_s(runs):.1f} | {sync_s(0):.1f} |")


if __name__ == "__main__":
    main()
