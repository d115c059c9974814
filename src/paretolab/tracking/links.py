"""A page of links to a study's MLflow runs, which its report points to.

The report cannot hold them itself: it is written before the last sync, and a rebuilt store gives
every run a new address.
"""

from collections.abc import Mapping
from contextlib import suppress
from html import escape

from paretolab.errors import InputError
from paretolab.io.files import write_text
from paretolab.storage.layout import MLFLOW_LINKS, RESULTS, STATE
from paretolab.storage.records import Record
from paretolab.tracking.store import server_address

HOST = "127.0.0.1"
UI_PORT = STATE / "ui.json"


class UiPort(Record):
    """Where `paretolab ui` last listened."""

    port: int = 5000


def runs_page(address: str, experiment_id: str, run_id: str = "") -> str:
    """The UI opens in its mode for language models, which hides runs, unless the link says."""
    page = f"{address}/#/experiments/{experiment_id}/runs/{run_id}".rstrip("/")
    return f"{page}?workflowType=machine_learning"


def write_links(study: str, experiment_id: str, run_ids: Mapping[str, str]) -> None:
    """`run_ids` holds MLflow's id of each `<method>/seed-<k>`."""
    ui = UiPort()
    with suppress(InputError):
        ui = UiPort.find(UI_PORT) or ui
    server = server_address()
    address = server or f"http://{HOST}:{ui.port}"
    items = (
        f'<li id="{escape(name)}"><a href="{escape(runs_page(address, experiment_id, run))}">'
        f"{escape(name)}</a></li>"
        for name, run in {"All runs": "", **run_ids}.items()
    )
    command = "paretolab ui" + f" --port {ui.port}" * (ui != UiPort())
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<link rel="icon" href="data:,"><title>{escape(study)} in MLflow</title>',
        "<style>body { font: 16px/1.7 system-ui, sans-serif; margin: 1.5rem }",
        ":target { font-weight: bold }</style>",
        f'<a href="report.html">Report</a><h1>{escape(study)} in MLflow</h1>',
        "" if server else f"<p>These open while <code>{command}</code> runs.</p>",
        "<ul>",
        *items,
        "</ul></html>\n",
    ]
    path, text = RESULTS / study / MLFLOW_LINKS, "\n".join(lines)
    if path.parent.is_dir() and not (path.exists() and path.read_bytes() == text.encode()):
        write_text(path, text)
