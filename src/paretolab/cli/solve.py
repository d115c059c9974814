"""The command that answers one routing file."""

import json
from typing import Annotated

import typer

from paretolab.cli.columns import ColumnsOption
from paretolab.errors import InputError


def solve(
    file: Annotated[
        str,
        typer.Argument(help="A TSPLIB or OPLib file, or a table of x, y or latitude, longitude."),
    ],
    budget: Annotated[
        float | None,
        typer.Option(help="The longest route allowed, for a table with a prize column."),
    ] = None,
    columns: ColumnsOption = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="RUN", help="A run's folder or weights, in place of the shipped ones."
        ),
    ] = None,
    no_improve: Annotated[
        bool, typer.Option("--no-improve", help="Give the model's route, without local search.")
    ] = False,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Use local search alone, which starts sooner.")
    ] = False,
    out: Annotated[
        list[str] | None,
        typer.Option(metavar="F", help="Write .tour, .sol, .csv, .json, .png or .svg; may repeat."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find a short tour, or the best route within a budget."""
    if no_model and (no_improve or model):
        other = "--no-improve" if no_improve else "--model"
        raise InputError(f"--no-model and {other} exclude each other. Leave one out.")

    from rich.console import Console

    from paretolab.routing.solving.solution import solve_route

    with Console(stderr=True).status("Solving"):
        solution = solve_route(
            file,
            budget,
            columns,
            model=model,
            use_model=not no_model,
            use_search=not no_improve,
            out=out or (),
        )
    for note in solution.notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(json.dumps(solution.as_json()) if as_json else solution.as_text())
    for path in out or ():
        typer.echo(f"Wrote {path}", err=True)
