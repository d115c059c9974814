"""Trying a user's library in the outside programs, which otherwise meet it after the search."""

import re

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.tools.programs import ToolError
from paretolab.circuit.tools.yosys import run_yosys, workspace
from paretolab.circuit.verification.opensta import opensta_version, run_opensta
from paretolab.errors import InputError
from paretolab.io.sources import PUBLIC_FILES

_LIMIT_S = 600


def check_readable(bench: Bench, sign_off: bool) -> None:
    with workspace(bench.mapping_files) as (folder, names):
        for source, name in zip(bench.problem.library_files, names, strict=False):
            if source in PUBLIC_FILES:
                continue
            program, advice = "Yosys", "Leave the cell out with dont_use."
            try:
                printed = run_yosys([f"read_liberty -ignore_miss_func {name}"], folder, _LIMIT_S)
                if sign_off and opensta_version():
                    program, advice = "OpenSTA", "Mend it, or do without sign-off."
                    printed = run_opensta([f"read_liberty {name}"], folder)
            except ToolError as error:
                printed = f"{error}\nError: it stopped"
            if found := re.search(
                r"^(?:\S+: )?(?:Error|ERROR): ?(?:\S+, line \d+ )?(.*)", printed, re.M
            ):
                raise InputError(
                    f"{source}: {program} cannot read it ({found[1].strip('. ')}). {advice}"
                )
