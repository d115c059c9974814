"""The `paretolab` command. Commands import their work when called, so that help is quick."""

import sys

import typer

from paretolab.cli import design, logs, ope, workflow
from paretolab.study.errors import InputError, WorkflowFailed

app = typer.Typer(
    help="Repeatable reinforcement-learning studies, as one Snakemake workflow logged to MLflow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (workflow.run, workflow.ui, workflow.sync, logs.inspect, logs.convert):
    app.command()(command)
app.command()(ope.ope)
app.command()(ope.convert_weights)
app.add_typer(design.app, name="design")


def main() -> None:
    try:
        app()
    except (InputError, WorkflowFailed) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
