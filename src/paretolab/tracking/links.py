"""A page of links to a study's MLflow runs, which its report points to.

The report cannot hold them itself: it is written before the last sync, and a rebuilt store gives
every run a new address.
"""

from collections.abc import Mapping
from html import escape

from paretolab.io.files import write_text
from paretolab.storage.layout import MLFLOW_LINKS, RESULTS
from paretolab.tracking.store import chosen_uri, without_password

_LOCAL_UI = "http://127.0.0.1:5000"


def write_links(study: str, experiment_id: str, run_ids: Mapping[str, str]) -> None:
    """`run_ids` holds MLflow's id of each `<method>/seed-<k>`."""
    chosen = without_password(chosen_uri() or "").rstrip("/")
    served = chosen.startswith(("http:", "https:"))
    base = f"{chosen if served else _LOCAL_UI}/#/experiments/{experiment_id}/runs"
    links = {"All runs": base} | {name: f"{base}/{run}" for name, run in run_ids.items()}
    items = (
        f'<li id="{escape(name)}"><a href="{escape(address)}?workflowType=machine_learning">'
        f"{escape(name)}</a></li>"
        for name, address in links.items()
    )
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<link rel="icon" href="data:,"><title>{escape(study)} in MLflow</title>',
        "<style>body { font: 16px/1.7 system-ui, sans-serif; margin: 1.5rem }",
        ":target { font-weight: bold }</style>",
        f'<a href="report.html">Report</a><h1>{escape(study)} in MLflow</h1>',
        ""
        if served
        else "<p>These open while <code>paretolab ui</code> runs on its usual port.</p>",
        "<ul>",
        *items,
        "</ul></html>\n",
    ]
    path, text = RESULTS / study / MLFLOW_LINKS, "\n".join(lines)
    if path.parent.is_dir() and not (path.exists() and path.read_text("utf-8") == text):
        write_text(path, text)
