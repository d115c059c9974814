"""The commands that design one circuit."""

import math
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from paretolab.cli.workflow import Cores, stopping_politely
from paretolab.errors import InputError
from paretolab.io.files import user_path

app = typer.Typer(help="Design a front of checked netlists.", no_args_is_help=True)


class Effort(StrEnum):
    quick = "quick"
    normal = "normal"
    high = "high"


Out = Annotated[Path, Option(help="The folder for the netlists and the workflow's results.")]
Signed = Annotated[bool, Option("--signed", help="Operands are in two's complement.")]
Library = Annotated[
    list[str] | None,
    Option(
        metavar="NAME|FILE",
        help="generic45 (the default), nangate45, sky130hd or a Liberty file. Can be repeated.",
    ),
]
DontUse = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Cells to leave out. Can be repeated.")
]
Name = Annotated[str | None, Option(help="The Verilog module's name.")]
Driver = Annotated[
    str | None, Option(metavar="CELL", help="Drives each input. Default: the smallest buffer.")
]
Load = Annotated[
    float | None, Option(help="On each output. Default: six inputs of the smallest inverter.")
]
WireLoad = Annotated[
    str | None, Option(metavar="MODEL", help="A wire-load model of the library, or 'none'.")
]
Arrival = Annotated[
    list[str] | None,
    Option(metavar="INPUT=NS", help="Such as a=0.2 or 'x[15:8]=0.3'. Can be repeated."),
]
MaxDelay = Annotated[
    float | None,
    Option(metavar="NS", help="Deliver only netlists this fast, or the fastest if none is."),
]
HowHard = Annotated[Effort, Option(case_sensitive=False, help="How long to refine.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="K", help="Gives another front.")]


@app.command()
def multiplier(
    context: typer.Context,
    bits: Annotated[int, Option(help="Of each operand: 4 to 64.")],
    out: Out,
    signed: Signed = False,
    library: Library = None,
    dont_use: DontUse = None,
    name: Name = None,
    driver: Driver = None,
    load_ff: Load = None,
    wire_load: WireLoad = None,
    arrival: Arrival = None,
    max_delay: MaxDelay = None,
    effort: HowHard = Effort.normal,
    seed: Seed = 0,
    cores: Cores = None,
) -> None:
    """p = a * b, with all its bits."""
    _design(context.params, kind="multiplier")


@app.command()
def adder(
    context: typer.Context,
    operands: Annotated[int, Option(help="2 to 64.")],
    bits: Annotated[int, Option(help="Of each operand: 2 to 64.")],
    out: Out,
    full_width: Annotated[
        bool, Option("--full-width", help="Keep every bit of the sum, not just the lowest BITS.")
    ] = False,
    signed: Signed = False,
    library: Library = None,
    dont_use: DontUse = None,
    name: Name = None,
    driver: Driver = None,
    load_ff: Load = None,
    wire_load: WireLoad = None,
    arrival: Arrival = None,
    max_delay: MaxDelay = None,
    effort: HowHard = Effort.normal,
    seed: Seed = 0,
    cores: Cores = None,
) -> None:
    """s = the sum of the operands that are packed in x."""
    _design(context.params, kind="adder", operands=operands, full_width=full_width)


def _design(options: dict[str, Any], **own: Any) -> None:
    from paretolab.design.run import design

    out, limit_ns = user_path(options["out"]), options["max_delay"]
    if limit_ns is not None and not 0 < limit_ns < math.inf:
        raise InputError(f"--max-delay: give a time in ns above 0, not {limit_ns:g}.")
    problem = _problem(options, own)
    with stopping_politely():
        delivery = design(
            problem,
            out,
            effort=Effort(options["effort"]).value,
            max_delay_ns=limit_ns,
            seed=options["seed"],
            cores=options["cores"],
            say=typer.echo,
        )
    width = len(delivery.front[-1]["file"])
    typer.echo(f"\n{'file':{width}} {'area':>10} {'delay (ns)':>11} {'power (mW)':>11}")
    for row in delivery.front:
        typer.echo("{file:{0}} {area:10.1f} {delay:11.4f} {power:11.4f}".format(width, **row))
    typer.echo("\n".join(["", *delivery.notes, f"Front: {out / 'front.csv'}"]))


def _problem(options: dict[str, Any], own: dict[str, Any]) -> Any:
    from paretolab.circuit.problem import GENERIC_LIBRARY, Multiplier, VectorAdder
    from paretolab.pipeline.planning.validation import validated

    constraints = {key: options[key] for key in ("driver", "load_ff", "wire_load")}
    settings = {
        **own,
        **{key: options[key] for key in ("bits", "signed")},
        "library": options["library"] or GENERIC_LIBRARY,
        "dont_use": options["dont_use"] or (),
        "module": options["name"],
        "constraints": {**constraints, "arrival_ns": _arrivals(options["arrival"] or ())},
    }
    try:
        return validated(Multiplier if own["kind"] == "multiplier" else VectorAdder, settings, "")
    except InputError as error:
        key, why = re.split(r": ", str(error), maxsplit=1)
        key = key.removeprefix(", ").removeprefix("constraints.").partition(".")[0]
        flag = {"module": "name", "arrival_ns": "arrival"}.get(key, key).replace("_", "-")
        raise InputError(f"--{flag}: {why}" if flag else why) from None


def _arrivals(texts: list[str] | tuple[str, ...]) -> dict[str, float]:
    times: dict[str, float] = {}
    for text in texts:
        bits, _, time_ns = (part.strip() for part in text.partition("="))
        if bits in times:
            raise InputError(f"--arrival: {bits!r} is given twice. Keep one.")
        try:
            times[bits] = float(time_ns)
        except ValueError:
            raise InputError(
                f"--arrival: {text!r} is not an input and a time in ns, such as a=0.25."
            ) from None
    return times
