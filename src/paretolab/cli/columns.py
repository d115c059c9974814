"""The option that every command which reads a user's table shares."""

from typing import Annotated

import typer

ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="FILE.yaml",
        help="Maps each role to the table's own heading, and may give time_format.",
    ),
]
