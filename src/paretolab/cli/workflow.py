"""The commands that run studies and show them in MLflow."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Directory = Annotated[
    Path, typer.Option("--directory", "-d", help="The folder that holds the results.")
]
Cores = Annotated[
    int | None, typer.Option("--cores", "-j", min=1, help="Cores to use. The default is all.")
]


@contextmanager
def stopping_politely() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command resumes.", err=True)
        raise typer.Exit(130) from None


def run(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CONFIG] [-- SNAKEMAKE ARGS]",
            help="A config file or a packaged config such as 'smoke'. The default is the demo.",
        ),
    ] = None,
    cores: Cores = None,
    directory: Directory = Path(),
    profile: Annotated[
        str | None,
        typer.Option(
            help="Run on a cluster: 'slurm', 'slurm-no-accounting', or a Snakemake profile's "
            "folder. Then -j is the most jobs at once."
        ),
    ] = None,
    rerun_changed_code: Annotated[
        bool,
        typer.Option("--rerun-changed-code", help="Redo the results that other source code made."),
    ] = False,
) -> None:
    """Run a config's studies, or what is left of them."""
    from paretolab.pipeline.packaged import DEMO, find_config
    from paretolab.pipeline.run import run_workflow

    rest = list(arguments or [])
    config = find_config(rest.pop(0)) if rest and not rest[0].startswith("-") else DEMO
    with stopping_politely():
        report = run_workflow(
            config,
            directory,
            cores,
            rest,
            typer.echo,
            profile=profile,
            rerun_changed_code=rerun_changed_code,
        )
    if report.exists():
        typer.echo(f"Report: {report}")


def sync(directory: Directory = Path()) -> None:
    """Carry journals and results into MLflow."""
    from paretolab.tracking.sync import sync_directory

    typer.echo(sync_directory(directory))


def ui(
    directory: Directory = Path(),
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
) -> None:
    """Sync, then serve the MLflow UI on this machine."""
    from paretolab.tracking.ui import serve

    serve(directory, port, typer.echo)
