"""Serving MLflow's own UI for a folder's runs."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from paretolab.errors import InputError
from paretolab.storage.layout import runs_on_disk
from paretolab.tracking.store import chosen_uri, tracking_uri
from paretolab.tracking.sync import sync_directory

HOST = "127.0.0.1"


def serve(directory: Path, port: int, say: Callable[[str], None]) -> None:
    """Sync, then become the server. If the runs go to a server already, only sync."""
    if (chosen_uri() or "").startswith(("http:", "https:")):
        say(sync_directory(directory))
        say("That server shows them itself: open its address.")
        return
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port}: {reason}. Choose another with --port.") from None
    say(sync_directory(directory))
    os.chdir(directory)
    say(f"Starting MLflow at http://{HOST}:{port}. Ctrl-C stops it.")
    for study, page in _study_pages().items():
        say(f"  {study}: http://{HOST}:{port}/{page}")
    # Its job runner starts several more processes, for features that these runs do not use.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers=1"]
    command += [f"--backend-store-uri={tracking_uri()}", f"--host={HOST}", f"--port={port}"]
    os.execv(sys.executable, [*command, "--uvicorn-opts=--log-level warning"])


def _study_pages() -> dict[str, str]:
    """The UI opens in its mode for language models, which hides runs, unless the address says."""
    from mlflow import MlflowClient

    studies = {run.study for run in runs_on_disk()}
    return {
        found.name: f"#/experiments/{found.experiment_id}/runs?workflowType=machine_learning"
        for found in MlflowClient(tracking_uri()).search_experiments(order_by=["name"])
        if found.name in studies
    }
