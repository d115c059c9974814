"""What an MLflow store shows of a project's runs."""

from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from paretolab.io.files import file_hash


def curve(project, run):
    history = project.client().get_metric_history(run.info.run_id, "error")
    return sorted((point.step, point.value) for point in history)


def artifacts(run):
    """The hash of each, by its path."""
    folder = Path(url2pathname(urlsplit(run.info.artifact_uri).path))
    return {str(p.relative_to(folder)): file_hash(p) for p in folder.rglob("*") if p.is_file()}


def record(project, study="toy"):
    """All that two folders with the same results must agree on, by the name of the run."""
    return {
        name: {
            "status": run.info.status,
            "params": run.data.params,
            "scores": run.data.metrics,
            "curve": curve(project, run),
            "artifacts": artifacts(run) | {"run.json": ""},
            "datasets": sorted(used.dataset.digest for used in run.inputs.dataset_inputs),
            "tags": {
                k: v for k, v in run.data.tags.items() if k.startswith(("settings.", "error"))
            },
            "notes": run.data.tags.get("mlflow.note.content"),
        }
        for name, run in project.mlflow_runs(study).items()
    }
