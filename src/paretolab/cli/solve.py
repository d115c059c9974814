"""The command that answers one routing file."""

import json
from typing import Annotated

import typer

from paretolab.errors import InputError
from paretolab.io.files import user_path
from paretolab.io.sources import locate


def solve(
    file: Annotated[
        str,
        typer.Argument(help="A TSPLIB or OPLib file, or a table of x, y or latitude, longitude."),
    ],
    budget: Annotated[
        float | None,
        typer.Option(help="The longest route allowed, for a table with a prize column."),
    ] = None,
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
    source, outs = locate(file), [user_path(name) for name in out or ()]

    from rich.console import Console
    from threadpoolctl import threadpool_limits

    from paretolab.routing.solving import solver, writing
    from paretolab.routing.solving.reading import read_task

    for path in outs:
        writing.check_out(path, source)
    weights = user_path(model) if model else None
    with threadpool_limits(1), Console(stderr=True).status("Solving"):
        task = read_task(source, budget)
        answer = solver.solve(task, weights, use_model=not no_model, use_search=not no_improve)
    for note in answer.notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(
        json.dumps(writing.as_json(task, answer)) if as_json else writing.as_text(task, answer)
    )
    for path in outs:
        writing.write_answer(path, task, answer)
        typer.echo(f"Wrote {path}", err=True)
