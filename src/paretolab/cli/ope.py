"""The commands that value a policy from logs, and that rewrite its weights."""

from pathlib import Path
from typing import Annotated

import typer

from paretolab.errors import InputError, suggestion
from paretolab.io.sources import locate
from paretolab.ope.choices import ESTIMATORS, MAX_HORIZON


def ope(
    logs: Annotated[
        list[str], typer.Argument(metavar="LOG...", help="One log or several, in any format.")
    ],
    policy: Annotated[
        str | None,
        typer.Option(
            help="Saved weights, the folder of a run or a study, 'uniform' or 'steering'. By "
            "default the policy in the table's target_prob columns."
        ),
    ] = None,
    gamma: Annotated[float, typer.Option(help="The discount, from 0 to 1.")] = 0.99,
    horizon: Annotated[
        int | None,
        typer.Option(
            min=1, max=MAX_HORIZON, help="Steps that count. By default the longest episode."
        ),
    ] = None,
    estimator: Annotated[
        list[str] | None,
        typer.Option(help=f"Run only this one; may be repeated. Of: {', '.join(ESTIMATORS)}."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Gradient steps for the networks of fqe and model.")
    ] = None,
    swimmer: Annotated[
        bool, typer.Option("--swimmer", help="Apply the swimmer's features and mask.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the fits and the intervals.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Estimate a policy's return from logs, without running it."""
    from paretolab.ope.settings import EstimationSettings

    if not 0 <= gamma <= 1:
        raise InputError(f"--gamma is {gamma:g}, but it must be from 0 to 1.")
    for name in estimator or ():
        if name not in ESTIMATORS:
            raise InputError(f"There is no estimator '{name}'. {suggestion(name, ESTIMATORS)}")
    fits = {"steps": steps} if steps else {}
    settings = EstimationSettings.model_validate(
        {"estimators": estimator or ESTIMATORS, "fqe": fits, "model": fits}
    )
    paths = [locate(log) for log in logs]

    from rich.console import Console
    from threadpoolctl import threadpool_limits

    from paretolab.offline.estimation.single_policy import as_text, assess_on_logs

    # More threads only slow networks this small, and would change the last digits.
    with threadpool_limits(1), Console(stderr=True).status("Reading and estimating"):
        found = assess_on_logs(
            paths, policy, settings, discount=gamma, horizon=horizon, swimmer=swimmer, seed=seed
        )
    typer.echo(found.model_dump_json(indent=1, exclude_none=True) if as_json else as_text(found))


def convert_weights(
    weights: Annotated[str, typer.Argument(help="A policy's .safetensors, or a torch state dict.")],
    out: Annotated[Path, typer.Argument(help="The file to write: .pth, .pt or .safetensors.")],
    critic: Annotated[
        int | None, typer.Option(min=1, max=2, help="Write this critic instead of the actor.")
    ] = None,
) -> None:
    """Convert weights to or from the published layout."""
    from paretolab.offline.policies import published_layout as published_weights

    for note in published_weights.convert_weights(locate(weights), out, critic):
        typer.echo(f"Note: {note}", err=True)
    typer.echo(f"Wrote {out}")
