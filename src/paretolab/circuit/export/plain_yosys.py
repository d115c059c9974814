"""What Yosys makes of the same source on the same library, for comparison."""

import json
from typing import NamedTuple

from paretolab.circuit.library.bench import Bench
from paretolab.circuit.mapping.abc import abc_options, netlist_of
from paretolab.circuit.mapping.toolkit import Toolkit
from paretolab.circuit.netlist.netlist import Netlist
from paretolab.circuit.optimisation.pipelining import pipelined
from paretolab.circuit.source.module import CORE
from paretolab.circuit.tools.programs import ToolError, ToolTimeout
from paretolab.circuit.tools.yosys import run_yosys, workspace, yosys_version

_LIMIT_S = 180
_LARGEST_FOR_DEFAULT = 600
"""Bits in the heap. ABC's default script can take hours on a flat 32-bit multiplier."""
_SHORT_SCRIPT = "strash; &get -n; &nf; &put; buffer; upsize; dnsize"


class Plain(NamedTuple):
    netlist: Netlist | None
    how: str
    """Or why there is none."""


def plain_yosys(bench: Bench) -> Plain:
    short = bench.heap.size > _LARGEST_FOR_DEFAULT
    with workspace(bench.mapping_files) as (folder, libraries):
        (folder / "core.json").write_text(
            json.dumps({"modules": {CORE: bench.problem.source.core}})
        )
        (folder / "short.abc").write_text(_SHORT_SCRIPT + "\n")
        commands = [
            "read_json core.json",
            f"synth -top {CORE}{' -noabc' * short}",
            "setundef -zero",
            f"abc {abc_options(bench, folder, libraries)}{' -script short.abc' * short}",
            "opt_clean -purge",
            "write_json plain.json",
        ]
        try:
            run_yosys(commands, folder, _LIMIT_S)
        except ToolTimeout:
            return Plain(None, f"Plain Yosys did not finish within {_LIMIT_S} s.")
        except ToolError:
            return Plain(None, "Plain Yosys failed: ABC could not map onto this library.")
        module = json.loads((folder / "plain.json").read_text())["modules"][CORE]
    script = f"the script '{_SHORT_SCRIPT}', as its own is too slow" if short else "its own script"
    how = (
        f"Plain Yosys is version {yosys_version()}: synth, then abc -liberty -constr with {script}."
    )
    if bench.problem.clock:
        how += " It has the same kinds of flip-flop"
        how += (
            ", placed by paretolab since Yosys does not pipeline." if bench.problem.latency else "."
        )
    return Plain(pipelined(Toolkit(bench), netlist_of(module, bench)), how)
