"""The commands that look into a log of transitions and rewrite it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from paretolab.io.sources import locate

LogArgument = Annotated[
    str,
    typer.Argument(
        metavar="LOG",
        help="A buffer file, OPE sequence file, state log, CSV or Parquet table, or a public name.",
    ),
]


def inspect(
    log: LogArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check a log, and count what it holds."""
    from paretolab.offline.logs.files import read_log
    from paretolab.offline.logs.summary import as_text, summarise

    summary = summarise(read_log(locate(log)))
    typer.echo(json.dumps(summary, indent=1) if as_json else as_text(summary))


def convert(
    log: LogArgument,
    out: Annotated[Path, typer.Argument(help="The file to write: .txt, .csv or .parquet.")],
) -> None:
    """Write a log again in another format. OUT's extension chooses a buffer file or a table."""
    from paretolab.offline.logs.files import convert_log

    for note in convert_log(locate(log), out):
        typer.echo(f"Note: {note}", err=True)
    typer.echo(f"Wrote {out}")
