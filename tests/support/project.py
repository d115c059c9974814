"""A working directory in which tests run the product as a user would."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "config.yaml"
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "toy.py").exists():
            shutil.copy(Path(__file__).with_name("toy.py"), folder)

    def configure(self, methods, tracking="none", checkpoint_interval_s=60, **settings):
        study = {"name": "toy", "domain": "toy:Toy", "methods": methods, **settings}
        shared = {"tracking": tracking, "checkpoint_interval_s": checkpoint_interval_s}
        self.config.write_text(yaml.safe_dump({**shared, "studies": [study]}))

    def edit(self, **settings):
        config = yaml.safe_load(self.config.read_text())
        config["tracking"] = settings.pop("tracking", "none")
        config["studies"][0] |= settings
        self.config.write_text(yaml.safe_dump(config))

    def snakemake_command(self, *arguments):
        files = [f"--snakefile={CHECKOUT / 'Snakefile'}", f"--configfile={self.config}"]
        return [Path(sys.executable).with_name("snakemake"), *files, *arguments]

    def paretolab_command(self, *arguments):
        return [Path(sys.executable).with_name("paretolab"), *arguments]

    def snakemake(self, *arguments, status=0):
        return self.call(self.snakemake_command(*arguments), status)

    def paretolab(self, *arguments, status=0):
        return self.call(self.paretolab_command(*arguments), status)

    def call(self, command, status=0):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr
        return done

    def start(self, command):
        return subprocess.Popen(
            command,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A suite that was started in the background has inherited deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def table(self, name, study="toy"):
        with (self.folder / "results" / study / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def studies(self):
        return sorted(path.parent.name for path in self.folder.glob("results/*/report.html"))

    def scores(self):
        """The text of every study's tables of scores."""
        names = ("evaluation.csv", "ope.csv", "summary.csv", "pareto/hypervolume.csv")
        paths = (path for name in names for path in self.folder.glob(f"results/*/{name}"))
        found = {path.relative_to(self.folder): path.read_text() for path in paths}
        assert found
        return found

    def manifests(self):
        """Every job's manifest, by its key."""
        found = [json.loads(p.read_text()) for p in (self.folder / "results").rglob("*.json")]
        return {m["job"]: m for m in found if isinstance(m, dict) and "fingerprint" in m}

    def ids(self, stage="train"):
        """Those of the results in place, by job key. Each fresh start has a new one."""
        return {key: m["id"] for key, m in self.manifests().items() if key.startswith(stage)}

    def holds(self, text):
        """Whether any file here has this content."""
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return any(f.stat().st_size == len(text) and f.read_bytes() == text.encode() for f in files)

    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(f"sqlite:///{self.folder / 'mlflow.db'}")

    def mlflow_runs(self, study="toy"):
        """The runs that are not superseded, by name."""
        client = self.client()
        runs = client.search_runs([client.get_experiment_by_name(study).experiment_id])
        current = [run for run in runs if "superseded" not in run.data.tags]
        by_name = {run.info.run_name: run for run in current}
        assert len(by_name) == len(current)
        return by_name


def listening(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{port}/health") as response:
            return response.status == 200
    except OSError:
        return False


def wait_for(condition, process):
    """Wait as long as `process` lives, with a limit that only a hang reaches."""
    for _ in range(6000):
        if found := condition():
            return found
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    raise TimeoutError
