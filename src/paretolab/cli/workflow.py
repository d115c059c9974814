"""The commands that run studies, look after their folder and show them in MLflow."""

import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from paretolab.errors import InputError, WorkflowFailed
from paretolab.io.files import user_path

Directory = Annotated[
    Path,
    typer.Option(
        "--directory", "-d", callback=user_path, help="The folder that holds the results."
    ),
]
Cores = Annotated[
    int | None, typer.Option("--cores", "-j", min=1, help="Cores to use. The default is all.")
]

Config = Annotated[
    str | None,
    typer.Argument(help="A config file or a packaged config. The default is what ran here last."),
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
    estimate: Annotated[
        bool,
        typer.Option(
            "--estimate",
            help="Only time a few steps of each job, and print each study's core-hours and memory.",
        ),
    ] = False,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="JOB",
            help="Run one job, even a finished one, in the foreground, where breakpoint() "
            "works, such as train/STUDY/METHOD/seed-0. What it reads is made first.",
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Replace a key of the config, such as seeds=\\[0] or ppo.steps=1000. Repeat it "
            "for more.",
        ),
    ] = None,
) -> None:
    """Run a config's studies, or what is left of them."""
    from paretolab.cli.progress import showing_progress
    from paretolab.pipeline.packaged import DEMO, find_config
    from paretolab.pipeline.run import run_workflow

    rest = list(arguments or [])
    if rest and not rest[0].startswith("-"):
        config = find_config(rest.pop(0))
    else:
        config = DEMO
        typer.echo("This is the demo. For your own studies: paretolab run CONFIG", err=True)
    if only is not None:
        from paretolab.pipeline.single_job import run_only

        if estimate or profile or rest:
            raise InputError("--only runs a job here. Leave out --estimate, --profile and '--'.")
        with stopping_politely():
            return run_only(
                config, directory, only, overrides or (), typer.echo, rerun_changed_code
            )
    if estimate:
        return _estimate(config, directory, cores, rest, overrides or ())
    with stopping_politely(), showing_progress(directory, wanted=not rest) as say:
        try:
            report = run_workflow(
                config,
                directory,
                cores,
                rest,
                say,
                profile=profile,
                rerun_changed_code=rerun_changed_code,
                overrides=overrides or (),
            )
        except WorkflowFailed:
            if not rest:
                say(f"For a report on the runs that finished: paretolab report{_option(directory)}")
            raise
    if report.exists():
        typer.echo(f"Report: {report}")


def _estimate(
    config: Path, directory: Path, cores: int | None, rest: list[str], overrides: Sequence[str]
) -> None:
    from paretolab.pipeline.estimating.estimate import estimate

    if rest:
        raise InputError(f"--estimate starts no Snakemake, so leave out: {shlex.join(rest)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        typer.echo(estimate(config, directory, cores, partial(typer.echo, err=True), overrides))
    except KeyboardInterrupt:
        raise typer.Exit(130) from None


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be.")],
    domain: Annotated[
        str | None, typer.Option(help="One domain, with all its settings. The default is each.")
    ] = None,
) -> None:
    """Write a commented config to edit."""
    from paretolab.pipeline.starter import write_starter

    path = write_starter(folder, domain)
    config = shlex.quote(str(path) if str(path)[0] != "-" else f"./{path}")
    typer.echo(f"Wrote {path}. Edit it, then: paretolab run {config}{_option(folder)}")


def status(config: Config = None, directory: Directory = Path()) -> None:
    """Show which runs are finished, running or failed."""
    from paretolab.pipeline.workdir.saved_plans import plans_by_study
    from paretolab.pipeline.workdir.status import status_lines

    with _working_in(directory, config) as named:
        typer.echo("\n".join(status_lines(plans_by_study(named))))


def report(config: Config = None, directory: Directory = Path()) -> None:
    """Report on the finished runs, and name the others."""
    from paretolab.pipeline.execution.partial import report_finished
    from paretolab.pipeline.workdir.guards import check_folder
    from paretolab.pipeline.workdir.saved_plans import plans_by_study
    from paretolab.storage.layout import INDEX

    with _working_in(directory, config) as named:
        check_folder()
        report_finished(plans_by_study(named), typer.echo)
        typer.echo(f"Report: {INDEX.absolute()}")


def clean(
    config: Config = None,
    directory: Directory = Path(),
    other_studies: Annotated[
        bool, typer.Option("--other-studies", help="Also the studies that this config lacks.")
    ] = False,
    cache: Annotated[bool, typer.Option("--cache", help="Also the evaluation cache.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only list them.")] = False,
    yes: Annotated[
        bool,
        typer.Option(
            "--yes",
            "-y",
            help="Delete without asking. Outside a terminal, they are otherwise only set aside.",
        ),
    ] = False,
) -> None:
    """Delete what is set aside, and runs that no study has."""
    from paretolab.pipeline.workdir import cleaning

    def answer() -> cleaning.Answer:
        if not (yes or sys.stdin.isatty()):
            return "set aside"
        return "delete" if yes or typer.confirm("Delete these for good?") else "leave"

    with _working_in(directory, config) as named:
        cleaning.clean(named, typer.echo, None if dry_run else answer, other_studies, cache)


@contextmanager
def _working_in(directory: Path, config: str | None) -> Iterator[tuple[object, Path] | None]:
    """Yield the content and the path of the config, if one is named."""
    from paretolab.io.yaml_file import read_yaml
    from paretolab.pipeline.packaged import find_config

    if not directory.is_dir():
        raise InputError(f"{directory}: no such folder. Correct the path.")
    path = find_config(config) if config else None
    named = (read_yaml(path), path.absolute()) if path else None
    with chdir(directory):
        yield named


def _option(directory: Path) -> str:
    return "" if directory == Path() else f" -d {shlex.quote(str(directory))}"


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
